"""The HTML for each kind of object that a notebook can show."""

from dataclasses import replace

from magnb.core.ledgers import ProgressLedger, TaskLedger
from magnb.core.messages import BaseMessage
from magnb.core.profile import Profile
from magnb.core.state import BaseState
from magnb.core.stateful import SavedState
from magnb.display.budget import budget
from magnb.display.comparison import Comparison
from magnb.display.fragments import run_html
from magnb.display.memories import tree
from magnb.display.templating import encodable, macros
from magnb.display.view import RunView
from magnb.runs.log import setting
from magnb.runs.participant import Participant
from magnb.runs.result import TaskResult
from magnb.runs.usage import Usage


def render(thing: object) -> str | None:
    """HTML that needs no script and no network, or None if `thing` has no display."""
    if isinstance(thing, TaskResult):
        return run_html(RunView.of(thing))
    remedy = "magnb.display.to_html(it) shows everything."
    with setting(budget, replace(budget.get(), remedy=remedy)):
        html = _render_value(thing.describe() if isinstance(thing, Participant) else thing)
    return html and encodable(html)


def _render_value(value: object) -> str | None:
    match value:
        case Profile():
            return str(macros("values").participant(value))
        case BaseMessage():
            return str(macros("values").message(value))
        case TaskLedger():
            return str(macros("values").task_ledger(value))
        case ProgressLedger():
            return str(macros("values").progress_ledger(value))
        case Usage():
            return str(macros("values").usage(value))
        case Comparison():
            return str(macros("comparison").comparison(value))
        case BaseState():
            return str(macros("state").state(tree(value.model_dump(mode="json", fallback=repr))))
        case SavedState() | {"type": str(), "version": str()}:
            return str(macros("state").state(tree(value)))
    return None
