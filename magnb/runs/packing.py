"""Stores each distinct part of a JSON value once, in a flat table.

A string, number, boolean or null is its own entry. An array is `[null, i, j, ...]`, where the
numbers are earlier entries. An object is `[k, i, j, ...]`, where entry `k` is the array of its
keys. The last entry is the whole value.
"""

from typing import Any

from magnb.runs.files import MAX_DEPTH

MAX_PARTS = 50_000_000
"""How many values a table may stand for. A few entries can describe more than memory holds."""

_ARRAY = None


def pack(value: Any) -> list[Any]:
    table: list[Any] = []
    positions: dict[Any, int] = {}

    def add(part: Any) -> int:
        entry: Any
        key: Any
        if isinstance(part, str):
            entry = key = part
        elif isinstance(part, dict):
            keys = tuple(part)
            shape = positions.get((dict, keys))
            if shape is None:
                shape = positions[dict, keys] = add(keys)
            entry = key = (shape, *map(add, part.values()))
        elif isinstance(part, (list, tuple)):
            entry = key = (_ARRAY, *map(add, part))
        else:
            entry, key = part, (type(part), part)  # The type keeps 1, 1.0 and True apart.
        position = positions.setdefault(key, len(table))
        if position == len(table):
            table.append(entry)
        return position

    add(value)
    return table


def unpack(table: list[Any]) -> Any:
    """The value that was packed. Equal parts of it are one object, so treat it as read-only."""
    values: list[Any] = []
    sizes: list[int] = []
    depths: list[int] = []
    for entry in table:
        size, depth = 1, 0
        if isinstance(entry, (list, tuple)):
            shape, *parts = entry
            if parts and min(parts) < 0:
                raise ValueError("it refers to an entry that does not exist")
            size += sum([sizes[part] for part in parts])
            depth = 1 + max([depths[part] for part in parts], default=0)
            if depth > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
            if size > MAX_PARTS:
                raise ValueError(f"it stands for more than {MAX_PARTS:,} values")
            entry = [values[part] for part in parts]
            if shape is not _ARRAY:
                entry = dict(zip(values[shape], entry, strict=True))
        values.append(entry)
        sizes.append(size)
        depths.append(depth)
    return values[-1]
