"""The model protocol. A new kind of model implements one method, `complete`."""

import asyncio
import json
import time
from bisect import bisect_left
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import count
from typing import Any, Self, TypedDict

from pydantic import BaseModel

from magnb.core.errors import unknown
from magnb.core.events import Delta, ModelCall, ModelCallStarted, Notice
from magnb.core.llm import (
    CreateResult,
    LLMMessage,
    Origin,
    RequestUsage,
    ResponseFormat,
    ToolSchema,
    UserMessage,
    text_of,
)
from magnb.core.media import Image
from magnb.core.value import Shared
from magnb.runs.cancellation import CancellationToken, cancellable
from magnb.runs.checkpoints import shared_prefix
from magnb.runs.log import current_run, current_speaker
from magnb.runs.relay import Relay

OnText = Callable[[str], None]
JsonOutput = bool | type[BaseModel] | ResponseFormat | None


class ModelInfo(TypedDict, total=False):
    """What a model can do. Any key left out has its value in `DEFAULT_MODEL_INFO`."""

    vision: bool
    function_calling: bool
    json_output: bool
    structured_output: bool
    multiple_system_messages: bool
    family: str
    context_tokens: int
    constrained_tools: bool
    """Call tools through a reply schema, for a model whose chat template has no tools."""
    guided_ledger: bool
    """Give orchestrators and selectors worked examples and a compact reply schema."""
    keep_cut_replies: bool
    """Keep a text reply that ran into the length limit, with a notice, instead of failing."""


