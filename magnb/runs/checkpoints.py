"""Checkpoints as differences, so that keeping one for every turn costs little.

A change is `(path, kept, value)`, where `path` leads through nested dicts:

- `kept >= 0`: the list there keeps its first `kept` items, and `value` follows them;
- `kept == SET`: `value` goes there;
- `kept == DROP`: the key is removed.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

SET, DROP = -1, -2

Change = tuple[tuple[str, ...], int, Any]


class Checkpoints:
    """The state at the latest turn boundary."""

    def __init__(self) -> None:
        self.latest: dict[str, Any] = {}

    def advance(self, state: Mapping[str, Any]) -> list[Change]:
        """Make `state` the latest, and return what changed."""
        changes = list(_differences(self.latest, state, ()))
        apply(self.latest, changes)
        return changes


def apply(state: dict[str, Any], changes: Iterable[Change]) -> None:
    for path, kept, value in changes:
        parent = state
        for key in path[:-1]:
            parent = parent[key]
        if kept == DROP:
            del parent[path[-1]]
        elif kept == SET:
            parent[path[-1]] = _copy(value)
        else:
            parent[path[-1]][kept:] = value


def shared_prefix(old: list[Any], new: list[Any]) -> int:
    """How many leading items two lists have in common."""
    # Lists here nearly always grow at the end, and comparing slices of shared items is quick.
    start = max(0, min(len(old), len(new)) - 4)
    if old[:start] != new[:start]:
        start = 0
    for index, (before, after) in enumerate(zip(old[start:], new[start:], strict=False), start):
        if before is not after and before != after:
            return index
    return min(len(old), len(new))


def _differences(
    old: Mapping[str, Any], new: Mapping[str, Any], path: tuple[str, ...]
) -> Iterator[Change]:
    for key in old.keys() - new.keys():
        yield (*path, key), DROP, None
    for key, after in new.items():
        if key not in old:
            yield (*path, key), SET, _copy(after)
        elif (before := old[key]) == after and type(before) is type(after):
            continue
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, (*path, key))
        elif isinstance(before, list) and isinstance(after, list):
            kept = shared_prefix(before, after)
            yield (*path, key), kept, _copy(after[kept:])
        else:
            yield (*path, key), SET, _copy(after)


def _copy(value: Any) -> Any:
    """Copy the containers, and share the immutable things in them."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_copy(item) for item in value]
    return value
