"""The memory that JupyterLab and all its children need for the lessons.

python -m benchmarks.lesson_memory [--live MODEL]      (Linux only)
"""

import argparse
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.browser import chromium
from tests.support.lab import Lab

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def megabytes(server: psutil.Process) -> float:
    """Proportional set size, which counts a page that processes share only once."""
    total = 0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


@contextmanager
def peak(name: str, server: psutil.Process) -> Iterator[None]:
    samples, done = [megabytes(server)], threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            samples.append(megabytes(server))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    print(f"{name:40} {max(*samples, megabytes(server)):6,.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", metavar="MODEL", help="run only the quick start, on this model")
    options = parser.parse_args()
    env = {"MAGNB_MODEL": options.live} if options.live else {"MAGNB_LESSONS": "replay"}
    with TemporaryDirectory() as temporary, chromium() as browser, ExitStack() as stack:
        folder = Path(shutil.copytree(NOTEBOOKS, Path(temporary, "notebooks")))
        lab = stack.enter_context(Lab(folder, browser, env))
        lab.page.set_default_timeout(900_000)  # A live model may be slow.
        server = psutil.Process(lab.process.pid)
        lessons = sorted(folder.glob("01*.ipynb" if options.live else "*.ipynb"))
        print("Peak while each notebook runs, with every earlier one's kernel left running:")
        for path in lessons:
            with peak(path.name, server):
                running = stack.enter_context(lab.open(path.name))
                running.start_all()
                running.wait()
            outputs = [
                output for cell in running.save().cells for output in cell.get("outputs", [])
            ]
            if errors := [output.evalue for output in outputs if output.output_type == "error"]:
                sys.exit(f"{path.name} failed: {errors[0]}")


if __name__ == "__main__":
    main()
