"""A tool: a name, a schema for its arguments, and something to run."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar, runtime_checkable

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from magnb.core.llm import ToolSchema
from magnb.core.stateful import twin_of
from magnb.runs.cancellation import CancellationToken
from magnb.tools.schemas import parameters_of

ArgsT = TypeVar("ArgsT", bound=BaseModel)
ReturnT = TypeVar("ReturnT")
StateT = TypeVar("StateT", bound=BaseModel)


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(
            f"{name!r} cannot name a tool: use 1 to 64 ASCII letters, digits, '_' or '-'. "
            "FunctionTool(function, name=...) gives a function another name."
        )
    return name


@runtime_checkable
class Tool(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def schema(self) -> ToolSchema: ...

    async def run_json(
        self,
        args: Mapping[str, Any],
        cancellation_token: CancellationToken,
        call_id: str | None = None,
    ) -> Any: ...

    def return_value_as_string(self, value: Any) -> str: ...

    async def save_state_json(self) -> Mapping[str, Any]: ...

    async def load_state_json(self, state: Mapping[str, Any]) -> None: ...


class BaseTool[ArgsT: BaseModel, ReturnT](ABC):
    """A tool whose arguments are a pydantic model. Subclasses implement `run`."""

    requires_approval = False
    """Whether a person must approve each call."""

    def __init__(
        self,
        args_type: type[ArgsT],
        return_type: Any,
        name: str,
        description: str,
        strict: bool = False,
    ) -> None:
        self._args_type = args_type
        self._return_type = return_type
        self._strict = strict
        self.name = check_name(name)
        self.description = description

    @abstractmethod
    async def run(self, args: ArgsT, cancellation_token: CancellationToken) -> ReturnT: ...

    @cached_property
    def schema(self) -> ToolSchema:
        return ToolSchema(
            name=self.name,
            description=self.description,
            parameters=parameters_of(self._args_type),
            strict=self._strict,
        )

    def args_type(self) -> type[ArgsT]:
        return self._args_type

    def return_type(self) -> Any:
        return self._return_type

    def state_type(self) -> type[BaseModel] | None:
        return None

    async def run_json(
        self,
        args: Mapping[str, Any],
        cancellation_token: CancellationToken,
        call_id: str | None = None,
    ) -> ReturnT:
        return await self.run(self._args_type.model_validate(args), cancellation_token)

    def return_value_as_string(self, value: Any) -> str:
        if isinstance(value, BaseModel):
            return json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)
        return str(value)

    async def save_state_json(self) -> Mapping[str, Any]:
        return {}

    async def load_state_json(self, state: Mapping[str, Any]) -> None:
        """Take on what `save_state_json` returned."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # A fork needs its own copy only of a tool that has state to diverge.
        if type(self).save_state_json is BaseTool.save_state_json:
            return self
        return twin_of(self, memo)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class BaseToolWithState[ArgsT: BaseModel, ReturnT, StateT: BaseModel](BaseTool[ArgsT, ReturnT]):
    """A tool whose state is saved, loaded and forked with its agent's."""

    def __init__(
        self,
        args_type: type[ArgsT],
        return_type: Any,
        state_type: type[StateT],
        name: str,
        description: str,
    ) -> None:
        super().__init__(args_type, return_type, name, description)
        self._state_type = state_type

    @abstractmethod
    def save_state(self) -> StateT: ...

    @abstractmethod
    def load_state(self, state: StateT) -> None: ...

    def state_type(self) -> type[StateT]:
        return self._state_type

    async def save_state_json(self) -> Mapping[str, Any]:
        return self.save_state().model_dump(mode="json")

    async def load_state_json(self, state: Mapping[str, Any]) -> None:
        self.load_state(self._state_type.model_validate(state))
