"""Memory: facts that are put before an agent at the start of each of its turns."""

from abc import ABC, abstractmethod
from typing import Any

from magnb import prompts
from magnb.core.contents import MemoryContent
from magnb.core.llm import SystemMessage
from magnb.core.text import fill
from magnb.core.value import Value
from magnb.models.context import ChatCompletionContext
from magnb.runs.cancellation import CancellationToken


class MemoryQueryResult(Value):
    results: list[MemoryContent]


class UpdateContextResult(Value):
    memories: MemoryQueryResult


class Memory(ABC):
    @abstractmethod
    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        """Add what is relevant to an agent's context, and return it."""

    @abstractmethod
    async def query(
        self,
        query: str | MemoryContent,
        cancellation_token: CancellationToken | None = None,
        **kwargs: Any,
    ) -> MemoryQueryResult: ...

    @abstractmethod
    async def add(
        self, content: MemoryContent, cancellation_token: CancellationToken | None = None
    ) -> None: ...

    @abstractmethod
    async def clear(self) -> None: ...

    async def close(self) -> None:
        """Release whatever the memory holds open."""


class ListMemory(Memory):
    """Recalls everything, in the order that it was added."""

    def __init__(self, name: str | None = None, memory_contents: list[MemoryContent] | None = None):
        self.name = name or "default_list_memory"
        self.content = list(memory_contents or [])

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        if self.content:
            lines = (f"{n}. {memory.content!s}" for n, memory in enumerate(self.content, 1))
            reminder = fill(prompts.MEMORIES, memories="\n".join(lines))
            await model_context.add_message(SystemMessage(content=reminder))
        return UpdateContextResult(memories=await self.query())

    async def query(
        self,
        query: str | MemoryContent = "",
        cancellation_token: CancellationToken | None = None,
        **kwargs: Any,
    ) -> MemoryQueryResult:
        return MemoryQueryResult(results=self.content)

    async def add(
        self, content: MemoryContent, cancellation_token: CancellationToken | None = None
    ) -> None:
        self.content.append(content)

    async def clear(self) -> None:
        self.content = []
