"""How long a notebook waits before anything is on screen."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import Table
from tests.support.kernel import Kernel
from tests.support.server import ScriptedServer

TASK, KERNELS = "Say hello", 5
CELL = f"%%team round-robin --max-turns 1\n---\nagents:\n  greeter: Greet.\n---\n{TASK}"
MEMORY = "psutil.Process().memory_info().rss"


def measure() -> Iterator[Table]:
    table = Table(
        f"A fresh kernel on a scripted server, by the clock, median of {KERNELS}",
        ["Step", "Figure"],
    )
    runs = [_once() for _ in range(KERNELS)]
    for step in runs[0]:
        table.add(step, median(run[step] for run in runs))
    yield table


def _once() -> dict[str, float]:
    figures = {}
    with TemporaryDirectory() as folder, ScriptedServer() as server:
        server.script = lambda body: "Hello."
        environment = {"MAGNB_MODEL": "scripted", "OPENAI_BASE_URL": server.url}
        with Kernel(Path(folder), environment) as kernel:
            kernel.run("pass")
            figures["`%load_ext magnb`, ms"] = _run(kernel, "%load_ext magnb")[1]
            for cell in ("First", "Second"):
                shown, done = _run(kernel, CELL)
                figures[f"{cell} `%%team`: the task is sent to the screen, ms"] = shown
                figures[f"{cell} `%%team`: one turn is finished and shown, ms"] = done
            kernel.run("import psutil")
            figures["The kernel's memory by then, MB"] = kernel.value(MEMORY) / 1e6
    return figures


def _run(kernel: Kernel, code: str) -> tuple[float, float]:
    """Milliseconds until an output holds the task, and until the cell ends."""
    sent = time.time()
    messages = kernel.run(code, typed=[]).messages  # With a keyboard, as in a browser.
    done = time.time() - sent
    shown = (
        message["header"]["date"].timestamp() - sent
        for message in messages
        if message["msg_type"] != "execute_input" and TASK in str(message["content"])
    )
    return 1000 * next(shown, done), 1000 * done
