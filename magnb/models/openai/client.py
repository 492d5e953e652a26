"""`OpenAIChatCompletionClient`."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

from magnb.core.errors import unknown
from magnb.core.events import Notice
from magnb.core.llm import CreateResult, RequestUsage
from magnb.models.client import (
    ChatCompletionClient,
    ModelInfo,
    ModelRequest,
    OnText,
    current_caller,
)
from magnb.models.openai import formats
from magnb.models.openai.chat import ChatCompletions
from magnb.models.openai.connection import Connection, Json
from magnb.models.openai.endpoint import OPENAI_URL, Endpoint
from magnb.models.openai.failures import Failure
from magnb.models.openai.quirks import Quirk, is_general, suspect
from magnb.models.openai.responses import CHAT_ONLY_OPTIONS, Responses
from magnb.models.openai.thinking import WithoutThinking
from magnb.runs.log import current_speaker, emit

T = TypeVar("T")
Api = Literal["chat", "responses"]

_PROTOCOLS: dict[str, type[ChatCompletions | Responses]] = {
    "chat": ChatCompletions,
    "responses": Responses,
}
_SETTINGS = {
    *("timeout", "max_retries", "default_headers", "default_query", "http_client"),
    *("organization", "project"),
}
_OPTIONS = CHAT_ONLY_OPTIONS | {
    *("temperature", "top_p", "max_tokens", "max_completion_tokens", "parallel_tool_calls"),
    *("reasoning_effort", "verbosity", "response_format", "stream_options", "extra_body"),
    *("user", "metadata", "store", "service_tier", "prompt_cache_key", "safety_identifier", "n"),
}


class OpenAIChatCompletionClient(ChatCompletionClient):
    """A model on OpenAI, or on any server that speaks its protocol.

    Args:
        model: The model's name on that server. Any name will do.
        base_url: The server, such as "http://localhost:11434/v1". By default OPENAI_BASE_URL, or
            else OpenAI.
        api_key: By default OPENAI_API_KEY, unless `base_url` is given and is not OpenAI's.
        model_info: Overrides for what the model can do.
        api: The protocol. By default "responses" for OpenAI itself and "chat" for any other server.
        add_name_prefixes: Name the speaker of each message in its text.
        include_name_in_message: Name the speaker in the `name` field, which some servers refuse.
        **arguments: Sampling options such as `temperature`, with `extra_body` for a server's own;
            and the SDK's `timeout`, `max_retries`, `default_headers` and the like.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: Any = None,
        model_info: ModelInfo | None = None,
        api: Api | None = None,
        add_name_prefixes: bool = True,
        include_name_in_message: bool = False,
        **arguments: Any,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ValueError(f"model must be the name of a model, not {model!r}.")
        super().__init__(model.strip(), model_info or arguments.pop("model_capabilities", None))
        arguments = {name: value for name, value in arguments.items() if value is not None}
        for name in arguments.keys() - _SETTINGS - _OPTIONS:
            problem = unknown("argument", name, sorted(_SETTINGS | _OPTIONS))
            raise TypeError(f"{problem} A server's own options go in extra_body={{...}}.")
        settings = {name: arguments.pop(name) for name in arguments.keys() & _SETTINGS}
        self._options = _flattened(arguments)
        self._connection = Connection(self._endpoint(base_url, api_key, settings))
        endpoint = self._connection.endpoint
        fits_responses = endpoint.is_openai and not arguments.keys() & CHAT_ONLY_OPTIONS
        self.api: Api = api or ("responses" if fits_responses else "chat")
        if self.api not in _PROTOCOLS:
            raise ValueError(unknown("api", str(api), _PROTOCOLS))
        self._protocol = _PROTOCOLS[self.api](
            provider=f"{endpoint.host}/{self.model}",
            name_in_text=add_name_prefixes,
            name_in_field=include_name_in_message,
            late_system_messages=self.model_info["multiple_system_messages"],
        )
        declared = {"structured_output": Quirk.NO_SCHEMA, "json_output": Quirk.NO_JSON_MODE}
        self._quirks = {quirk for key, quirk in declared.items() if not self.model_info.get(key)}

    def _endpoint(self, base_url: str | None, api_key: Any, settings: Json) -> Endpoint:
        url = base_url if base_url is not None else os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        return Endpoint(str(url), api_key, settings, from_environment=base_url is None)

    @property
    def base_url(self) -> str:
        return str(self._connection.endpoint)

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        options: Json = {"model": self.model} | self._options | _flattened(request.options)
        if wanted := formats.from_option(options.pop("response_format", None)):
            request = replace(request, response_format=request.response_format or wanted)
        if not request.tools:
            options.pop("parallel_tool_calls", None)

        reply, quirks = await self._adapting(request, options, on_text)
        schema_was_told = quirks & {Quirk.NO_SCHEMA, Quirk.IGNORES_SCHEMA}
        if schema_was_told or not formats.was_ignored(request.response_format, reply):
            return reply
        self._learn(Quirk.IGNORES_SCHEMA)
        if (caller := current_caller.get()) and caller.purpose == "progress":
            return reply  # The orchestrator asks again by itself, and says what was wrong.
        second, _ = await self._adapting(request, options, on_text)
        return second.replace(usage=_added(reply.usage, second.usage))

    async def _adapting(
        self, request: ModelRequest, options: Json, on_text: OnText | None
    ) -> tuple[CreateResult, set[Quirk]]:
        """Make the call, leaving out whatever the server refuses that the call can do without."""
        suspected: dict[Quirk, Failure] = {}
        quirks = set(self._quirks)
        while True:
            try:
                reply = await self._call(request, options, on_text, quirks)
                break
            except Failure as failure:
                if (quirk := suspect(failure, request, quirks)) is None:
                    raise failure.explained(self.model, self._connection.endpoint) from None
                quirks.add(quirk)
                suspected[quirk] = failure
        for quirk, refusal in suspected.items():  # Success has borne the suspicions out.
            self._learn(quirk, remember=is_general(quirk, refusal))
        return reply, quirks

    async def _call(
        self, request: ModelRequest, options: Json, on_text: OnText | None, quirks: set[Quirk]
    ) -> CreateResult:
        if Quirk.NO_IMAGES in quirks:
            request = self._without_images(request)
        if on_text is not None:
            options = options | {"stream": True}
        body = self._protocol.encode(formats.stepped_down(request, quirks), options, quirks)
        stream, show = self._protocol.stream(), WithoutThinking(on_text or (lambda text: None))

        def on_event(event: Json) -> None:
            if text := _understood(stream.add, event):
                show(text)

        plain = await self._connection.post(self._protocol.path, body, on_event)
        if (whole := stream.whole() if plain is None else plain) is None:
            raise Failure("broken")
        reply = _understood(self._protocol.read, whole)
        show.flush()
        if plain is not None and on_text and reply.content and isinstance(reply.content, str):
            on_text(reply.content)  # The server would not stream.
        return reply.replace(server=self._connection.endpoint.name)

    def _learn(self, quirk: Quirk, remember: bool = True) -> None:
        if quirk not in self._quirks and quirk is not Quirk.NO_IMAGES:  # That has its own notice.
            emit(Notice(source=current_speaker.get(), text=f"{self.model} {quirk.value}"))
        if remember:
            self._quirks.add(quirk)

    async def close(self) -> None:
        """Release connections. The client reconnects if it is used again."""
        await self._connection.close()


def _understood[T](read: Callable[[Json], T], sent: Json) -> T:
    try:
        return read(sent)
    except LookupError, TypeError, AttributeError, ValueError:
        raise Failure("garbled", json.dumps(sent)) from None


def _flattened(options: Any) -> Json:
    flat = {name: value for name, value in options.items() if value is not None}
    flat |= flat.pop("extra_body", {})
    if flat.pop("n", 1) != 1:
        raise ValueError("n must be 1: an agent uses one reply, and the rest would be paid for.")
    return flat


def _added(first: RequestUsage | None, second: RequestUsage | None) -> RequestUsage | None:
    if first is None or second is None:
        return None
    return RequestUsage(
        first.prompt_tokens + second.prompt_tokens,
        first.completion_tokens + second.completion_tokens,
    )
