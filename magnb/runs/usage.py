"""What a run's model calls used."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from magnb.core.events import Event, ModelCall
from magnb.core.value import Displayable
from magnb.runs.prices import list_price


@dataclass(frozen=True, repr=False)
class Usage(Displayable):
    """Totals over some model calls. A total is None if a server left out any part of it."""

    calls: tuple[ModelCall, ...] = ()

    @classmethod
    def of(cls, events: Iterable[Event]) -> Usage:
        return cls(tuple(event for event in events if isinstance(event, ModelCall)))

    @property
    def prompt_tokens(self) -> int | None:
        return self._total("prompt_tokens")

    @property
    def completion_tokens(self) -> int | None:
        return self._total("completion_tokens")

    @property
    def total_tokens(self) -> int | None:
        prompt, completion = self.prompt_tokens, self.completion_tokens
        return None if prompt is None or completion is None else prompt + completion

    @property
    def cached_tokens(self) -> int | None:
        """How many of the prompt tokens were served from a prefix cache."""
        counts = [call.reply.cached_tokens for call in self.calls if call.reply is not None]
        return None if None in counts else sum(filter(None, counts))

    @property
    def cost(self) -> float | None:
        """US dollars for the live calls. None if there were none, or one has no known price."""
        prices = [list_price(call) for call in self.calls if call.origin == "live" and call.reply]
        return None if not prices or None in prices else sum(filter(None, prices), 0.0)

    @property
    def seconds(self) -> float:
        """Time spent waiting for models."""
        return sum(call.seconds for call in self.calls)

    @property
    def by_agent(self) -> dict[str, Usage]:
        return self._split(lambda call: call.source)

    @property
    def by_purpose(self) -> dict[str, Usage]:
        return self._split(lambda call: call.purpose)

    def _total(self, field: str) -> int | None:
        usages = [call.reply.usage for call in self.calls if call.reply is not None]
        return None if None in usages else sum(getattr(usage, field) for usage in usages)

    def _split(self, key: Callable[[ModelCall], str]) -> dict[str, Usage]:
        groups: dict[str, list[ModelCall]] = {}
        for call in self.calls:
            groups.setdefault(key(call), []).append(call)
        return {name: Usage(tuple(calls)) for name, calls in groups.items()}

    def __repr__(self) -> str:
        if self.total_tokens is None:
            return f"<Usage: {len(self.calls)} model calls, tokens unknown>"
        return (
            f"<Usage: {len(self.calls)} model calls, "
            f"{self.prompt_tokens:,} tokens in, {self.completion_tokens:,} out>"
        )
