"""A run's view as small pieces of HTML: one at a time for the live view, or joined in a card."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from magnb.display.budget import budget, fit
from magnb.display.calls import SHORT
from magnb.display.flow import COLUMNS
from magnb.display.templating import encodable, macros
from magnb.display.view import RunView
from magnb.runs.log import setting

# The bytes that each slot may have in a notebook, and what its pieces are called.
_SLOTS = {
    "header": (320_000, "heading"),
    "now": (10_000, "status line"),
    "answer": (300_000, "answer"),
    "flow": (50_000, "strip"),
    "routes": (20_000, "picture"),
    "plans": (60_000, "version"),
    "rounds": (110_000, "round"),
    "usage": (20_000, "table"),
    "entries": (420_000, "turn"),
}
_ALL_SLOTS = 920_000
_ALL_PICTURES = 260_000
_SMALL_PICTURE = 20_000


class Fragment(NamedTuple):
    """It replaces the piece of its slot that has the same key, or else goes at the slot's end."""

    slot: str
    key: int
    html: str


def skeleton() -> str:
    """The card with nothing in it. Each slot is an element with a `data-slot`."""
    slots = {slot: Markup('<div data-slot="{}"></div>').format(slot) for slot in _SLOTS}
    return str(macros("run").run(slots))


def changes(view: RunView) -> list[Fragment]:
    """The pieces that have changed since this was last called."""
    changed, view.changed = view.changed, {}
    return [Fragment(slot, key, _draw(view, slot, key)) for slot, key in changed]


def everything(view: RunView) -> list[Fragment]:
    pieces = [(slot, key) for slot in _SLOTS for key in _keys(view, slot)]
    return [Fragment(slot, key, _draw(view, slot, key)) for slot, key in pieces]


def run_html(view: RunView) -> str:
    """The static display."""
    allowed, width = budget.get(), view.flow.even_width()
    share = max(_ALL_PICTURES // (view.pictures or 1), _SMALL_PICTURE)
    allowed = replace(allowed, picture=min(allowed.picture, share))
    if allowed.limited and not view.calls.are_few:
        allowed = replace(allowed, repeat=SHORT, echo=False)
    slots, left = {}, _ALL_SLOTS
    with setting(budget, allowed):
        for slot, (room, noun) in _SLOTS.items():
            draw = partial(_draw, view, slot, width=width)
            slots[slot] = fit(_keys(view, slot, width), draw, min(room, left), noun)
            left -= len(slots[slot].encode())
    return str(macros("run").run(slots, long=len(view.entries) > 40 and allowed.limited))


def _keys(view: RunView, slot: str, width: int = COLUMNS) -> Sequence[int]:
    if slot == "flow":
        return view.flow.strips(width)
    return range(len(getattr(view, slot))) if slot in ("plans", "rounds", "entries") else [0]


def _draw(view: RunView, slot: str, key: int, width: int = COLUMNS) -> str:
    match slot:
        case "flow":
            html = macros("flow").strip(view.flow.strip(key, width))
        case "plans":
            html = macros("ledgers").plan(view.plans[key])
        case "rounds":
            html = macros("ledgers").round(view.rounds[key])
        case "entries":
            html = macros("transcript").entry(view.entries[key])
        case _:
            html = getattr(macros("run"), slot)(view)
    return encodable(html)
