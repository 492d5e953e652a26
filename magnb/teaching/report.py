"""An evaluation as text and as HTML."""

import re
from collections import Counter

from markupsafe import Markup

from magnb.core.text import shorten
from magnb.display.templating import encodable, macros
from magnb.teaching.evaluation import Evaluation, Row, Score

HEADINGS = ("Team", "Success", "95% interval", "Passed", "Errors", "Turns", "Tokens", "Seconds")
MOST_TEAMS, MOST_TASKS, MOST_ROWS = 20, 50, 200
ROOM_FOR_RUNS = 200_000
"""Bytes for whole runs. With the limits above, it keeps an output under 1 MB."""

_UNKNOWN = "–"
_URGENCY = ("error", "failed", "unchecked", "passed")
_STYLE_SHEET = re.compile("<style>.*?</style>", re.DOTALL)


def cells(score: Score) -> tuple[str, ...]:
    return (
        shorten(score.team, 40),
        _number(score.success, ".0%"),
        "{:.0%} to {:.0%}".format(*score.interval) if score.interval else _UNKNOWN,
        f"{score.passed:,} of {score.passed + score.failed:,}" if score.interval else _UNKNOWN,
        f"{score.errors:,}",
        _number(score.turns, ",.1f"),
        _number(score.tokens, ",.0f"),
        _number(score.seconds, ",.1f"),
    )


def _number(value: float | None, form: str) -> str:
    return _UNKNOWN if value is None else format(value, form)


def notes(evaluation: Evaluation) -> list[str]:
    """What a reader must know before trusting the figures."""
    rows, told = evaluation.rows, []
    if errors := Counter(shorten(row.why, 200) for row in rows if row.verdict == "error"):
        told.append(
            f"{errors.total():,} of {len(rows):,} runs ended in an error. They count neither as "
            "right nor as wrong, and calling evaluate again tries them again. "
            f"The commonest: {errors.most_common(1)[0][0]}"
        )
    # Of free runs this is not worth saying, and their output is then the same every time.
    if reused := sum(row.reused and "live" in row.origins for row in rows):
        told.append(
            f"Reused from earlier: {reused:,} of {len(rows):,} runs. reuse=False runs anew."
        )
    if evaluation.reset:
        told.append(
            f"{shorten(', '.join(evaluation.reset), 200)} had been run before, so the copies were "
            "reset. keep_history=True starts them from that conversation."
        )
    if evaluation.sharing:
        told.append(
            f"The runs of {shorten(', '.join(evaluation.sharing), 200)} shared a code executor, "
            "so later ones could see the variables and files of earlier ones."
        )
    return told


def as_text(evaluation: Evaluation) -> str:
    table = [HEADINGS, *map(cells, evaluation.scores.values())]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:], strict=False)])
        for name, *figures in table
    ]
    return "\n".join([*lines, *notes(evaluation)])


def as_html(evaluation: Evaluation) -> str:
    rows, scores = evaluation.rows, list(evaluation.scores.values())
    listed = sorted(rows, key=lambda row: _URGENCY.index(row.verdict))[:MOST_ROWS]
    views, shown = _views(listed), set(map(id, listed))
    tasks: dict[int, dict[str, list[Row]]] = {}
    for row in rows:
        tasks.setdefault(row.task, {}).setdefault(row.team, []).append(row)
    html = macros("evaluation").evaluation(
        rows=rows,
        scores=[(score, cells(score)) for score in scores[:MOST_TEAMS]],
        origins=sorted({origin for row in rows for origin in row.origins}),
        notes=notes(evaluation),
        tasks=list(tasks.values())[:MOST_TASKS],
        listed=[(row, views.get(id(row))) for row in rows if id(row) in shown],
        teams=len(scores),
    )
    return encodable(str(html))


def _views(rows: list[Row]) -> dict[int, Markup]:
    """The whole display of the first few runs. The others open on their last messages."""
    views, room = {}, ROOM_FOR_RUNS
    for row in rows:
        html = _STYLE_SHEET.sub("", row.result._repr_html_() or "", count=1)  # The page has one.
        if (room := room - len(html.encode())) < 0:
            break
        views[id(row)] = Markup(html)
    return views
