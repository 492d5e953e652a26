"""The Responses protocol, which OpenAI's newest models need for tools.

It is used without state: the server stores nothing, and each request holds the whole history.
"""

from magnb.core.llm import (
    AssistantMessage,
    CreateResult,
    FunctionCall,
    LLMMessage,
    SystemMessage,
    UserMessage,
)
from magnb.models.client import ModelRequest
from magnb.models.openai import protocol
from magnb.models.openai.connection import Json
from magnb.models.openai.failures import Failure
from magnb.models.openai.formats import schema_fields
from magnb.models.openai.quirks import Quirk

CHAT_ONLY_OPTIONS = {"frequency_penalty", "logit_bias", "presence_penalty", "seed", "stop"}


class ResponseStream(protocol.Stream):
    _response: Json | None = None

    def add(self, event: Json) -> str:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                return str(event["delta"])
            case "response.completed" | "response.incomplete":
                self._response = event["response"]
            case "response.failed":
                raise Failure.of(event["response"].get("error"))
            case "error":
                raise Failure.of(event)
        return ""

    def whole(self) -> Json | None:
        return self._response


class Responses(protocol.Protocol):
    path = "/responses"
    history_field = b"input"
    stream = ResponseStream

    def fields(self, request: ModelRequest, options: Json, quirks: set[Quirk]) -> Json:
        body = {"store": False} | _renamed(options)
        if request.tools:
            # Left unsaid, `strict` would make the model fill in every optional argument.
            functions = map(protocol.function_of, request.tools)
            body["tools"] = [{"type": "function", "strict": False, **f} for f in functions]
            if request.tool_choice in ("required", "none"):
                body["tool_choice"] = request.tool_choice
            elif request.tool_choice != "auto":
                body["tool_choice"] = {"type": "function", "name": request.tool_choice}
        if (wanted := request.response_format) and wanted.json_schema is not None:
            _nest(body, "text", format={"type": "json_schema", **schema_fields(wanted)})
        elif wanted:
            _nest(body, "text", format={"type": "json_object"})
        return body

    def write(self, message: LLMMessage) -> list[Json]:
        match message:
            case SystemMessage():
                return [{"role": "system", "content": protocol.filled(message.content)}]
            case UserMessage():
                parts = [
                    {"type": "input_text", "text": part}
                    if isinstance(part, str)
                    else {"type": "input_image", "image_url": part.data_uri, "detail": "auto"}
                    for part in self.parts(message)
                ]
                return [{"role": "user", "content": parts}]
            case AssistantMessage():
                return self._write_own(message)
        return [
            {"type": "function_call_output", "call_id": result.call_id, "output": result.content}
            for result in message.content
        ]

    def _write_own(self, message: AssistantMessage) -> list[Json]:
        # Reasoning is accepted only with the very items that followed it.
        output: list[Json] = self.own_data(message).get("output", [])
        if output and (_calls(output) or _text(output)) == message.content:
            return output
        text = protocol.said_aloud(message)
        items: list[Json] = [{"role": "assistant", "content": text}] if text else []
        for call in [] if isinstance(message.content, str) else message.content:
            fields = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            items.append({"type": "function_call", **fields})
        return items

    def read(self, reply: Json) -> CreateResult:
        output = reply["output"]
        reasoning = [item for item in output if item["type"] == "reasoning"]
        summaries = [
            part["text"]
            for item in reasoning
            for part in item.get("summary") or item.get("content") or ()
        ]
        # Without its encrypted content, a reasoning item points to something that is not stored.
        whole = all(item.get("encrypted_content") for item in reasoning)
        keep = whole and (reasoning or any(item.get("phase") for item in output))
        ending = "stop"
        if reply.get("status") == "incomplete":
            reason = (reply.get("incomplete_details") or {}).get("reason")
            ending = "content_filter" if reason == "content_filter" else "length"
        usage = reply.get("usage") or {}
        return self.result(
            _text(output),
            _calls(output),
            "\n\n".join(summaries),
            {"output": output} if keep else {},
            finish_reason=ending,
            usage=protocol.usage_of(usage.get("input_tokens"), usage.get("output_tokens")),
            cached_tokens=(usage.get("input_tokens_details") or {}).get("cached_tokens"),
        )


def _text(output: list[Json]) -> str:
    return "\n\n".join(
        "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
        for item in output
        if item["type"] == "message"
    )


def _calls(output: list[Json]) -> list[FunctionCall]:
    calls = [item for item in output if item["type"] == "function_call"]
    return protocol.function_calls([(c.get("call_id"), c["name"], c["arguments"]) for c in calls])


def _renamed(options: Json) -> Json:
    """Options that have Chat Completions names, under this protocol's."""
    body = dict(options)
    body.pop("stream_options", None)
    for name in ("max_tokens", "max_completion_tokens"):
        if name in body:
            body["max_output_tokens"] = body.pop(name)
    if "reasoning_effort" in body:
        _nest(body, "reasoning", effort=body.pop("reasoning_effort"))
    if "verbosity" in body:
        _nest(body, "text", verbosity=body.pop("verbosity"))
    return body


def _nest(body: Json, group: str, **fields: object) -> None:
    body[group] = body.get(group, {}) | fields
