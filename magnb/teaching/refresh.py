"""Run lessons again and save their outputs: `python -m magnb.teaching.refresh notebooks`."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from magnb.runs.files import write_text
from magnb.teaching.lesson import MODE_VARIABLE, recording_of


def refresh(path: Path) -> None:
    """Replay a notebook and save its outputs. If a cell fails, the file stays as it was."""
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    execute(notebook, path.parent, "replay")
    notebook.metadata.language_info = {"name": "python"}  # And not whose Python ran it.
    write_text(path, nbformat.writes(notebook) + "\n")  # type: ignore[no-untyped-call]


def record(path: Path) -> None:
    """Record a notebook afresh, and refresh it. If a cell fails, the old recording stays."""
    recording = path.parent / recording_of(path.stem)
    old = recording.with_suffix(".old")
    if recording.exists() and not old.exists():  # One that exists is from a run that was killed.
        recording.rename(old)
    recording.unlink(missing_ok=True)
    try:
        execute(nbformat.read(path, as_version=4), path.parent, "record")  # type: ignore[no-untyped-call]
        refresh(path)
    except BaseException:
        recording.unlink(missing_ok=True)
        if old.exists():
            old.rename(recording)
        raise
    old.unlink(missing_ok=True)


def execute(notebook: Any, folder: Path, mode: str) -> None:
    # With no folders to search, the only kernel is the one of this very Python.
    kernels = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=kernels, record_timing=False, store_widget_state=False)
    client.coalesce_streams = True
    environment = {**os.environ, MODE_VARIABLE: mode}
    client.execute(cwd=folder, env=environment, stderr=subprocess.DEVNULL, cleanup_kc=True)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m magnb.teaching.refresh", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="notebooks, or folders of them")
    parser.add_argument("--record", action="store_true", help="first record the default model")
    options = parser.parse_args(arguments)
    failed = False
    for given in options.paths:
        notebooks = sorted(given.glob("*.ipynb")) if given.is_dir() else [given]
        if not notebooks or not given.exists():
            parser.error(f"there is no notebook at {given}")
        for path in notebooks:
            try:
                (record if options.record else refresh)(path)
                print(f"{path}: saved")
            except CellExecutionError as error:
                failed = True
                print(f"{path}: left as it was. {error}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
