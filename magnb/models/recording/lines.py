"""A request as lines of text. Two requests match if their lines do.

The lines leave out what differs between two runs of one program, such as the ids of tool calls.
Parts that seldom change come first, so that a request mostly begins as an earlier one did.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from magnb.core.llm import FunctionCall, FunctionExecutionResult, LLMMessage
from magnb.core.media import Image
from magnb.core.value import Memo
from magnb.models.client import ModelRequest

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 16
_texts: Memo[str] = Memo()


def lines_of(request: ModelRequest) -> list[str]:
    """Headings begin with "#", and the text under them with a space."""
    lines = [f"# tool {_json(tool)}" for tool in request.tools]
    for message in request.messages:
        lines.append(_texts.of(message, lambda each: "\n".join(_message_lines(each))))
    if request.tools:
        lines.append(f"# tool choice {request.tool_choice}")
    if request.response_format is not None:
        lines.append(f"# reply format {_json(request.response_format.json_schema)}")
    # Extra headers and queries say how to reach a server, and may hold its key.
    if options := {k: v for k, v in request.options.items() if not k.startswith("extra_")}:
        lines.append(f"# options {_json(options)}")
    return without_keys("\n".join([*lines, "# end"])).split("\n")


def _message_lines(message: LLMMessage) -> Iterator[str]:
    role = message.type.removesuffix("Message").lower().replace("functionexecution", "tool ")
    yield f"# {role} {getattr(message, 'source', '')}".rstrip()
    for part in [message.content] if isinstance(message.content, str) else message.content:
        match part:
            case Image():
                yield f"# image {digest(part.data)}"
            case FunctionCall():
                yield f"# call {part.name}"
                yield from _indented(part.arguments)
            case FunctionExecutionResult():
                yield f"# {'error' if part.is_error else 'result'} of {part.name}"
                yield from _indented(part.content)
            case _:
                yield from _indented(part)


def whereabouts(lines: Sequence[str]) -> str:
    """Which part of a request the last of these lines is in."""
    heading = next(line for line in reversed(lines) if line.startswith("#"))
    match heading.split()[1:]:
        case ["system"]:
            return "at the system message"
        case ["user" | "assistant", source]:
            return f"at a message from {source}"
        case ["call", tool] | ["result" | "error", "of", tool]:
            return f"at a use of {tool}"
    return "here"


def _indented(text: str) -> list[str]:
    return [f" {line}" for line in text.replace("\r\n", "\n").split("\n")]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def without_keys(text: str) -> str:
    """`text` without any of the environment's keys that a tool or a task has let slip."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, "[key]")
    return text