DEFAULT_MODEL_INFO = ModelInfo(
    vision=True,
    function_calling=True,
    json_output=True,
    structured_output=True,
    multiple_system_messages=False,
    family="unknown",
    context_tokens=128_000,
    constrained_tools=False,
    guided_ledger=False,
    keep_cut_replies=False,
)


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[LLMMessage]
    tools: Sequence[ToolSchema] = ()
    tool_choice: str = "auto"
    """"auto", "required", "none", or a tool's name."""
    response_format: ResponseFormat | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Sampling arguments for this call alone, by their Chat Completions names."""


@dataclass
class Caller:
    """Who is calling a model and why, for the event log."""

    source: str
    purpose: str
    logged: bool = False


current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)
current_stand_in: ContextVar[Callable[[ChatCompletionClient], ChatCompletionClient] | None] = (
    ContextVar("current_stand_in", default=None)
)
_call_numbers = count(1)
_LONG_TEXT = 4000


class ChatCompletionClient(Shared):
    model: str = "custom model"
    origin: Origin = "live"
    _model_info: ModelInfo = DEFAULT_MODEL_INFO
    _used = RequestUsage(0, 0)

    def __init__(self, model: str = model, model_info: ModelInfo | None = None) -> None:
        self.model = model
        for key in (model_info or {}).keys() - DEFAULT_MODEL_INFO.keys():
            # Lessons for AutoGen put keys of their own here, so only a slip is refused.
            if get_close_matches(key.lower(), DEFAULT_MODEL_INFO, cutoff=0.8):
                raise ValueError(unknown("model_info key", key, DEFAULT_MODEL_INFO))
        self._model_info = DEFAULT_MODEL_INFO | (model_info or {})

    @property
    def model_info(self) -> ModelInfo:
        return self._model_info

    @property
    def acting(self) -> ChatCompletionClient:
        """Who answers for this client: itself, except in a `recording` or `replaying` block."""
        stand_in = current_stand_in.get()
        return self if stand_in is None else stand_in(self)

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        """Make one call. If there is an `on_text`, pass it the reply's text as it arrives."""
        raise NotImplementedError(f"{type(self).__name__} must implement complete().")

    async def create(
        self,
        messages: Sequence[LLMMessage],
        *,
        cancellation_token: CancellationToken | None = None,
        **arguments: Any,
    ) -> CreateResult:
        """Ask the model. The other arguments are those of `build_request`."""
        request = build_request(messages, **arguments)
        return await cancellable(self.send(request), cancellation_token)

    async def create_stream(
        self,
        messages: Sequence[LLMMessage],
        *,
        cancellation_token: CancellationToken | None = None,
        **arguments: Any,
    ) -> AsyncGenerator[str | CreateResult]:
        """Like `create`, but yield the text as it arrives, and then the whole reply."""
        request = build_request(messages, **arguments)
        relay: Relay[str] = Relay()
        stream = relay.stream(lambda: self.send(request, relay.put), cancellation_token)
        async with aclosing(stream):
            async for item in stream:
                yield item

    async def send(self, request: ModelRequest, on_text: OnText | None = None) -> CreateResult:
        """Fit a request to what the model can do, and make the call."""
        if (acting := self.acting) is not self:
            return await acting.send(request, on_text)
        if not self.model_info.get("vision", True):
            request = self._without_images(request)
        if self.model_info.get("constrained_tools") and _involves_tools(request):
            from magnb.models.constrained import call_with_schema

            # What the model writes is then JSON of our devising, and not text to pass on.
            reply = await call_with_schema(request, lambda asked: self._logged(asked, None))
            if on_text is not None and isinstance(reply.content, str):
                on_text(reply.content)
            return reply
        return await self._logged(request, on_text)

    async def _logged(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        """Make the call, and enter it in the event log of the run in progress."""
        if (run := current_run()) is None:
            return self._tally(await self.complete(request, on_text))
        await run.relay.wanted()
        caller = current_caller.get() or Caller(current_speaker.get(), "reply")
        number = next(_call_numbers)
        run.emit(ModelCallStarted(source=caller.source, call=number, purpose=caller.purpose))

        def pass_on(text: str) -> None:
            run.emit(Delta(source=caller.source, call=number, text=text))
            if on_text is not None:
                on_text(text)

        started = time.perf_counter()
        try:
            reply = await self.complete(request, pass_on if on_text or run.wants_deltas else None)
        except (Exception, asyncio.CancelledError) as error:
            self.log_call(caller, request, str(error) or "Cancelled.", started)
            raise
        self.log_call(caller, request, reply, started)
        return self._tally(reply)

    def log_call(
        self, caller: Caller, request: ModelRequest, ending: CreateResult | str, started: float
    ) -> None:
        """Log a call that began at `started` and ended in a reply, or in an error's text."""
        if (run := current_run()) is None:
            return
        caller.logged = True
        previous = run.note_request(caller.source, request.messages)
        call = ModelCall(
            source=caller.source,
            purpose=caller.purpose,
            model=self.model,
            origin=self.origin,
            **_difference(previous, list(request.messages)),
            tools=list(request.tools),
            tool_choice=request.tool_choice,
            response_format=request.response_format,
            reply=None if isinstance(ending, str) else ending,
            error=ending if isinstance(ending, str) else None,
            seconds=round(time.perf_counter() - started, 3),
        )
        run.emit(call)

    def _tally(self, reply: CreateResult) -> CreateResult:
        if reply.usage is not None:
            self._used = RequestUsage(
                self._used.prompt_tokens + reply.usage.prompt_tokens,
                self._used.completion_tokens + reply.usage.completion_tokens,
            )
        return reply

    def _without_images(self, request: ModelRequest) -> ModelRequest:
        if not any(map(has_image, request.messages)):
            return request
        text = f"{self.model} cannot see images, so they were left out of what it was sent."
        if (run := current_run()) and not any(
            isinstance(event, Notice) and event.text == text for event in run.events
        ):
            run.emit(Notice(source=current_speaker.get(), text=text))
        messages = [m.replace(content=text_of(m)) if has_image(m) else m for m in request.messages]
        return replace(request, messages=messages)

    def total_usage(self) -> RequestUsage:
        """The tokens that servers have reported for this client's calls."""
        return self._used

    actual_usage = total_usage

    def count_tokens(self, messages: Sequence[LLMMessage], *, tools: Sequence[Any] = ()) -> int:
        """An estimate, at four bytes a token. It needs no tokenizer, and so suits any model."""
        size = sum(len(text_of(message).encode(errors="replace")) + 16 for message in messages)
        size += sum(len(json.dumps(_schema_of(tool))) for tool in tools)
        return size // 4

    def remaining_tokens(self, messages: Sequence[LLMMessage], *, tools: Sequence[Any] = ()) -> int:
        window = self.acting.model_info.get("context_tokens", DEFAULT_MODEL_INFO["context_tokens"])
        return window - self.count_tokens(messages, tools=tools)

    async def close(self) -> None:
        """Release connections."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.model}>"


def build_request(
    messages: Sequence[LLMMessage],
    *,
    tools: Sequence[Any] = (),
    tool_choice: Any = "auto",
    json_output: JsonOutput = None,
    extra_create_args: Mapping[str, Any] | None = None,
) -> ModelRequest:
    """A request from AutoGen's arguments, where a tool may be a `Tool` or just its schema."""
    if isinstance(json_output, type):
        json_output = _format_of(json_output)
    elif isinstance(json_output, bool):
        json_output = ResponseFormat() if json_output else None
    return ModelRequest(
        messages,
        [_schema_of(tool) for tool in tools],
        tool_choice if isinstance(tool_choice, str) else tool_choice.name,
        json_output,
        extra_create_args or {},
    )


def _difference(previous: list[LLMMessage], request: list[LLMMessage]) -> dict[str, Any]:
    """What a `ModelCall` keeps of a request."""
    kept = shared_prefix(previous, request)
    added, kept_text = request[kept:], 0
    old, new = (part[kept].content if part[kept:] else None for part in (previous, request))
    if isinstance(old, str) and isinstance(new, str) and old[:_LONG_TEXT] == new[:_LONG_TEXT]:
        same = bisect_left(range(len(old)), True, key=lambda n: not new.startswith(old[: n + 1]))
        kept_text = new.rfind("\n", _LONG_TEXT, same) + 1
        added[0] = added[0].replace(content=new[kept_text:])
    return {"kept": kept, "kept_text": kept_text, "added": added}


@lru_cache(maxsize=64)
def _format_of(model: type[BaseModel]) -> ResponseFormat:
    return ResponseFormat(name=model.__name__, json_schema=model.model_json_schema())


def _schema_of(tool: Any) -> ToolSchema:
    schema: ToolSchema = tool if isinstance(tool, dict) else tool.schema  # type: ignore[assignment]
    return schema


def has_image(message: LLMMessage) -> bool:
    return (
        isinstance(message.content, list)
        and isinstance(message, UserMessage)
        and any(isinstance(part, Image) for part in message.content)
    )


def _involves_tools(request: ModelRequest) -> bool:
    return bool(request.tools) or any(
        message.type == "FunctionExecutionResultMessage" for message in request.messages
    )
