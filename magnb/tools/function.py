"""A typed Python function as a tool."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from magnb.runs.blocking import awaited, in_thread
from magnb.runs.cancellation import CancellationToken
from magnb.tools.base import BaseTool, Tool
from magnb.tools.schemas import (
    TOKEN_PARAMETER,
    arguments_model,
    get_signature,
    read_docstring,
    unwrapped,
)


class FunctionTool(BaseTool[BaseModel, Any]):
    """The model learns the tool from the function's name, types and docstring.

    A plain function runs in a thread. An argument called `cancellation_token` is hidden from the
    model, and receives the run's token.
    """

    def __init__(
        self,
        func: Callable[..., Any],
        description: str | None = None,
        name: str | None = None,
        *,
        strict: bool = False,
        requires_approval: bool = False,
    ) -> None:
        name = name or getattr(unwrapped(func), "__name__", type(func).__name__)
        summary, descriptions = read_docstring(func)
        self._function = func
        self._signature = get_signature(func)
        self.requires_approval = requires_approval
        arguments = arguments_model(name, func, descriptions)
        returns = self._signature.return_annotation
        super().__init__(arguments, returns, name, description or summary, strict)

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> Any:
        given = {
            field.alias or name: getattr(args, name)
            for name, field in self._args_type.model_fields.items()
        }
        if TOKEN_PARAMETER in self._signature.parameters:
            given[TOKEN_PARAMETER] = cancellation_token
        positional = [
            given.pop(name)
            for name, parameter in self._signature.parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
        ]
        if inspect.iscoroutinefunction(self._function):
            return await self._function(*positional, **given)
        return await awaited(await in_thread(self._function, *positional, **given))


def as_tool(tool: Tool | Callable[..., Any]) -> Tool:
    if isinstance(tool, Tool):
        return tool
    if callable(tool):
        return FunctionTool(tool)
    raise TypeError(f"A tool is a function or a Tool, not {tool!r}.")
