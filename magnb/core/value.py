"""The base classes of magnb's values."""

import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")
ValueT = TypeVar("ValueT", bound="Value")


class Displayable:
    """Shows as HTML in a notebook. The import is late because `display` is a higher layer."""

    def _repr_html_(self) -> str | None:
        html: str | None = self._view("render")(self)
        return html

    @staticmethod
    def _view(name: str) -> Callable[..., Any]:
        from magnb import display

        function: Callable[..., Any] = getattr(display, name)
        return function


class Shared:
    """Something that a copied team keeps using, such as a model client, rather than copies."""

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self


class Value(Shared, BaseModel):
    """An immutable value. Threads, checkpoints and forks all hold the same instance."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


class Tagged(Value):
    """A value that carries its class's name as `type`, so that JSON can be read back."""

    type: str = ""

    def model_post_init(self, context: Any, /) -> None:
        if not self.type:
            self.__dict__["type"] = self.__class__.__name__


class Memo[T]:
    """A value never changes, so what is made of it is made once, and not again on every turn."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[T, object]] = {}

    def of(self, value: ValueT, make: Callable[[ValueT], T]) -> T:
        key = id(value)
        if (known := self._known.get(key)) is None:
            alive = weakref.ref(value, lambda _: self._known.pop(key, None))
            known = self._known[key] = make(value), alive
        return known[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()
