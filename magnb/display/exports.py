"""A run as a web page, Markdown, a Mermaid diagram or a DataFrame. Text stays text in each."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from magnb.core import events as e
from magnb.core import messages as m
from magnb.core.text import shorten
from magnb.display.bare import events_of
from magnb.display.budget import Budget, budget, count
from magnb.display.cast import title_of
from magnb.display.escaping import fenced, for_markdown, for_mermaid, for_spreadsheet, inline
from magnb.display.parts import Round, ToolUse
from magnb.display.rendering import render
from magnb.display.templating import encodable, macros
from magnb.display.view import RunView
from magnb.runs.log import setting
from magnb.runs.result import TaskResult

if TYPE_CHECKING:
    import pandas


def to_html(thing: object) -> str:
    """One self-contained page, with nothing left out."""
    with setting(budget, Budget(limited=False)):
        if (card := render(thing)) is None:
            raise TypeError(f"A {type(thing).__name__} has no display to export.")
    messages = thing.messages if isinstance(thing, TaskResult) else ()
    title = shorten(messages[0].to_text()) if messages else type(thing).__name__
    return encodable(macros("values").page(title, Markup(card)))


def to_markdown(result: TaskResult) -> str:
    return encodable("\n\n".join(filter(None, _markdown_blocks(RunView.of(result)))) + "\n")


def to_mermaid(result: TaskResult) -> str:
    """The speaker flow as a sequence diagram."""
    steps = [step for column in RunView.of(result).flow.columns for step in column]
    ids = {lane: f"p{n}" for n, lane in enumerate(sorted({step.lane for step in steps}))}
    lines = [f"participant {id} as {for_mermaid(lane.name)}" for lane, id in ids.items()]
    for step in steps:
        turn = f"turn {step.mark}" if step.kind in ("turn", "broken") else ""
        label = for_mermaid(", ".join(filter(None, [turn, step.caption])))
        others = [cause for cause in step.after if cause.lane != step.lane]
        arrow = "->>" if turn else "-->>"
        lines += [f"{ids[c.lane]}{arrow}{ids[step.lane]}: {label or 'next'}" for c in others]
        if label and not others:
            lines.append(f"Note over {ids[step.lane]}: {label}")
    return encodable("\n    ".join(["sequenceDiagram", *lines]) + "\n")


def to_dataframe(result: TaskResult) -> pandas.DataFrame:
    """A row for each message."""
    try:
        import pandas
    except ImportError:
        raise ImportError("to_dataframe needs pandas: pip install pandas") from None
    rows, turn, events = [], 0, events_of(result)
    for event in events:
        path = event.path[len(events[0].path) :]
        if isinstance(event, e.TurnStarted) and not path:
            turn = event.turn
        elif isinstance(event, e.Said):
            message, usage = event.message, event.message.models_usage
            texts = ["/".join(path), message.source, event.role, message.type, _text(message)]
            tokens = [usage.prompt_tokens, usage.completion_tokens] if usage else [None, None]
            # An instruction is said just before the turn that it is for.
            number = turn + (event.role == "instruction" and not path)
            rows.append([number, *map(for_spreadsheet, texts), *tokens])
    numbers = ["prompt_tokens", "completion_tokens"]
    columns = ["turn", "inside", "source", "role", "type", "text", *numbers]
    return pandas.DataFrame(rows, columns=columns).astype(dict.fromkeys(numbers, "Int64"))


def _text(message: m.BaseMessage) -> str:
    match message:
        case m.ToolCallRequestEvent():
            return "\n".join(ToolUse(call).signature for call in message.content)
        case m.ToolCallExecutionEvent():
            return "\n".join(result.content for result in message.content)
    return message.to_text()


def _markdown_blocks(view: RunView) -> Iterator[str]:
    yield f"# {inline(title_of(view.profile))}"
    yield from (for_markdown(message.to_text()) for message in view.task)
    tokens = view.usage.total_tokens if view.calls.events else None
    facts = [*view.origins, count(view.turns, "turn"), count(tokens, "token") if tokens else ""]
    yield inline(" · ".join(filter(None, facts)))
    if view.ended:
        yield f"**Outcome: {view.ended.outcome}.** {inline(view.ended.reason or '')}".strip()
    if view.answer:
        yield f"## {inline(view.answer_title)}"
        yield _part(view.answer.message, view.answer_is_output)
    for plan in view.plans:
        team = f" of {inline(plan.team)}" if plan.team else ""
        yield f"## Task ledger{team}, version {plan.version}"
        yield from ("**Facts**", for_markdown(plan.event.ledger.facts))
        yield from ("**Plan**", for_markdown(plan.event.ledger.plan))
    if view.rounds:
        yield "## Progress ledger"
        head = [
            "| Round | Done | Progress | Loop | Stalls | Next | Instruction |",
            "|---" * 7 + "|",
        ]
        yield "\n".join([*head, *map(_round, view.rounds)])
        yield from dict.fromkeys(round.authorship for round in view.rounds if round.authorship)
    yield "## Transcript"
    for entry in view.entries:
        yield f"### {inline(', '.join(filter(None, [entry.lane.name, entry.label])))}"
        if entry.choice and entry.choice.instruction:
            yield f"> Told: {inline(entry.choice.instruction)}"
        yield from (_part(part, entry.is_terminal) for part in entry.visible_parts)


def _round(round: Round) -> str:
    event, ledger = round.event, round.event.ledger
    answers = (ledger.is_request_satisfied, ledger.is_progress_being_made, ledger.is_in_loop)
    cells = [f"{round.team} {event.round}", *("yes" if each.answer else "no" for each in answers)]
    cells += [f"{event.stalls}/{event.max_stalls}{', replan' if round.replan else ''}"]
    cells += [ledger.next_speaker.answer, ledger.instruction_or_question.answer]
    return f"| {' | '.join(map(inline, cells))} |"


def _part(part: Any, is_output: bool) -> str:
    match part:
        case ToolUse():
            return fenced(f"{part.signature}\n→ {part.result.content if part.result else ''}")
        case m.ToolCallSummaryMessage() | m.CodeExecutionEvent():
            return fenced(part.to_text())
        case m.TextMessage() if is_output:
            return fenced(part.content)
        case m.HandoffMessage():
            return f"**→ {inline(part.target)}** {inline(part.content)}"
        case m.ThoughtEvent():
            return f"> Thought: {inline(part.content)}"
        case m.BaseMessage():
            return for_markdown(_text(part))
        case e.Notice():
            return f"> Notice: {inline(part.text)}"
        case e.Asked():
            return f"> Asks: {inline(part.question.prompt)}"
        case e.Answered():
            return f"> User ({part.answer.action}): {inline(part.answer.text)}"
    return "*A picture or table, which the HTML export shows.*"
