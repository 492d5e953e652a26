"""How agents and teams call a model."""

import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any

from magnb import prompts
from magnb.core.errors import ModelError
from magnb.core.events import Notice
from magnb.core.llm import AssistantMessage, CreateResult, LLMMessage, UserMessage
from magnb.core.text import fill, shorten
from magnb.models.client import Caller, ChatCompletionClient, OnText, build_request, current_caller
from magnb.runs.log import emit, setting


def require_model(model: object) -> ChatCompletionClient:
    if not isinstance(model, ChatCompletionClient):
        raise TypeError(
            "model_client must be one of magnb's model clients, such as LocalModel() or "
            f"OpenAIChatCompletionClient(model=...), not a {type(model).__name__}."
        )
    return model


async def ask(
    model: ChatCompletionClient,
    messages: Sequence[LLMMessage],
    *,
    source: str,
    purpose: str,
    on_text: OnText | None = None,
    cut_ok: bool = False,
    **arguments: Any,
) -> CreateResult:
    """Call `model` on behalf of `source`. The other arguments are those of `build_request`.

    A reply that was cut short is an error, unless the caller can deal with it (`cut_ok`).
    """
    model = model.acting
    caller, started = Caller(source, purpose), time.perf_counter()
    with setting(current_caller, caller):
        if on_text is None:
            reply = await model.create(messages, **arguments)
        else:
            reply = await _streamed(model, messages, on_text, arguments)
    if not caller.logged:  # A client written for AutoGen overrides `create`, and logs nothing.
        model.log_call(caller, build_request(messages, **arguments), reply, started)
    if reply.finish_reason == "content_filter":
        raise ModelError(f"The provider's filter withheld the reply to {source}. Reword the task.")
    if reply.finish_reason == "length" and not cut_ok:
        problem = f"The reply to {source} was cut off at the length limit of {model.model}."
        if not model.model_info.get("keep_cut_replies"):
            raise ModelError(f"{problem} Raise max_tokens or ask for less, then run again.")
        emit(Notice(source=source, text=problem))
    return reply


async def ask_text(
    model: ChatCompletionClient, messages: Sequence[LLMMessage], **arguments: Any
) -> str:
    """`ask`, for a caller that offers no tools and wants only the text."""
    return text_reply(await ask(model, messages, **arguments))


async def ask_until_valid[T](
    model: ChatCompletionClient,
    messages: Sequence[LLMMessage],
    parse: Callable[[str], T],
    *,
    subject: str,
    max_attempts: int,
    source: str,
    **arguments: Any,
) -> T:
    """`ask` for `subject` until `parse` accepts the reply. Its ValueError is sent to the model."""
    request = messages
    for attempt in range(1, max_attempts + 1):
        reply = await ask(model, request, source=source, cut_ok=True, **arguments)
        text = str(reply.content)
        try:
            return parse(text)
        except ValueError as error:
            problem = "it was cut off. Be briefer." if reply.finish_reason == "length" else error
        notice = f"{subject.capitalize()} attempt {attempt} was unusable: {problem}"
        emit(Notice(source=source, text=notice))
        retry = UserMessage(content=fill(prompts.LEDGER_RETRY, problem=problem), source="user")
        request = [*messages, AssistantMessage(content=text, source=source), retry]
    is_guided = model.acting.model_info.get("guided_ledger")
    advice = "" if is_guided else " A small model needs model_info={'guided_ledger': True}."
    raise ModelError(
        f"No usable {subject} in {max_attempts} attempts: {problem} "
        f"The last reply was: {shorten(text, 2000)} (Run the team again to retry.{advice})"
    )


def text_reply(reply: CreateResult) -> str:
    if not isinstance(reply.content, str):
        raise ModelError("The model called a tool where it was offered none. Run again to retry.")
    return reply.content


async def _streamed(
    model: ChatCompletionClient,
    messages: Sequence[LLMMessage],
    on_text: OnText,
    arguments: dict[str, Any],
) -> CreateResult:
    reply = None
    async with aclosing(model.create_stream(messages, **arguments)) as stream:
        async for item in stream:
            if isinstance(item, str):
                on_text(item)
            else:
                reply = item
    if reply is None:
        raise ModelError(
            f"The stream from {model.model} ended without a reply. Run again to retry."
        )
    return reply
