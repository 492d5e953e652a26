"""The size of a result's static display, and the time to draw it."""

from collections.abc import Iterator

from benchmarks import plots
from benchmarks.contestants import TASK
from benchmarks.measuring import Table, milliseconds

RUNS = {
    "Round robin, 10 turns": (plots.round_robin, 10),
    "Magentic-One, 10 turns": (plots.magentic_one, 10),
    "Round robin, 1,000 messages": (plots.round_robin, 1000),
    "Magentic-One, 1,000 messages": (plots.magentic_one, 500),
    "Round robin, 10,000 messages": (plots.round_robin, 10_000),
}


def measure() -> Iterator[Table]:
    table = Table("The static display, with replies of 400 characters", ["Run", "KB", "CPU ms"])
    plots.magentic_one(1).run_sync("Load the templates.")._repr_html_()
    for label, (team, turns) in RUNS.items():
        result = team(turns).run_sync(TASK)
        took = milliseconds(result._repr_html_)  # Once: a second time would meet warm caches.
        table.add(label, len(result._repr_html_().encode()) / 1000, took)
    yield table
