"""Reading and writing files, so that no failure leaves half of one."""

import json
import os
import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 100

PathLike = str | os.PathLike[str]

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def write_text(path: PathLike, text: str) -> None:
    """Replace the file whole or not at all, whether the process is killed or the disk fills."""
    target = Path(path).expanduser().resolve()
    data = text.encode(errors="backslashreplace")
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} would be over the limit of {MAX_BYTES >> 20} MB.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid4().hex[:8]}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: PathLike, value: Any) -> None:
    check_depth(value, str(path))
    write_text(path, as_json(value) + "\n")


def read_json(path: PathLike) -> dict[str, Any]:
    file = Path(path).expanduser()
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    try:
        value = json.loads(file.read_bytes())
    except RecursionError:
        raise ValueError(f"{path} is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise ValueError(f"{path} is truncated, damaged or not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise ValueError(f"{path} should hold a JSON object, not a {type(value).__name__}.")
    check_depth(value, str(path))
    return value


def check_depth(value: Any, name: str, levels: int = MAX_DEPTH) -> None:
    level = [value]
    for _ in range(levels):
        level = [
            item
            for container in level
            for item in (container.values() if isinstance(container, dict) else container)
            if isinstance(item, (dict, list))
        ]
        if not level:
            return
    raise ValueError(f"{name} is nested more than {MAX_DEPTH} levels deep.")
