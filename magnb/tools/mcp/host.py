"""What a server may ask of us: a model's reply, the folders to work in, or a person's answer."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from magnb.core.llm import AssistantMessage, LLMMessage, SystemMessage, UserMessage
from magnb.core.questions import Question
from magnb.core.value import Shared
from magnb.models.asking import ask, require_model, text_reply
from magnb.models.client import ChatCompletionClient
from magnb.runs.log import current_speaker
from magnb.runs.people import Answerer, ask_person
from magnb.tools.mcp.contents import part_of

Handler = Callable[[Any, str], Awaitable[Any]]
"""Answers a server's request, given its parameters and the server's name."""

MAX_SAMPLED_TOKENS = 4096
_TYPES: dict[str, Any] = {"integer": int, "number": float, "boolean": bool}


class McpSessionHost(Shared):
    """Answers a server's requests while one of our calls to it is open.

    Args:
        model_client: The model for sampling. Without one, a server cannot spend anything.
        roots: The folders that a server is asked to keep to: paths, or the SDK's `Root`s.
        elicitor: Who answers a server's questions. By default, whoever answers the run's.
    """

    def __init__(
        self,
        model_client: ChatCompletionClient | None = None,
        roots: Sequence[Any] | None = None,
        elicitor: Answerer | None = None,
    ) -> None:
        self._model = None if model_client is None else require_model(model_client)
        self._roots = [roots] if isinstance(roots, (str, Path)) else roots
        self._elicitor = elicitor

    def handlers(self) -> dict[str, Handler]:
        """By the SDK's names. A server is told of only the abilities that have a handler."""
        handlers: dict[str, Handler] = {"elicitation_callback": self._elicit}
        if self._model is not None:
            handlers["sampling_callback"] = self._sample
        if self._roots is not None:
            handlers["list_roots_callback"] = self._list_roots
        return handlers

    async def _sample(self, request: Any, server: str) -> Any:
        from mcp.types import CreateMessageResult, TextContent

        model = require_model(self._model)
        system = [SystemMessage(content=request.system_prompt)] if request.system_prompt else []
        reply = await ask(
            model,
            [*system, *map(_model_message, request.messages)],
            source=current_speaker.get() or server,
            purpose="sampling",
            cut_ok=True,
            extra_create_args={"max_tokens": min(request.max_tokens, MAX_SAMPLED_TOKENS)},
        )
        return CreateMessageResult(
            role="assistant",
            content=TextContent(type="text", text=text_reply(reply)),
            model=model.model,
            stop_reason="maxTokens" if reply.finish_reason == "length" else "endTurn",
        )

    async def _list_roots(self, request: Any, server: str) -> Any:
        from mcp.types import ListRootsResult

        def as_root(root: Any) -> Any:
            if not isinstance(root, (str, Path)):
                return root
            path = Path(root).expanduser().resolve()
            return {"uri": path.as_uri(), "name": path.name}

        return ListRootsResult(roots=[as_root(root) for root in self._roots or ()])

    async def _elicit(self, request: Any, server: str) -> Any:
        from mcp.types import ElicitResult

        form = getattr(request, "requested_schema", {})
        intro = f"The MCP server {server} asks: {request.message}"
        if not form.get("properties"):
            # A yes or no, or an address for the person to visit. We open nothing ourselves.
            subject = f"{intro}\n{getattr(request, 'url', '')}".strip()
            source = current_speaker.get() or server
            question = Question(kind="approval", source=source, prompt="Go ahead?", subject=subject)
            agreed = (await ask_person(question, self._elicitor)).action == "approve"
            content: Any = {} if agreed and form else None
            return ElicitResult(action="accept" if agreed else "decline", content=content)
        values = {}
        for name, field in form["properties"].items():
            if (value := await self._ask_for(name, field, intro, server)) is not None:
                values[name] = value
            elif name in form.get("required", ()):
                return ElicitResult(action="decline")
        return ElicitResult(action="accept", content=values)

    async def _ask_for(self, name: str, field: Mapping[str, Any], intro: str, server: str) -> Any:
        """One field of a form. None if it is left empty, or filled in wrongly three times."""
        from jsonschema import ValidationError, validate
        from referencing import Registry

        kind = field.get("type", "string")
        choices = field.get("enum") or [each.get("const") for each in field.get("oneOf", ())]
        hint = ", ".join(map(str, choices)) or {"boolean": "yes or no"}.get(kind, kind)
        prompt = f"{field.get('description') or name} ({hint}; or leave it empty)"
        source = current_speaker.get() or server
        for _ in range(3):
            question = Question(kind="text", source=source, prompt=prompt, subject=intro)
            if not (text := (await ask_person(question, self._elicitor)).text.strip()):
                return None
            try:
                value = TypeAdapter(_TYPES.get(kind, str)).validate_python(text)
                value = [each.strip() for each in text.split(",")] if kind == "array" else value
                validate(value, field, registry=Registry())  # With it, no $ref is fetched.
                return value
            except ValueError, ValidationError:
                intro = f"{text!r} does not fit."
        return None


def _model_message(message: Any) -> LLMMessage:
    parts = [part_of(block) for block in message.content_as_list]
    text = "\n".join(part for part in parts if isinstance(part, str))
    if message.role == "assistant":
        return AssistantMessage(content=text, source="assistant")
    only_text = all(isinstance(part, str) for part in parts)
    return UserMessage(content=text if only_text else parts, source="user")
