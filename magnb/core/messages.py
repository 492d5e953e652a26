"""What agents say. Chat messages go to teammates; agent events go only to whoever watches."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Self, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field

from magnb.core.contents import CodeBlock, CodeResult, MemoryContent
from magnb.core.errors import unknown
from magnb.core.llm import (
    FunctionCall,
    FunctionExecutionResult,
    LLMMessage,
    RequestUsage,
    UserMessage,
)
from magnb.core.media import Image
from magnb.core.text import shorten
from magnb.core.value import Displayable, Tagged

ContentT = TypeVar("ContentT", bound=BaseModel)

_TYPES: dict[str, type[BaseMessage]] = {}


def new_id() -> str:
    return str(uuid4())


class BaseMessage(Displayable, Tagged):
    id: str = Field(default_factory=new_id)
    source: str
    models_usage: RequestUsage | None = None
    metadata: dict[str, str] = Field(default_factory=dict)
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        # Defining a message class is enough to make saved messages of that type loadable.
        _TYPES[cls.__name__] = cls

    def to_text(self) -> str:
        """The message for a person to read."""
        return str(getattr(self, "content", ""))

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Self:
        return cls.model_validate(data)

    def __repr__(self) -> str:
        return f"<{self.type} from {self.source}: {shorten(self.to_text())}>"


class BaseChatMessage(BaseMessage):
    """A message that teammates hear."""

    def to_model_text(self) -> str:
        return self.to_text()

    def to_model_message(self) -> UserMessage:
        return _user_message(self.to_model_text(), self.source)

    def to_model_messages(self) -> list[LLMMessage]:
        """All that a listener's model should be told of this message."""
        return [self.to_model_message()]


@lru_cache(maxsize=1024)
def _user_message(content: str, source: str) -> UserMessage:
    # Cached so that fifty listeners hold one object, not fifty.
    return UserMessage(content=content, source=source)


class BaseTextChatMessage(BaseChatMessage):
    content: str


class TextMessage(BaseTextChatMessage):
    """Plain text."""


class StopMessage(BaseTextChatMessage):
    """A request to end the conversation."""


class HandoffMessage(BaseTextChatMessage):
    """Passes the conversation to `target`, with any tool exchange that led up to it."""

    target: str
    context: list[LLMMessage] = Field(default_factory=list)

    def to_model_messages(self) -> list[LLMMessage]:
        return [*self.context, self.to_model_message()]


class ToolCallSummaryMessage(BaseTextChatMessage):
    """Tool results, told to the team without another model call."""

    tool_calls: list[FunctionCall]
    results: list[FunctionExecutionResult]


class MultiModalMessage(BaseChatMessage):
    content: list[str | Image]

    def to_text(self) -> str:
        return "\n".join(part if isinstance(part, str) else "[image]" for part in self.content)

    def to_model_message(self) -> UserMessage:
        return UserMessage(content=self.content, source=self.source)


class StructuredMessage[ContentT: BaseModel](BaseChatMessage):
    """A reply that is an instance of a pydantic model."""

    content: ContentT
    format_string: str | None = None

    def to_text(self) -> str:
        if self.format_string is None:
            return self.content.model_dump_json()
        return self.format_string.format(**self.content.model_dump())

    def to_model_message(self) -> UserMessage:
        return _user_message(self.content.model_dump_json(), self.source)


class StoredMessage(BaseChatMessage):
    """A saved message whose class is not defined in this process. It keeps every field."""

    model_config = ConfigDict(extra="allow")

    content: Any = None

    def to_text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return json.dumps(self.content, ensure_ascii=False, separators=(",", ":"))


class BaseAgentEvent(BaseMessage):
    """Something an agent did on the way to its message."""


class ToolCallRequestEvent(BaseAgentEvent):
    content: list[FunctionCall]


class ToolCallExecutionEvent(BaseAgentEvent):
    content: list[FunctionExecutionResult]


class ThoughtEvent(BaseAgentEvent):
    content: str


class MemoryQueryEvent(BaseAgentEvent):
    content: list[MemoryContent]


class UserInputRequestedEvent(BaseAgentEvent):
    request_id: str
    content: str = ""


class ModelClientStreamingChunkEvent(BaseAgentEvent):
    """A piece of a reply. It is streamed but not kept."""

    content: str
    full_message_id: str | None = None


class SelectSpeakerEvent(BaseAgentEvent):
    content: list[str]


class SelectorEvent(BaseAgentEvent):
    content: str


class CodeGenerationEvent(BaseAgentEvent):
    retry_attempt: int
    content: str
    code_blocks: list[CodeBlock]


class CodeExecutionEvent(BaseAgentEvent):
    retry_attempt: int
    result: CodeResult

    def to_text(self) -> str:
        return self.result.output


def is_error(message: BaseMessage) -> bool | None:
    """Whether `message` reports a failed tool call or code block. None if it reports neither."""
    match message:
        case ToolCallExecutionEvent(content=results) | ToolCallSummaryMessage(results=results):
            return any(result.is_error for result in results)
        case CodeExecutionEvent(result=result):
            return result.exit_code != 0
    return True if "exit_code" in message.metadata else None


def load_message(data: object, *, any_type: bool = False) -> BaseMessage:
    """Read a dumped message by its `type`. With `any_type`, an unknown one is kept as it is."""
    if not isinstance(data, Mapping) or not isinstance(name := data.get("type"), str):
        raise ValueError(f"Expected a message with a 'type', not {shorten(repr(data))}.")
    if name in _TYPES:
        return _TYPES[name].load(data)
    if any_type or name.startswith("StructuredMessage["):
        return StoredMessage.load(data)
    raise ValueError(unknown("message type", name, _TYPES))


def load_chat_message(data: object) -> BaseChatMessage:
    message = load_message(data)
    if not isinstance(message, BaseChatMessage):
        raise ValueError(f"Expected a chat message, not a {message.type}.")
    return message
