"""The notebook's variables, as the magic sees them."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from IPython.core.error import UsageError

PLACEHOLDER = re.compile(r"\{\{ *([^\W\d][\w.]*) *\}\}")


def unknown(what: str, name: str, known: Iterable[str], hint: str = "") -> UsageError:
    from magnb.core import errors

    return UsageError(f"{errors.unknown(what, name, known)} {hint}".rstrip())


class Variables:
    def __init__(self, namespace: Mapping[str, Any], hidden: Iterable[str] = ()) -> None:
        self._namespace = namespace
        self._hidden = set(hidden)

    def get(self, name: str) -> Any:
        """The value of a variable, or of an attribute such as `result.team`. Else None."""
        first, *attributes = name.split(".")
        value = self._namespace.get(first)
        for attribute in attributes:
            value = getattr(value, attribute, None)
        return value

    def names(self, fits: Callable[[Any], bool] = lambda value: True) -> list[str]:
        """The user's own variables whose values fit, to suggest in place of a wrong name."""
        return [
            name
            for name, value in self._namespace.items()
            if name not in self._hidden and not name.startswith("_") and fits(value)
        ]

    def fill(self, text: str) -> str:
        """Put in each `{{name}}`. It is one pass, so a value is never itself filled in."""
        return PLACEHOLDER.sub(lambda match: self.text(match[1]), text)

    def text(self, name: str) -> str:
        hint = "To send {{…}} as it is, add --raw."
        if "." in name:
            raise UsageError(f"Only a variable goes in {{{{…}}}}: put {name} in one first. {hint}")
        if name not in self._namespace:
            raise unknown("variable", name, self.names(lambda value: not callable(value)), hint)
        return str(self._namespace[name])
