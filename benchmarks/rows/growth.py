"""Whether ten times the work takes ten times the time and memory."""

import asyncio
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import magnb
from benchmarks import plots
from benchmarks.contestants import TASK
from benchmarks.measuring import Table, milliseconds

Teams = Callable[[int], list[Any]]

CASES: dict[str, tuple[Teams, int]] = {
    "{:,} messages, four agents": (lambda size: [plots.round_robin(size)], 1000),
    "{:,} agents, 500 messages": (lambda size: [plots.round_robin(500, size)], 5),
    "{:,} teams at once, 10 turns each": (lambda n: [plots.round_robin(10) for _ in range(n)], 20),
    "{:,} turns of Magentic-One": (lambda size: [plots.magentic_one(size)], 100),
    "{:,} turns of a selector": (lambda size: [plots.selector(size)], 100),
}


def measure() -> Iterator[Table]:
    columns = ["Size", "Run", "Save", "Load", "Draw", "File, KB", "Memory, MB"]
    table = Table("Growth on scripted replies. Times are CPU ms", columns)
    _figures(lambda size: [plots.magentic_one(size), plots.selector(size)], 2)  # Imports.
    for label, (teams, small) in CASES.items():
        for size in (small, 10 * small):
            table.add(label.format(size), *_figures(teams, size))
    yield table


def _run(teams: list[Any]) -> None:
    async def together() -> None:
        await asyncio.gather(*(team.run(task=TASK) for team in teams))

    asyncio.run(together())


def _figures(build: Teams, size: int) -> list[float]:
    teams = build(size)
    run = milliseconds(lambda: _run(teams))
    with TemporaryDirectory() as folder:
        files = {Path(folder, f"{n}.json"): team.last_result for n, team in enumerate(teams)}
        save = milliseconds(lambda: [result.save(path) for path, result in files.items()])
        load = milliseconds(lambda: list(map(magnb.load_run, files)))
        kilobytes = sum(path.stat().st_size for path in files) / 1000
    draw = milliseconds(lambda: [result._repr_html_() for result in files.values()])
    return [run, save, load, draw, kilobytes, _megabytes_kept(build(size))]


def _megabytes_kept(teams: list[Any]) -> float:
    tracemalloc.start()
    _run(teams)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return kept / 1e6
