"""Tool calls for a model whose chat template has none.

The tools are listed in the system message, and the server holds the reply to a schema that allows
only a well-formed call of one of them, or the choice to answer in words. Words are then asked for
in a second, unconstrained call, because small models write badly inside a JSON string.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from magnb.core.errors import ModelError, unknown
from magnb.core.llm import (
    AssistantMessage,
    CreateResult,
    FunctionCall,
    FunctionExecutionResultMessage,
    LLMMessage,
    RequestUsage,
    ResponseFormat,
    SystemMessage,
    ToolSchema,
    UserMessage,
)
from magnb.core.text import fill, json_objects, shorten
from magnb.models.client import ModelRequest
from magnb.models.signatures import arguments_schema, exactly, signature

Send = Callable[[ModelRequest], Awaitable[CreateResult]]

TOOLS = """\
Tools:
{tools}

Call the tool that does what was last asked. Write one line, like this:
{"name": "tool", "arguments": {"key": "value"}}"""
REPLY_TOOL = "- {name}(): Answer in words, when no other tool is needed."
RESULT = "Result of {name}: {result}"
CALLED = "You called {name} with {arguments}. Result: {result}"
USE_RESULTS = "Now answer in words, using the results above."


async def call_with_schema(request: ModelRequest, send: Send) -> CreateResult:
    """Answer `request`, with one tool call or with text, through `send`, which takes no tools."""
    wanted = request.tool_choice
    if wanted == "none" or not request.tools:
        return await send(_for_words(request))
    tools = _allowed(request.tools, wanted)
    reply_name = _unused_name("reply", tools) if wanted == "auto" else None
    choice = await send(_for_choice(request, tools, reply_name))
    call = _read_call(choice, reply_name, number=_calls_so_far(request.messages) + 1)
    if call and not (reply_name and _just_made(call, request.messages)):
        return choice.replace(content=[call], finish_reason="function_calls")
    return _with_cost_of(choice, await send(_for_words(request)))


def _allowed(tools: Sequence[ToolSchema], choice: str) -> Sequence[ToolSchema]:
    if choice in ("auto", "required"):
        return tools
    if named := [tool for tool in tools if tool["name"] == choice]:
        return named
    raise ValueError(unknown("tool", choice, [tool["name"] for tool in tools]))


def _unused_name(name: str, tools: Sequence[ToolSchema]) -> str:
    return _unused_name(f"{name}_", tools) if any(t["name"] == name for t in tools) else name


# The two requests.


def _for_choice(
    request: ModelRequest, tools: Sequence[ToolSchema], reply_name: str | None
) -> ModelRequest:
    definitions: dict[str, Any] = {}
    lines = [f"- {signature(tool)}" for tool in tools]
    options = [
        exactly(name={"enum": [tool["name"]]}, arguments=arguments_schema(tool, definitions))
        for tool in tools
    ]
    if reply_name:
        lines.append(fill(REPLY_TOOL, name=reply_name))
        options.append(exactly(name={"enum": [reply_name]}))
    schema = {"anyOf": options} | ({"$defs": definitions} if definitions else {})
    system = list(takewhile(lambda message: isinstance(message, SystemMessage), request.messages))
    standing = [*(str(message.content) for message in system), fill(TOOLS, tools="\n".join(lines))]
    messages: list[LLMMessage] = [SystemMessage(content="\n\n".join(standing))]
    for message in request.messages[len(system) :]:
        messages += _as_dialogue(message)
    return ModelRequest(
        messages,
        response_format=ResponseFormat(name="tool_call", json_schema=schema),
        options=request.options,
    )


def _as_dialogue(message: LLMMessage) -> list[LLMMessage]:
    """A tool exchange in the very form that the next call should take."""
    if isinstance(message, FunctionExecutionResultMessage):
        results = [fill(RESULT, name=each.name, result=each.content) for each in message.content]
        return [UserMessage(content="\n".join(results), source="user")]
    if calls := _calls_in(message):
        lines = [f'{{"name": "{call.name}", "arguments": {call.arguments}}}' for call in calls]
        return [message.replace(content="\n".join(lines), thought=None)]
    return [message]


def _for_words(request: ModelRequest) -> ModelRequest:
    """The conversation with each exchange told in prose. Shown JSON, a model writes more JSON."""
    arguments: dict[str, str] = {}
    messages: list[LLMMessage] = []
    for message in request.messages:
        if calls := _calls_in(message):
            arguments = {call.id: call.arguments for call in calls}
        elif isinstance(message, FunctionExecutionResultMessage):
            told = [
                fill(
                    CALLED, name=r.name, arguments=arguments.get(r.call_id, "{}"), result=r.content
                )
                for r in message.content
            ]
            messages.append(UserMessage(content="\n".join(told), source="user"))
        else:
            messages.append(message)
    if request.messages and isinstance(request.messages[-1], FunctionExecutionResultMessage):
        messages.append(UserMessage(content=USE_RESULTS, source="user"))
    return replace(request, messages=messages, tools=(), tool_choice="auto")


# The reply.


def _read_call(choice: CreateResult, reply_name: str | None, number: int) -> FunctionCall | None:
    """The call that the model chose, or None if it chose words."""
    text = str(choice.content)
    if choice.finish_reason == "length":
        raise ModelError("A tool call was cut off at the length limit. Raise max_tokens.")
    chosen = next(json_objects(text), {})
    name = chosen.get("name")
    if reply_name and name in (reply_name, None):
        return None
    if not isinstance(name, str):
        raise ModelError(
            f"The model had to call a tool, but wrote {shorten(text, 200)!r}. "
            "constrained_tools needs a server that holds replies to a JSON schema."
        )
    arguments = json.dumps(chosen.get("arguments", {}), ensure_ascii=False)
    return FunctionCall(id=f"call_{number}", arguments=arguments, name=name)


def _calls_in(message: LLMMessage) -> list[FunctionCall]:
    if isinstance(message, AssistantMessage) and not isinstance(message.content, str):
        return message.content
    return []


def _calls_so_far(messages: Sequence[LLMMessage]) -> int:
    return sum(len(_calls_in(message)) for message in messages)


def _just_made(call: FunctionCall, messages: Sequence[LLMMessage]) -> bool:
    """Whether this turn has made that very call. A small model would make it for ever."""
    turn = takewhile(lambda message: not isinstance(message, UserMessage), reversed(messages))
    made = [(each.name, each.arguments) for message in turn for each in _calls_in(message)]
    return (call.name, call.arguments) in made


def _with_cost_of(choice: CreateResult, words: CreateResult) -> CreateResult:
    if choice.usage is None or words.usage is None:
        return words.replace(usage=None)
    usage = RequestUsage(
        choice.usage.prompt_tokens + words.usage.prompt_tokens,
        choice.usage.completion_tokens + words.usage.completion_tokens,
    )
    return words.replace(usage=usage)
