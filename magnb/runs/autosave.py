"""Writing a team's state after every turn, at little more than the cost of the disk."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from magnb.core.stateful import to_json
from magnb.core.value import Memo, Value
from magnb.runs.files import MAX_DEPTH, PathLike, as_json, check_depth, write_text


class Autosaver:
    def __init__(self) -> None:
        self._own_files: set[Path] = set()
        self._messages: Memo[str] = Memo()

    def adopt(self, path: PathLike) -> None:
        """Count a file as this team's own, to be written over without a copy being kept."""
        self._own_files.add(Path(path).expanduser().resolve())

    def write(self, path: PathLike, state: Mapping[str, Any]) -> None:
        file = Path(path).expanduser().resolve()
        if file not in self._own_files and file.is_file():
            # "Run All" after a crash builds a fresh team, which must not wipe out what was saved.
            shutil.copy2(file, file.with_suffix(f".previous{file.suffix}"))
        self.adopt(file)
        write_text(file, self._encoded(state, str(file), 0) + "\n")

    def _encoded(self, part: Any, name: str, depth: int) -> str:
        """Nearly all of a state is lists of messages, and each of those is encoded only once."""

        def whole(value: Any) -> str:
            plain = to_json(value)
            check_depth([plain], name, levels=MAX_DEPTH - depth)
            return as_json(plain)

        if isinstance(part, list) and part and isinstance(part[0], Value):
            return f"[{','.join([self._messages.of(item, whole) for item in part])}]"
        if isinstance(part, dict) and depth < MAX_DEPTH and all(type(key) is str for key in part):
            items = [f"{as_json(k)}:{self._encoded(v, name, depth + 1)}" for k, v in part.items()]
            return f"{{{','.join(items)}}}"
        return whole(part)
