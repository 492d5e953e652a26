"""The run file: a result's messages and event log, with every checkpoint."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from magnb.core.errors import explain
from magnb.core.events import EVENT_TYPES, Event, Said
from magnb.core.messages import BaseMessage, load_message
from magnb.core.stateful import to_json
from magnb.runs.files import PathLike, read_json, write_json
from magnb.runs.packing import pack, unpack

FORMAT = "magnb-run"
VERSION = 1


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Searching a long run's millions of objects for garbage would take most of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def write_run(
    path: PathLike,
    messages: Sequence[BaseMessage],
    stop_reason: str | None,
    events: Sequence[Event],
) -> None:
    write_json(path, dump_run(messages, stop_reason, events))


def dump_run(
    messages: Sequence[BaseMessage], stop_reason: str | None, events: Sequence[Event]
) -> dict[str, Any]:
    run = to_json({"stop_reason": stop_reason, "messages": messages, "events": events})
    return {"format": FORMAT, "version": VERSION, "table": pack(run)}


@_collector_paused()
def read_run(path: PathLike) -> dict[str, Any]:
    """The fields of the `TaskResult` that was saved."""
    return parse_run(read_json(path), path)


def parse_run(file: dict[str, Any], path: PathLike) -> dict[str, Any]:
    if file.get("format") != FORMAT:
        hint = " It is saved state: load it with team.load(path)." if "type" in file else ""
        raise ValueError(f"{path} is not a run file.{hint}")
    if file.get("version") != VERSION:
        raise ValueError(
            f"{path} is a run file of version {file.get('version')!r}, and this magnb reads "
            f"version {VERSION}. Upgrade magnb to open it."
        )
    try:
        run = unpack(file["table"])
        events = [EVENT_TYPES[event["type"]].model_validate(event) for event in run["events"]]
        # A message is one object in the table, and should be one in the result too.
        logged = {
            id(saved["message"]): event.message
            for saved, event in zip(run["events"], events, strict=True)
            if isinstance(event, Said)
        }
        messages = [logged.get(id(m)) or load_message(m, any_type=True) for m in run["messages"]]
        return {"messages": messages, "stop_reason": run["stop_reason"], "events": events}
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is a damaged run file: {explain(error)}.") from None
