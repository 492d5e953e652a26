"""Staying inside one folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

MAX_FILES = 10_000
MAX_COPIED_BYTES = 1_000_000_000
OUTPUT_FOLDER = "magnb-output"


def existing_folder(folder: Path | str) -> Path:
    path = Path(folder).expanduser().resolve()
    if not path.is_dir():
        raise ValueError(f"There is no folder {str(folder)!r}.")
    return path


def inside(folder: Path, name: str) -> Path:
    """The real path of `name`, which neither `..` nor a link may take out of `folder`."""
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(folder):
        raise ValueError(f"{name!r} is outside the folder. Give a path within it.")
    return path


def files_in(folder: Path | str) -> Iterator[tuple[str, os.stat_result]]:
    """The ordinary files, nearest first. No links, and nothing hidden: keys live in `.env`."""
    folders = [folder]
    for current in folders:
        with suppress(OSError):  # It is unreadable, or running code has just removed it.
            for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
                if entry.name.startswith(".") or entry.name == "__pycache__":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    yield entry.path, entry.stat(follow_symlinks=False)


def copy_folder(folder: Path, to: Path) -> None:
    """Copy the ordinary files, except for what earlier teams put out."""
    outputs = f"{folder / OUTPUT_FOLDER}{os.sep}"
    wanted = (file for file in files_in(folder) if not file[0].startswith(outputs))
    sizes = {path: status.st_size for path, status in islice(wanted, MAX_FILES + 1)}
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_COPIED_BYTES:
        raise ValueError(
            f"The team works on a copy of {folder.name!r}, which is over the limit of "
            f"{MAX_FILES:,} files or {MAX_COPIED_BYTES / 1e9:g} GB. Choose a smaller folder, or "
            "let code change the originals with folder_agents(..., in_place=True)."
        )
    for path in sizes:
        target = to / Path(path).relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
