"""Conditions on what was said. Their stop reasons are AutoGen's, because programs test for them."""

from collections.abc import Awaitable, Callable, Sequence

from magnb.conditions.base import Condition
from magnb.core.messages import (
    BaseMessage,
    HandoffMessage,
    StopMessage,
    TextMessage,
    ToolCallExecutionEvent,
)
from magnb.runs.blocking import awaited


def _names(sources: str | Sequence[str]) -> list[str]:
    return [sources] if isinstance(sources, str) else list(sources)


class TextMentionTermination(Condition):
    """Stops when a message contains `text`. With `sources`, only their messages count."""

    def __init__(self, text: str, sources: Sequence[str] | None = None) -> None:
        super().__init__()
        self._text = text
        self._sources = None if sources is None else _names(sources)

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        for message in messages:
            counts = self._sources is None or message.source in self._sources
            if counts and self._text in message.to_text():
                return f"Text '{self._text}' mentioned"
        return None

    def __str__(self) -> str:
        return f"{' or '.join(self._sources or ['anyone'])} says {self._text!r}"


class StopMessageTermination(Condition):
    """Stops when a member sends a `StopMessage`."""

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        stopped = any(isinstance(message, StopMessage) for message in messages)
        return "Stop message received" if stopped else None

    def __str__(self) -> str:
        return "a member sends a StopMessage"


class HandoffTermination(Condition):
    """Stops when the conversation is handed to `target`."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self._target = target

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        for message in messages:
            if isinstance(message, HandoffMessage) and message.target == self._target:
                return f"Handoff to {self._target} from {message.source} detected."
        return None

    def __str__(self) -> str:
        return f"a member hands off to {self._target}"


class SourceMatchTermination(Condition):
    """Stops once one of `sources` has spoken."""

    def __init__(self, sources: Sequence[str]) -> None:
        super().__init__()
        self._sources = _names(sources)

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        for message in messages:
            if message.source in self._sources:
                return f"'{message.source}' answered"
        return None

    def __str__(self) -> str:
        return f"{' or '.join(self._sources)} has spoken"


class TextMessageTermination(Condition):
    """Stops at a `TextMessage`, from `source` if one is given."""

    def __init__(self, source: str | None = None) -> None:
        super().__init__()
        self._source = source

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        for message in messages:
            if isinstance(message, TextMessage) and self._source in (None, message.source):
                return f"Text message received from '{message.source}'"
        return None

    def __str__(self) -> str:
        return f"{self._source or 'anyone'} sends plain text"


class FunctionCallTermination(Condition):
    """Stops once the named tool has run."""

    def __init__(self, function_name: str) -> None:
        super().__init__()
        self._name = function_name

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        for message in messages:
            results = message.content if isinstance(message, ToolCallExecutionEvent) else []
            if any(result.name == self._name for result in results):
                return f"Function '{self._name}' was executed."
        return None

    def __str__(self) -> str:
        return f"{self._name} has been called"


class FunctionalTermination(Condition):
    """Stops when `func`, plain or async, returns true for a turn's messages."""

    def __init__(self, func: Callable[[Sequence[BaseMessage]], bool | Awaitable[bool]]) -> None:
        super().__init__()
        self._func = func

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        met = await awaited(self._func(messages))
        return "Functional termination condition met" if met else None

    def __str__(self) -> str:
        return f"{getattr(self._func, '__name__', 'a function')} returns True"
