"""A workbench: a set of tools that may share a session and state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from magnb.core.errors import OneLineError, explain, unknown
from magnb.core.llm import ToolSchema
from magnb.core.media import Image, Table
from magnb.core.stateful import Stateful
from magnb.core.value import Value
from magnb.runs.cancellation import CancellationToken
from magnb.tools.base import Tool, check_name
from magnb.tools.function import as_tool
from magnb.tools.outputs import as_media, table_text

MAX_PARTS = 50


class TextResultContent(Value):
    type: Literal["TextResultContent"] = "TextResultContent"
    content: str


class ImageResultContent(Value):
    type: Literal["ImageResultContent"] = "ImageResultContent"
    content: Image


class TableResultContent(Value):
    type: Literal["TableResultContent"] = "TableResultContent"
    content: Table


ResultContent = TextResultContent | ImageResultContent | TableResultContent


def as_content(part: str | Image | Table) -> ResultContent:
    match part:
        case Image():
            return ImageResultContent(content=part)
        case Table():
            return TableResultContent(content=part)
    return TextResultContent(content=part)


class ToolResult(Value):
    name: str
    result: list[ResultContent]
    is_error: bool = False

    @classmethod
    def of_text(cls, name: str, text: str, *, is_error: bool = False) -> Self:
        return cls(name=name, result=[TextResultContent(content=text)], is_error=is_error)

    def to_text(self, replace_image: str | None = None) -> str:
        def text_of(part: str | Image | Table) -> str:
            if isinstance(part, Image):
                return replace_image or "[image]"
            return part if isinstance(part, str) else table_text(part)

        return "\n".join(text_of(part.content) for part in self.result)

    @property
    def media(self) -> list[Image | Table]:
        return [part.content for part in self.result if not isinstance(part.content, str)]


class ToolOverride(BaseModel):
    """Another name or description for a tool, as the model is to know it."""

    name: str | None = None
    description: str | None = None


def overridden(
    schemas: Sequence[ToolSchema], overrides: Mapping[str, ToolOverride]
) -> dict[str, ToolSchema]:
    """Each schema as the model is to see it, under the tool's own name."""
    names = [schema["name"] for schema in schemas]
    for name in overrides.keys() - names:
        raise ValueError(f"tool_overrides: {unknown('tool', name, names)}")
    seen: dict[str, ToolSchema] = {}
    for name, schema in zip(names, schemas, strict=True):
        changes: Any = overrides[name].model_dump(exclude_none=True) if name in overrides else {}
        offered = check_name(changes.get("name", name))
        if name in seen or any(offered == other["name"] for other in seen.values()):
            raise ValueError(f"Tool names must be unique, and two are called {offered!r}.")
        seen[name] = schema | changes
    return seen


class Workbench(Stateful, ABC):
    @abstractmethod
    async def list_tools(self) -> list[ToolSchema]: ...

    @abstractmethod
    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        """Run a tool. Its failure is a result with `is_error`, for the model to read."""

    def known_tools(self) -> list[ToolSchema]:
        """The tools that can be named without starting anything, for displays."""
        return []

    def requires_approval(self, name: str) -> bool:
        return False

    async def start(self) -> None:
        """Open the session, if there is one."""

    async def stop(self) -> None:
        """Close the session, if there is one."""

    async def reset(self) -> None:
        """Return to the initial state."""

    async def _state(self) -> dict[str, Any]:
        return {}

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.stop()


class StaticWorkbench(Workbench):
    """A fixed list of tools or functions."""

    def __init__(
        self,
        tools: Sequence[Tool | Callable[..., Any]],
        tool_overrides: Mapping[str, ToolOverride] | None = None,
    ) -> None:
        if callable(tools) or isinstance(tools, Tool):
            raise TypeError("Give the tools as a list, even if there is only one.")
        listed = [as_tool(tool) for tool in tools]
        schemas = overridden([tool.schema for tool in listed], tool_overrides or {})
        self._schemas = list(schemas.values())
        self._tools = {schemas[tool.name]["name"]: tool for tool in listed}

    def known_tools(self) -> list[ToolSchema]:
        return list(self._schemas)

    async def list_tools(self) -> list[ToolSchema]:
        return self.known_tools()

    def requires_approval(self, name: str) -> bool:
        return bool(getattr(self._tools.get(name), "requires_approval", False))

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        if (tool := self._tools.get(name)) is None:
            return ToolResult.of_text(name, unknown("tool", name, self._tools), is_error=True)
        try:
            token = cancellation_token or CancellationToken()
            value = await tool.run_json(arguments or {}, token, call_id=call_id)
            return _result_of(name, tool, value)
        except OneLineError:
            raise  # A model that is down, or nobody to ask: that is for the user, not the model.
        except ValidationError as error:
            return ToolResult.of_text(name, f"Invalid values: {explain(error)}", is_error=True)
        except Exception as error:
            return ToolResult.of_text(name, str(error) or type(error).__name__, is_error=True)

    async def _state(self) -> dict[str, Any]:
        states = {name: await tool.save_state_json() for name, tool in self._tools.items()}
        return {name: state for name, state in states.items() if state}

    async def load_state(self, state: Mapping[str, Any]) -> None:
        for name, saved in state.items():
            if name not in self._tools:
                raise ValueError(f"There is saved state for a tool {name!r}, but no such tool.")
            await self._tools[name].load_state_json(saved)


def _result_of(name: str, tool: Tool, value: Any) -> ToolResult:
    """A tool may return a picture or a table: alone, or in a tuple or list with other things."""
    if isinstance(value, ToolResult):
        return value.replace(name=name)
    parts = value if isinstance(value, (tuple, list)) and len(value) <= MAX_PARTS else [value]
    media = [as_media(part) for part in parts]
    if not any(media):
        return ToolResult.of_text(name, tool.return_value_as_string(value))
    contents = [as_content(shown or str(part)) for shown, part in zip(media, parts, strict=True)]
    return ToolResult(name=name, result=contents)
