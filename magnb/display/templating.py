"""The templates, and what they may call.

Whatever is seen at first glance has inline styles, because an untrusted notebook strips the style
sheet. Text inherits its colour and tints are translucent, so one page suits every theme.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from magnb.core.ledgers import ProgressLedger
from magnb.core.text import shorten
from magnb.display import budget, cast, diagram, markup
from magnb.runs.usage import Usage

_STYLE = {
    "LINE": "1px solid #8884",
    "TINT": "#8881",
    "SOFT": "opacity:.72",
    "SMALL": "font-size:12px;opacity:.72",
    "EYEBROW": "font-size:11px;font-weight:600;letter-spacing:.07em;text-transform:uppercase",
    "ONE_LINE": "white-space:nowrap;overflow:hidden;text-overflow:ellipsis",
    "SLATE": cast.SLATE,
    "GREEN": "#1f7f45",
    "AMBER": "#b45309",
    "RED": "#c2372f",
}


def macros(name: str) -> Any:
    """The macros of `templates/<name>.html`, as functions that return HTML."""
    return _environment().get_template(f"{name}.html").module


def encodable(html: str) -> str:
    """Half of an emoji, as from a reply that was cut short, could not be saved."""
    return html.encode(errors="replace").decode()


def _source(name: str) -> str:
    """A template without its line breaks and indentation, which would be in every output."""
    text = (files("magnb.display") / "templates" / name).read_text(encoding="utf-8")
    return re.sub(r"\n\s*", "", text)


def _ledger_json(ledger: ProgressLedger) -> str:
    answers = ledger.model_dump().items()
    lines = (f'  "{key}": {json.dumps(answer, ensure_ascii=False)}' for key, answer in answers)
    return "{\n" + ",\n".join(lines) + "\n}"


def _money(usage: Usage) -> str:
    if (cost := usage.cost) is None:
        return ""
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${max(cost, 0.0001):.4f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    environment.globals |= {name: Markup(style) for name, style in _STYLE.items()}
    environment.globals |= {
        "budget": budget.budget.get,
        "fit": budget.fit,
        "count": budget.count,
        "cast": cast,
        "diagram": diagram.diagram,
    }
    environment.filters |= {
        "markdown": markup.markdown,
        "code": markup.code,
        "plain": markup.plain,
        "picture": markup.picture,
        "svg_uri": markup.svg_uri,
        "shorten": shorten,
        "ledger_json": _ledger_json,
        "money": _money,
        "json": lambda value: json.dumps(value, indent=2, ensure_ascii=False, default=str),
        "thousands": lambda number: "unknown" if number is None else f"{number:,}",
    }
    return environment
