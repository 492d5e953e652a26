"""What the two protocols, Chat Completions and Responses, have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar
from uuid import uuid4

from magnb import prompts
from magnb.core.llm import (
    AssistantMessage,
    CreateResult,
    FunctionCall,
    LLMMessage,
    RequestUsage,
    ToolSchema,
    UserMessage,
    text_of,
)
from magnb.core.media import Image
from magnb.core.text import fill
from magnb.core.value import Memo
from magnb.models.client import ModelRequest
from magnb.models.openai.connection import Json
from magnb.models.openai.ordering import as_user, in_order, with_results_noted
from magnb.models.openai.quirks import Quirk
from magnb.runs.files import as_json


class Stream(ABC):
    """Puts a stream's events together into the reply that would have come without streaming."""

    @abstractmethod
    def add(self, event: Json) -> str:
        """Take in an event, and return the text that it adds to the reply."""

    @abstractmethod
    def whole(self) -> Json | None:
        """None if the stream has not come to its proper end."""


@dataclass
class Protocol(ABC):
    provider: str
    """Marks provider data, so that only the model that wrote it gets it back."""
    name_in_text: bool
    name_in_field: bool
    late_system_messages: bool
    _known: Memo[bytes] = field(default_factory=Memo, repr=False)

    path: ClassVar[str]
    history_field: ClassVar[bytes]
    stream: ClassVar[type[Stream]]

    @abstractmethod
    def fields(self, request: ModelRequest, options: Json, quirks: set[Quirk]) -> Json:
        """All of the request but its history."""

    @abstractmethod
    def read(self, reply: Json) -> CreateResult: ...

    @abstractmethod
    def write(self, message: LLMMessage) -> list[Json]:
        """One message of ours, as the protocol's."""

    def encode(self, request: ModelRequest, options: Json, quirks: set[Quirk]) -> bytes:
        """The request's body. `options` holds the model's name, `stream` and the user's own."""
        messages = in_order(request.messages, self.late_system_messages)
        if Quirk.NO_SYSTEM in quirks:
            messages = list(map(as_user, messages))
        if Quirk.STRICT_ROLES in quirks:
            messages = self._alternating(with_results_noted(messages))
        if Quirk.NO_STOP in quirks:
            options = {name: value for name, value in options.items() if name != "stop"}
        known, encoded = self._known.of, self._encoded
        history = b",".join(filter(None, [known(message, encoded) for message in messages]))
        fields = _to_bytes(self.fields(request, options, quirks))
        return b'%s,"%s":[%s]}' % (fields[:-1], self.history_field, history)

    def _encoded(self, message: LLMMessage) -> bytes:
        return _to_bytes(self.write(message))[1:-1]

    def _alternating(self, messages: list[LLMMessage]) -> list[LLMMessage]:
        """Each run of user messages as one."""
        joined: list[LLMMessage] = []
        for message in messages:
            if joined and isinstance(message, UserMessage) and isinstance(joined[-1], UserMessage):
                parts = [*self.parts(joined[-1]), *self.parts(message)]
                joined[-1] = UserMessage(content=parts, source="user")
            else:
                joined.append(message)
        return joined

    def parts(self, message: UserMessage) -> list[str | Image]:
        """What a message says, with its speaker's name: in a team, "user" is everybody else."""
        parts = [message.content] if isinstance(message.content, str) else message.content
        parts = [part for part in parts if isinstance(part, Image) or part.strip()] or [
            prompts.EMPTY
        ]
        if not self.name_in_text or message.source.lower() in ("user", "system", ""):
            return parts
        label = fill(prompts.SPEAKER, name=message.source)
        return (
            [f"{label}\n{parts[0]}", *parts[1:]] if isinstance(parts[0], str) else [label, *parts]
        )

    def own_data(self, message: AssistantMessage) -> Json:
        data = message.provider_data or {}
        return data if data.get("provider") == self.provider else {}

    def result(
        self, text: str, calls: list[FunctionCall], reasoning: str, data: Json, **fields: Any
    ) -> CreateResult:
        """A reply. As in AutoGen, text that comes with tool calls counts as a thought."""
        remark = text.strip() if calls else ""
        if reasoning and calls:
            data = data | {"remark": remark}
        if calls and fields["finish_reason"] in ("stop", "unknown"):
            fields["finish_reason"] = "function_calls"
        return CreateResult(
            content=calls or text,
            thought="\n\n".join(filter(None, [reasoning, remark])) or None,
            provider_data={"provider": self.provider, **data} if data else None,
            **fields,
        )


def _to_bytes(value: Any) -> bytes:
    return as_json(value).encode(errors="replace")


def said_aloud(message: AssistantMessage) -> str:
    """A message's text or, if it is tool calls, the remark that came with them."""
    if isinstance(message.content, str) or not message.content:
        return filled(text_of(message))
    remark: str | None = (message.provider_data or {}).get("remark", message.thought)
    return (remark or "").strip()


def filled(text: str) -> str:
    """Gemini and Anthropic refuse a blank message."""
    return text if text.strip() else prompts.EMPTY


def sendable_arguments(call: FunctionCall) -> str:
    """Many servers parse past calls. A malformed one would spoil the history for good."""
    try:
        if isinstance(json.loads(call.arguments), dict):
            return call.arguments
    except ValueError, RecursionError:
        pass
    return json.dumps({"malformed": call.arguments} if call.arguments.strip() else {})


def function_calls(raw: Sequence[tuple[Any, Any, Any]]) -> list[FunctionCall]:
    """Calls from (id, name, arguments), each with an id of its own and arguments as text."""
    calls: dict[str, FunctionCall] = {}
    for given_id, name, arguments in raw:
        # Nine letters and digits, which is all that Mistral accepts.
        call_id = str(given_id) if given_id and str(given_id) not in calls else uuid4().hex[:9]
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        calls[call_id] = FunctionCall(call_id, text or "{}", name or "")
    return list(calls.values())


def function_of(tool: ToolSchema) -> Json:
    return {"parameters": {"type": "object", "properties": {}}, **tool}


def usage_of(prompt: Any, completion: Any) -> RequestUsage | None:
    """No prompt has no tokens, so a server that reports 0 has not counted."""
    counted = isinstance(prompt, int) and isinstance(completion, int) and prompt > 0
    return RequestUsage(prompt, completion) if counted else None
