"""The time to the README's first answer in a new kernel, with the embedded model on disk."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Table
from tests.support.kernel import Kernel

CELL = "%%team -o result\nWhat is 347 × 29, and is the result prime?"


def measure() -> Iterator[Table]:
    subprocess.run([sys.executable, "-m", "magnb.models.local"], check=True, capture_output=True)
    table = Table(
        "The README's task in a new kernel, wall time",
        ["Seconds", "In model calls", "Tokens decoded", "Answer"],
    )
    with TemporaryDirectory() as directory, Kernel(Path(directory)) as kernel:
        kernel.run("%load_ext magnb")
        start_time = time.perf_counter()
        kernel.run(CELL)
        seconds = time.perf_counter() - start_time
        fields = "result.usage.seconds, result.usage.completion_tokens, result.answer"
        table.add(seconds, *kernel.value(f"({fields})"))
    yield table
