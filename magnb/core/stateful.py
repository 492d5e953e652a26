"""Things that have state to save."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, Self, TypeVar

from pydantic_core import PydanticSerializationError, to_jsonable_python

from magnb.core.value import Displayable

T = TypeVar("T")


def to_json(value: Any) -> Any:
    """`value` as the dicts, lists, strings and numbers that `json.dumps` takes."""
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError as error:
        raise ValueError(f"State must be JSON, and this is not: {error}") from None


class SavedState(Displayable, dict[str, Any]):
    """A dict like any other, except that a notebook shows it as a tree."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"<saved {self.get('type', 'state')}>")


class Stateful:
    """Subclasses override `save_state` and `load_state`, as they do in AutoGen.

    Our own classes override `_state` instead, which may hold live lists of immutable messages.
    That makes a snapshot cost next to nothing, so a team can take one after every turn.
    """

    async def _state(self) -> dict[str, Any]:
        return {"type": "BaseState", "version": "1.0.0"}

    async def save_state(self) -> Mapping[str, Any]:
        """The state as plain JSON."""
        return SavedState(to_json(await self._state()))

    async def load_state(self, state: Mapping[str, Any]) -> None:
        """Take on a state from `save_state`."""

    async def snapshot(self) -> Mapping[str, Any]:
        """The state, for reading at once: it may change as the object does."""
        if type(self).save_state is Stateful.save_state:
            return await self._state()
        state: dict[str, Any] = to_json(await self.save_state())
        return state

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return twin_of(self, memo)


def twin_of[T](original: T, memo: dict[int, Any]) -> T:
    """A deep copy that shares whichever attributes cannot be copied, such as a connection."""
    twin = memo[id(original)] = copy(original)
    for name, value in vars(twin).items():
        with suppress(TypeError):
            vars(twin)[name] = deepcopy(value, memo)
    return twin
