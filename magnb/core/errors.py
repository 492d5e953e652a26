"""Errors, and the wording that helps a reader past them."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class OneLineError(RuntimeError):
    """An error whose message says it all. A notebook shows it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


class ModelError(OneLineError):
    """A model call failed or its reply was unusable. The team can resume."""


def explain(error: Exception) -> str:
    """The error on one line. For a validation error, which fields are wrong and how."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = error.errors()
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'value'}: {problem['msg']}"
        for problem in problems[:5]
    )


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A sentence that rejects `name` and offers the nearest valid one."""
    choices = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), choices, n=1):
        return f"Unknown {what} {name!r}. Did you mean {choices[nearest[0]]!r}?"
    listed = ", ".join(list(choices.values())[:20])
    return f"Unknown {what} {name!r}." + (f" Choose from: {listed}." if listed else "")
