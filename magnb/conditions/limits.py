"""Conditions on how much a run has used, and the one that is set from outside."""

import time
from collections.abc import Sequence

from magnb.conditions.base import Condition
from magnb.core.events import ModelCall
from magnb.core.llm import RequestUsage
from magnb.core.messages import BaseChatMessage, BaseMessage


class MaxMessageTermination(Condition):
    """Stops after `max_messages` chat messages, the task included."""

    def __init__(self, max_messages: int, include_agent_event: bool = False) -> None:
        super().__init__()
        self._limit = max_messages
        self._kind = BaseMessage if include_agent_event else BaseChatMessage

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        count = self.count("messages", sum(isinstance(message, self._kind) for message in messages))
        if count < self._limit:
            return None
        return f"Maximum number of messages {self._limit} reached, current message count: {count}"

    def __str__(self) -> str:
        return f"there are {self._limit} messages"


class TokenUsageTermination(Condition):
    """Stops at a token budget. Every model call counts, an orchestrator's or a selector's too."""

    def __init__(
        self,
        max_total_token: int | None = None,
        max_prompt_token: int | None = None,
        max_completion_token: int | None = None,
    ) -> None:
        super().__init__()
        limits = {
            "total": max_total_token,
            "prompt": max_prompt_token,
            "completion": max_completion_token,
        }
        self._limits = {kind: limit for kind, limit in limits.items() if limit is not None}
        if not self._limits:
            raise ValueError("Give max_total_token, max_prompt_token or max_completion_token.")
        self._calls: list[ModelCall] = []

    def on_model_call(self, call: ModelCall) -> None:
        if call.reply is None:
            return
        if call.reply.usage is None:
            self.count("unknown", 1)
        else:
            self._add(call.reply.usage)
            self._calls.append(call)

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        calls, self._calls = self._calls, []
        callers = {call.source for call in calls}
        counted = {call.reply.usage for call in calls if call.reply}
        for message in messages:
            # An agent with a model client of its own reports usage only on its messages.
            usage = message.models_usage
            if usage and usage not in counted and message.source not in callers:
                self._add(usage)
        if self.count("unknown"):
            return "The server does not report token usage, so the token limit cannot be kept."
        if all(self.count(kind) < limit for kind, limit in self._limits.items()):
            return None
        return (
            f"Token usage limit reached, total token count: {self.count('total')}, "
            f"prompt token count: {self.count('prompt')}, "
            f"completion token count: {self.count('completion')}."
        )

    def _add(self, usage: RequestUsage) -> None:
        self.count("prompt", usage.prompt_tokens)
        self.count("completion", usage.completion_tokens)
        self.count("total", usage.prompt_tokens + usage.completion_tokens)

    def __str__(self) -> str:
        limits = (f"{limit:,} {kind} tokens" for kind, limit in self._limits.items())
        return f"{' or '.join(limits)} are used"


class TimeoutTermination(Condition):
    """Stops at the first turn boundary after `timeout_seconds`. The clock starts with the run."""

    def __init__(self, timeout_seconds: float) -> None:
        super().__init__()
        self._limit = timeout_seconds
        self._started = time.monotonic()

    def on_start(self) -> None:
        self._started = time.monotonic()

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        late = time.monotonic() - self._started >= self._limit
        return f"Timeout of {self._limit} seconds reached" if late else None

    async def reset(self) -> None:
        await super().reset()
        self.on_start()

    def __str__(self) -> str:
        return f"{self._limit} seconds have passed"


class ExternalTermination(Condition):
    """Stops at the next turn boundary after `set()`."""

    def __init__(self) -> None:
        super().__init__()
        self._set = False

    def set(self) -> None:
        self._set = True

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        return "External termination requested" if self._set else None

    async def reset(self) -> None:
        await super().reset()
        self._set = False

    def __str__(self) -> str:
        return "it is told to"
