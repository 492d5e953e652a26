"""The size of a saved run, and the time to save and load it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Table
from benchmarks.peers import run_job

MESSAGES = 1000


def measure() -> Iterator[Table]:
    table = Table(
        f"Saving four agents and {MESSAGES:,} messages of 400 characters",
        ["File", "KB", "Save, CPU ms", "Load, CPU ms"],
    )
    files = {
        "magnb's run file, with every checkpoint and model call": ("magnb", "run_file"),
        "magnb's state after the last turn": ("magnb", "snapshot"),
        "AutoGen's state after the last turn": ("AutoGen", "snapshot"),
    }
    with TemporaryDirectory() as folder:
        for label, (framework, job) in files.items():
            took = run_job(framework, job, path=str(Path(folder, "saved.json")), messages=MESSAGES)
            table.add(label, took["size"] / 1000, took["save"] * 1000, took["load"] * 1000)
    yield table
