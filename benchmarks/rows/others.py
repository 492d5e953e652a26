"""The benchmarks that are programs of their own, with their own options."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.peers import ROOT


def measure_evaluate() -> Iterator[str]:
    yield _output_of("benchmarks.evaluate")


def measure_live_view() -> Iterator[str]:
    yield _output_of("benchmarks.live_view")


def measure_accuracy() -> Iterator[str]:
    contestants = "magnb", "autogen", "smolagents"
    # On all the tasks, the peers would take several hours.
    yield _output_of(
        "benchmarks.accuracy", "--contestants", *contestants, "--peer-limit", "8", "--quiet"
    )


def _output_of(*command: str) -> str:
    return "\n" + subprocess.check_output([sys.executable, "-m", *command], cwd=ROOT, text=True)
