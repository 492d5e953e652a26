"""The run in progress, and its event log.

A run is found through a context variable, so a model call or a tool deep inside a turn can add to
the log without being handed anything. A run started inside another is nested in it, and its events
go into both logs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from magnb.core.events import Checkpoint, Event, Role, Said, current_path
from magnb.core.llm import LLMMessage
from magnb.core.messages import BaseMessage, ModelClientStreamingChunkEvent
from magnb.runs.checkpoints import Checkpoints
from magnb.runs.relay import Relay

T = TypeVar("T")
Watcher = Callable[[Event], object]

_run: ContextVar[Run | None] = ContextVar("run", default=None)
_watchers: ContextVar[tuple[tuple[Watcher, bool], ...]] = ContextVar("watchers", default=())
current_speaker: ContextVar[str] = ContextVar("current_speaker", default="")


@contextmanager
def setting[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give a context variable a value for the length of a block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def watching(watcher: Watcher, *, deltas: bool = False) -> Iterator[None]:
    """Call `watcher` with each event of the runs started in this block.

    With `deltas`, every model call is streamed, so that the watcher sees text as it arrives.
    """
    with setting(_watchers, (*_watchers.get(), (watcher, deltas))):
        yield


def current_run() -> Run | None:
    run = _run.get()
    return run if run is not None and run.relay.working else None


def emit(event: Event) -> None:
    """Add an event to the run in progress, if there is one."""
    if run := current_run():
        run.emit(event)


class Run:
    def __init__(self, runner: Any) -> None:
        self.runner = runner
        self.parent = current_run()
        self.relay: Relay[BaseMessage] = Relay()
        self.events: list[Event] = []
        self.messages: list[BaseMessage] = []
        self.checkpoints = Checkpoints()
        self.turn = 0
        self.watchers: list[Watcher] = [watcher for watcher, _ in _watchers.get()]
        self.wants_deltas: bool = any(deltas for _, deltas in _watchers.get())
        self.path: tuple[str, ...] = ()
        self._logged_by_nested_run: set[int] = set()
        self._requests: dict[tuple[tuple[str, ...], str], tuple[Run, list[LLMMessage]]] = {}
        if self.parent:
            names = dict.fromkeys([current_speaker.get() or runner.name, runner.name])
            self.path = (*self.parent.path, *names)
            self.wants_deltas |= self.parent.wants_deltas
            self._requests = self.parent._requests

    def enter(self) -> None:
        """Become the current run of this task, and of the tasks that it starts."""
        _run.set(self)
        _watchers.set(())  # They hear of nested runs through this one.
        current_path.set(self.path)
        current_speaker.set(self.runner.name)

    def emit(self, event: Event) -> None:
        if not event.transient:
            self.events.append(event)
        for watcher in self.watchers:
            watcher(event)
        if self.parent and not isinstance(event, Checkpoint):
            self.parent.adopt(event)

    def adopt(self, event: Event) -> None:
        """Log an event of a nested run. Its message is not logged again if this run says it."""
        if isinstance(event, Said):
            self._logged_by_nested_run.add(id(event.message))
        self.emit(event)

    def say(self, message: BaseMessage, role: Role = "turn") -> None:
        """Put a message in the stream, the result and the log."""
        self.relay.put(message)
        if isinstance(message, ModelClientStreamingChunkEvent):
            return
        self.messages.append(message)
        if id(message) not in self._logged_by_nested_run:
            self.emit(Said(source=message.source, message=message, role=role))

    def note_request(self, source: str, messages: Sequence[LLMMessage]) -> list[LLMMessage]:
        """Remember a caller's request, and return its previous one in this run."""
        key, request = (self.path, source), list(messages)
        run, previous = self._requests.get(key, (self, []))
        self._requests[key] = (self, request)
        return previous if run is self else []
