"""The interface of a termination condition, and the two ways to combine them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from magnb.core.events import ModelCall
from magnb.core.messages import BaseMessage, StopMessage


class TerminatedException(RuntimeError):
    """A condition was asked again after it had fired, without a `reset`."""


class TerminationCondition(ABC):
    """Is shown each turn's new messages, and returns a `StopMessage` to end the run."""

    @property
    @abstractmethod
    def terminated(self) -> bool: ...

    @abstractmethod
    async def __call__(self, messages: Sequence[BaseMessage]) -> StopMessage | None: ...

    @abstractmethod
    async def reset(self) -> None: ...

    def on_start(self) -> None:
        """A run is starting."""

    def on_model_call(self, call: ModelCall) -> None:
        """The run has made a model call, perhaps one that no message reports."""

    def save_progress(self) -> Any:
        """What has been counted so far, as JSON, so that a resumed run counts on from there."""

    def load_progress(self, progress: Any) -> None:
        """Take on what `save_progress` returned."""

    def __str__(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return f"<stop when {self}>"

    def __and__(self, other: TerminationCondition) -> AndTerminationCondition:
        return AndTerminationCondition(self, other)

    def __or__(self, other: TerminationCondition) -> OrTerminationCondition:
        return OrTerminationCondition(self, other)


class Condition(TerminationCondition):
    """The short way to write a condition: implement `check`, and keep any counts in `counts`."""

    def __init__(self) -> None:
        self.counts: dict[str, float] = {}
        self._met = False

    @abstractmethod
    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        """The reason to stop, if there is one."""

    def count(self, name: str, more: float = 0) -> float:
        self.counts[name] = self.counts.get(name, 0) + more
        return self.counts[name]

    @property
    def terminated(self) -> bool:
        return self._met

    async def __call__(self, messages: Sequence[BaseMessage]) -> StopMessage | None:
        if self._met:
            raise TerminatedException(f"{type(self).__name__} has fired. Reset it first.")
        if (reason := await self.check(messages)) is None:
            return None
        self._met = True
        return StopMessage(content=reason, source=type(self).__name__)

    async def reset(self) -> None:
        self.counts, self._met = {}, False

    def save_progress(self) -> Any:
        return {"met": self._met, "counts": dict(self.counts)}

    def load_progress(self, progress: Any) -> None:
        self._met = bool(progress["met"])
        self.counts = {name: count + 0 for name, count in dict(progress["counts"]).items()}


class _Combination(TerminationCondition):
    word: str

    def __init__(self, *conditions: TerminationCondition) -> None:
        for condition in conditions:
            if not isinstance(condition, TerminationCondition):
                raise TypeError(f"Only termination conditions combine, not {condition!r}.")
        self._conditions = conditions
        self._fired: list[list[str]] = []  # The source and reason of each, in the order they did.

    async def __call__(self, messages: Sequence[BaseMessage]) -> StopMessage | None:
        if self._fired and self.terminated:
            raise TerminatedException("This condition has fired. Reset it first.")
        stops = [await part(messages) for part in self._conditions if not part.terminated]
        self._fired += [[stop.source, stop.content] for stop in stops if stop is not None]
        if not self._fired or not self._is_met(stops):
            return None
        sources, reasons = zip(*self._fired, strict=True)
        return StopMessage(content=", ".join(reasons), source=", ".join(sources))

    @abstractmethod
    def _is_met(self, stops: Sequence[StopMessage | None]) -> bool: ...

    async def reset(self) -> None:
        self._fired = []
        for condition in self._conditions:
            await condition.reset()

    def on_start(self) -> None:
        for condition in self._conditions:
            condition.on_start()

    def on_model_call(self, call: ModelCall) -> None:
        for condition in self._conditions:
            condition.on_model_call(call)

    def save_progress(self) -> Any:
        parts = [condition.save_progress() for condition in self._conditions]
        return {"fired": list(self._fired), "parts": parts}

    def load_progress(self, progress: Any) -> None:
        self._fired = [[str(source), str(reason)] for source, reason in progress["fired"]]
        for condition, part in zip(self._conditions, progress["parts"], strict=True):
            condition.load_progress(part)

    def __str__(self) -> str:
        return f" {self.word} ".join(
            f"({part})" if isinstance(part, _Combination) and part.word != self.word else str(part)
            for part in self._conditions
        )


class AndTerminationCondition(_Combination):
    """Stops once every part has fired, in the same turn or not."""

    word = "and"

    @property
    def terminated(self) -> bool:
        return all(condition.terminated for condition in self._conditions)

    def _is_met(self, stops: Sequence[StopMessage | None]) -> bool:
        return all(stops)


class OrTerminationCondition(_Combination):
    """Stops as soon as any part fires."""

    word = "or"

    @property
    def terminated(self) -> bool:
        return any(condition.terminated for condition in self._conditions)

    def _is_met(self, stops: Sequence[StopMessage | None]) -> bool:
        return any(stops)
