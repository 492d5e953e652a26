"""The files that code has written."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from magnb.core.media import Image
from magnb.tools.folders import MAX_FILES, files_in

MAX_PICTURE_BYTES = 5_000_000
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

Survey = dict[str, tuple[int, int]]


def survey(folder: Path) -> Survey:
    files = islice(files_in(folder), 2 * MAX_FILES)
    return {path: (status.st_mtime_ns, status.st_size) for path, status in files}


def changed(folder: Path, before: Survey) -> list[Path]:
    return [Path(path) for path, stamp in survey(folder).items() if before.get(path) != stamp]


def pictures(paths: list[Path]) -> Iterator[Image]:
    for path in paths:
        with suppress(OSError, ValueError):  # A name does not make it a picture.
            if path.suffix.lower() in _PICTURES and path.stat().st_size <= MAX_PICTURE_BYTES:
                yield Image.from_file(path)


def keep(
    paths: list[Path], work_dir: Path, output_dir: Path, report: Callable[[str], None]
) -> list[Path]:
    """Copy files from the work folder to the output folder, and say where they are."""
    kept = []
    for path in paths:
        name = path.relative_to(work_dir)
        try:
            if not path.is_relative_to(output_dir):
                (output_dir / name).parent.mkdir(parents=True, exist_ok=True)
                path = shutil.copyfile(path, output_dir / name)
        except OSError as error:
            report(f"[{name} could not be kept: {error.strerror}.]\n")
        kept.append(path)
    return kept
