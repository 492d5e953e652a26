"""The Chat Completions protocol, which nearly every server speaks."""

from typing import Any

from magnb.core.llm import (
    AssistantMessage,
    CreateResult,
    FinishReason,
    LLMMessage,
    SystemMessage,
    UserMessage,
)
from magnb.core.media import Image
from magnb.models.client import ModelRequest
from magnb.models.openai import protocol
from magnb.models.openai.chat_stream import REASONING_FIELDS, ChatStream, text_and_thinking
from magnb.models.openai.connection import Json
from magnb.models.openai.formats import schema_fields
from magnb.models.openai.quirks import Quirk
from magnb.models.openai.thinking import split_thinking

# DeepSeek's reasoning, OpenRouter's, and Gemini's thought signatures.
_HANDED_BACK = ("reasoning_content", "reasoning_details", "extra_content")
_ENDINGS: dict[str, FinishReason] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "content_filter",
}


class ChatCompletions(protocol.Protocol):
    path = "/chat/completions"
    history_field = b"messages"
    stream = ChatStream

    def fields(self, request: ModelRequest, options: Json, quirks: set[Quirk]) -> Json:
        body = dict(options)
        if Quirk.NO_MAX_TOKENS in quirks and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        stream_options = body.pop("stream_options", {"include_usage": True})
        if body.get("stream") and Quirk.NO_STREAM_OPTIONS not in quirks:
            body["stream_options"] = stream_options
        if request.tools:
            functions = map(protocol.function_of, request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            if request.tool_choice in ("required", "none"):
                body["tool_choice"] = request.tool_choice
            elif request.tool_choice != "auto":
                body["tool_choice"] = {
                    "type": "function",
                    "function": {"name": request.tool_choice},
                }
        if (wanted := request.response_format) and wanted.json_schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": schema_fields(wanted)}
        elif wanted:
            body["response_format"] = {"type": "json_object"}
        return body

    def write(self, message: LLMMessage) -> list[Json]:
        match message:
            case SystemMessage():
                return [{"role": "system", "content": protocol.filled(message.content)}]
            case UserMessage():
                name = {"name": message.source} if self.name_in_field else {}
                return [{"role": "user", "content": _content(self.parts(message)), **name}]
            case AssistantMessage():
                return [self._write_own(message)]
        return [
            {
                "role": "tool",
                "tool_call_id": result.call_id,
                "content": protocol.filled(result.content),
            }
            for result in message.content
        ]

    def _write_own(self, message: AssistantMessage) -> Json:
        data = self.own_data(message)
        written: Json = {"role": "assistant", **data.get("message", {})}
        if text := protocol.said_aloud(message):
            written["content"] = text
        if isinstance(message.content, list) and message.content:
            extras: list[Json] = data.get("calls") or [{}] * len(message.content)
            written["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": protocol.sendable_arguments(call)},
                    **extra,
                }
                for call, extra in zip(message.content, extras, strict=False)
            ]
        return written

    def read(self, reply: Json) -> CreateResult:
        choice = reply["choices"][0]
        message = choice.get("message") or {}
        text, thinking = text_and_thinking(message.get("content") or message.get("refusal"))
        tagged, text = split_thinking(text)
        reasoning = next(filter(None, map(message.get, REASONING_FIELDS)), thinking or tagged)
        raw_calls = message.get("tool_calls") or []
        calls = protocol.function_calls(
            [
                (c.get("id"), c["function"].get("name"), c["function"].get("arguments"))
                for c in raw_calls
            ]
        )
        data: Json = {}
        if own := _handed_back(message):
            data["message"] = own
        if any(extras := [_handed_back(call) for call in raw_calls]):
            data["calls"] = extras
        usage = reply.get("usage") or {}
        return self.result(
            text,
            calls,
            reasoning.strip(),
            data,
            finish_reason=_ENDINGS.get(choice.get("finish_reason"), "stop"),
            usage=protocol.usage_of(usage.get("prompt_tokens"), usage.get("completion_tokens")),
            cached_tokens=_cached_tokens(usage, reply.get("timings") or {}),
        )


def _handed_back(fields: Json) -> Json:
    return {name: fields[name] for name in _HANDED_BACK if fields.get(name) is not None}


def _cached_tokens(usage: Json, timings: Json) -> int | None:
    """Where OpenAI, DeepSeek and llama.cpp report it."""
    details = usage.get("prompt_tokens_details") or {}
    counts = (
        details.get("cached_tokens"),
        usage.get("prompt_cache_hit_tokens"),
        timings.get("cache_n"),
    )
    return next((count for count in counts if isinstance(count, int)), None)


def _content(parts: list[str | Image]) -> Any:
    """Plain text where possible, because servers without vision may take nothing else."""
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) == len(parts):
        return "\n".join(texts)
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": part.data_uri}}
        for part in parts
    ]
