"""Model contexts: an agent's history, and how much of it the model is shown.

A tool call and its results are one *exchange*. Servers reject half of one, so every window keeps or
drops an exchange whole, and always keeps the newest.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from magnb import prompts
from magnb.core.llm import FunctionExecutionResultMessage, LLMMessage, ToolSchema, UserMessage
from magnb.core.stateful import Stateful
from magnb.core.text import fill
from magnb.models.client import ChatCompletionClient


class ChatCompletionContextState(BaseModel):
    model_config = ConfigDict(defer_build=True)

    messages: list[LLMMessage]


class ChatCompletionContext(Stateful, ABC):
    def __init__(self, initial_messages: Sequence[LLMMessage] | None = None) -> None:
        self._messages = list(initial_messages or [])

    @abstractmethod
    async def get_messages(self) -> list[LLMMessage]:
        """What the model should be shown."""

    async def add_message(self, message: LLMMessage) -> None:
        self._messages.append(message)

    async def clear(self) -> None:
        self._messages = []

    async def _state(self) -> dict[str, Any]:
        return {"messages": self._messages}

    async def load_state(self, state: Mapping[str, Any]) -> None:
        self._messages = ChatCompletionContextState.model_validate(state).messages

    def __len__(self) -> int:
        return len(self._messages)

    def __bool__(self) -> bool:
        return True

    def _splits_exchange(self, edge: int) -> bool:
        """Whether cutting just before the message at `edge` would part results from their call."""
        return 0 < edge < len(self) and isinstance(
            self._messages[edge], FunctionExecutionResultMessage
        )

    def _tail_start(self, size: int) -> int:
        start = max(0, len(self) - size)
        if not self._splits_exchange(start):
            return start
        return start - 1 if start == len(self) - 1 else start + 1


def _positive(name: str, size: int) -> int:
    if size <= 0:
        raise ValueError(f"{name} must be above 0, not {size}.")
    return size


class UnboundedChatCompletionContext(ChatCompletionContext):
    """Shows everything."""

    async def get_messages(self) -> list[LLMMessage]:
        return list(self._messages)


class BufferedChatCompletionContext(ChatCompletionContext):
    """Shows the last `buffer_size` messages."""

    def __init__(self, buffer_size: int, initial_messages: Sequence[LLMMessage] | None = None):
        super().__init__(initial_messages)
        self._size = _positive("buffer_size", buffer_size)

    async def get_messages(self) -> list[LLMMessage]:
        return self._messages[self._tail_start(self._size) :]


class HeadAndTailChatCompletionContext(ChatCompletionContext):
    """Shows the first `head_size` and the last `tail_size` messages."""

    def __init__(
        self, head_size: int, tail_size: int, initial_messages: Sequence[LLMMessage] | None = None
    ) -> None:
        super().__init__(initial_messages)
        self._head = _positive("head_size", head_size)
        self._tail = _positive("tail_size", tail_size)

    async def get_messages(self) -> list[LLMMessage]:
        if len(self) <= self._head + self._tail:
            return list(self._messages)
        head = self._head - self._splits_exchange(self._head)
        tail = self._tail_start(self._tail)
        if tail <= head:
            return list(self._messages)
        gap = UserMessage(content=fill(prompts.SKIPPED, count=tail - head), source="System")
        return [*self._messages[:head], gap, *self._messages[tail:]]


class TokenLimitedChatCompletionContext(ChatCompletionContext):
    """Drops messages from the middle until the rest fit `token_limit`, or the model's window."""

    def __init__(
        self,
        model_client: ChatCompletionClient,
        *,
        token_limit: int | None = None,
        tool_schema: Sequence[ToolSchema] | None = None,
        initial_messages: Sequence[LLMMessage] | None = None,
    ) -> None:
        super().__init__(initial_messages)
        self._model = model_client
        self._limit = None if token_limit is None else _positive("token_limit", token_limit)
        self._tools = tool_schema or []

    async def get_messages(self) -> list[LLMMessage]:
        exchanges: list[list[LLMMessage]] = []
        for index, message in enumerate(self._messages):
            if not self._splits_exchange(index):
                exchanges.append([])
            exchanges[-1].append(message)
        limit = self._limit or self._model.remaining_tokens([])
        sizes = [self._model.count_tokens(exchange) for exchange in exchanges]
        excess = sum(sizes) + self._model.count_tokens([], tools=self._tools) - limit
        while excess > 0 and len(exchanges) > 1:
            middle = min(len(exchanges) // 2, len(exchanges) - 2)
            excess -= sizes.pop(middle)
            del exchanges[middle]
        return [message for exchange in exchanges for message in exchange]
