"""What a model is sent and what it replies, in no provider's format."""

import re
from dataclasses import dataclass
from itertools import batched
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from magnb.core.media import Image
from magnb.core.value import Value

Origin = Literal["live", "recorded", "scripted"]
FinishReason = Literal["stop", "length", "function_calls", "content_filter", "unknown"]

# What one provider wants handed back to it, such as signed reasoning. Others never see it.
ProviderData = Annotated[dict[str, Any] | None, Field(exclude_if=lambda data: data is None)]


@dataclass(frozen=True)
class RequestUsage:
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class FunctionCall:
    """A model's request to run a tool. `arguments` is JSON text, exactly as the model wrote it."""

    id: str
    arguments: str
    name: str


class FunctionExecutionResult(Value):
    content: str
    name: str
    call_id: str
    is_error: bool | None = None


class SystemMessage(Value):
    content: str
    type: Literal["SystemMessage"] = "SystemMessage"


class UserMessage(Value):
    content: str | list[str | Image]
    source: str
    type: Literal["UserMessage"] = "UserMessage"


class AssistantMessage(Value):
    content: str | list[FunctionCall]
    thought: str | None = None
    source: str
    type: Literal["AssistantMessage"] = "AssistantMessage"
    provider_data: ProviderData = None


class FunctionExecutionResultMessage(Value):
    content: list[FunctionExecutionResult]
    type: Literal["FunctionExecutionResultMessage"] = "FunctionExecutionResultMessage"


LLMMessage = Annotated[
    SystemMessage | UserMessage | AssistantMessage | FunctionExecutionResultMessage,
    Field(discriminator="type"),
]


class ToolSchema(TypedDict):
    name: str
    description: NotRequired[str]
    parameters: NotRequired[dict[str, Any]]
    strict: NotRequired[bool]


class ResponseFormat(Value):
    """A demand for JSON: that fits `json_schema` or, without one, any object."""

    name: str = "reply"
    json_schema: dict[str, Any] | None = None


class CreateResult(Value):
    """A model's reply. `usage` is None when the server did not report it."""

    finish_reason: FinishReason = "stop"
    content: str | list[FunctionCall]
    usage: RequestUsage | None = None
    cached: bool = False
    thought: str | None = None
    cached_tokens: int | None = None
    """How many of the prompt's tokens the server's prefix cache served."""
    server: str | None = Field(default=None, exclude_if=lambda server: server is None)
    """The name of the host that replied, which the price depends on."""
    provider_data: ProviderData = None

    def to_message(self, source: str) -> AssistantMessage:
        """The reply as the model will see it in its own history."""
        return AssistantMessage(
            content=self.content,
            thought=self.thought,
            source=source,
            provider_data=self.provider_data,
        )


def parse_dialogue(text: str) -> list[LLMMessage]:
    """Parse a few-shot prompt: a system message, and turns that start with "> " or "< ".

    A line that starts with "> " begins a user turn, and one with "< " an assistant turn.
    """
    system, *parts = re.split(r"\n([<>]) ", text)
    return [
        SystemMessage(content=system),
        *(
            UserMessage(content=content, source="user")
            if marker == ">"
            else AssistantMessage(content=content, source="example")
            for marker, content in batched(parts, 2, strict=True)
        ),
    ]


def text_of(message: LLMMessage) -> str:
    """Any model message as plain text."""
    if isinstance(message.content, str):
        return message.content
    return "\n".join(map(_text_of_part, message.content))


def _text_of_part(part: str | Image | FunctionCall | FunctionExecutionResult) -> str:
    match part:
        case Image():
            return "[image]"
        case FunctionCall():
            return f"{part.name}({part.arguments})"
        case FunctionExecutionResult():
            return part.content
    return part
