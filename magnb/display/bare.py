"""A stand-in log for a result that was built by hand, from messages alone."""

from collections.abc import Iterator, Sequence

from magnb.core import events as e
from magnb.core import messages as m
from magnb.runs.result import TaskResult


def events_of(result: TaskResult) -> Sequence[e.Event]:
    return result.events or list(_events_from_messages(result))


def _events_from_messages(result: TaskResult) -> Iterator[e.Event]:
    """Each chat message ends a turn."""
    turn, speaker = 0, None
    for message in result.messages:
        if not turn and message.source == "user":
            yield e.Said(source="user", message=message, role="task")
            continue
        if speaker is None:
            turn, speaker = turn + 1, message.source
            yield e.TurnStarted(source=speaker, turn=turn)
        yield e.Said(source=message.source, message=message)
        if isinstance(message, m.BaseChatMessage):
            yield e.TurnEnded(source=speaker, turn=turn)
            speaker = None
    yield e.RunEnded(source="", outcome="stopped", reason=result.stop_reason)
