"""The display budget, which keeps a notebook's output under 1 MB however large the run."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import Markup

T = TypeVar("T")


@dataclass(frozen=True)
class Budget:
    limited: bool = True
    text: int = 12_000
    """Characters of any one text."""
    lines: int = 400
    picture: int = 200_000
    """Bytes of any one picture, as base64."""
    repeat: int = 300
    """A text of up to this many characters may be shown again. A longer one is pointed to."""
    echo: bool = True
    """Whether to repeat what a message or a ledger's JSON, right beside it, already shows."""
    remedy: str = 'result.to_html("run.html") shows everything.'


budget: ContextVar[Budget] = ContextVar("budget", default=Budget())  # noqa: B039 (it is frozen)


def left_out(what: str) -> Markup:
    note = '<div style="margin:6px 0;font-size:12px"><i>⋯ {} left out. {}</i></div>'
    return Markup(note).format(what, budget.get().remedy)


def clip(text: str) -> tuple[str, Markup]:
    """As much of `text` as may be shown, and a note on the rest."""
    allowed = budget.get()
    kept = "\n".join(text[: allowed.text].split("\n")[: allowed.lines])
    if not allowed.limited or kept == text:
        return text, Markup()
    return kept, left_out(count(len(text) - len(kept), "more character"))


def fit[T](items: Sequence[T], draw: Callable[[T], str], room: int, noun: str) -> Markup:
    """Draw `items` in `room` bytes. If they do not all fit, the middle is left out."""
    if not budget.get().limited:
        return Markup("".join(map(draw, items)))
    head: list[str] = []
    tail: list[str] = []
    ends = [head, tail]  # They take turns to grow, until each meets an item that is too large.
    while ends and len(head) + len(tail) < len(items):
        end = ends.pop(0)
        html = draw(items[len(head) if end is head else -1 - len(tail)])
        if (size := len(html.encode(errors="replace"))) <= room:
            room -= size
            end.append(html)
            ends.append(end)
    if missing := len(items) - len(head) - len(tail):
        head.append(left_out(count(missing, noun)))
    return Markup("".join([*head, *reversed(tail)]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
