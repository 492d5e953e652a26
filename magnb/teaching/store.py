"""Where a batch keeps its runs, so that none is paid for twice: in this process, or in a folder."""

import asyncio
from pathlib import Path

from magnb.runs.files import PathLike, read_json, write_json
from magnb.teaching.attempts import Attempt

FORMAT = "magnb-evaluation-run"
VERSION = 1
MAX_RUNS = 50_000
"""The most runs in one batch, and the most that this process remembers."""

_remembered: dict[str, Attempt] = {}


class Store:
    """Runs by key. In a folder, each is one file, so batches can share it and none is half kept."""

    def __init__(self, folder: PathLike | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().absolute()
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)

    async def get(self, key: str) -> Attempt | None:
        if self._folder is None:
            return _remembered.get(key)
        if (path := self._folder / f"{key}.json").exists():
            return _read(path)
        if attempt := _remembered.get(key):  # The batch was begun without a folder.
            await self.put(key, attempt)
        return attempt

    async def put(self, key: str, attempt: Attempt) -> None:
        _remembered[key] = attempt  # First, so that a full disk loses nothing.
        if self._folder is not None:
            file = {"format": FORMAT, "version": VERSION, **attempt.dump()}
            # In a thread, so that the other runs do not wait for the disk.
            await asyncio.to_thread(write_json, self._folder / f"{key}.json", file)
            del _remembered[key]
        elif len(_remembered) > MAX_RUNS:
            del _remembered[next(iter(_remembered))]


def _read(path: Path) -> Attempt:
    try:
        file = read_json(path)
        if file.get("format") != FORMAT or not isinstance(file.get("run"), dict):
            raise ValueError(f"{path} is not a run of an evaluation.")
        if file.get("version") != VERSION:
            found = file.get("version")
            raise ValueError(f"{path} has version {found!r}, and this magnb reads {VERSION}.")
        return Attempt.load({"state": None} | file, str(path))
    except ValueError as error:
        raise ValueError(f"{error} Delete the file to do that run again.") from None
