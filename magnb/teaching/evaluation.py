"""What `evaluate` returns: a row for each run, and a score for each team."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt
from statistics import fmean, median
from typing import Any, Literal

from magnb.core.errors import unknown
from magnb.core.text import shorten
from magnb.runs.result import TaskResult

Verdict = Literal["passed", "failed", "error", "unchecked"]

_Z = 1.96  # 95% of a normal distribution lies within this many standard deviations.


@dataclass(frozen=True, repr=False)
class Row:
    """One run. Tasks and repeats count from 1."""

    team: str
    task: int
    repeat: int
    text: str
    """The task's text."""
    verdict: Verdict
    why: str
    """What the check, or the error, said."""
    result: TaskResult
    reused: bool = False

    @cached_property
    def tokens(self) -> int | None:
        return self.result.usage.total_tokens

    @cached_property
    def origins(self) -> set[str]:
        return {call.origin for call in self.result.usage.calls}

    @property
    def seconds(self) -> float | None:
        """None without a live model: the time of a script or a replay says nothing of a team."""
        return self.result.seconds if "live" in self.origins else None

    def _repr_html_(self) -> str | None:
        return self.result._repr_html_()

    def __repr__(self) -> str:
        why = f": {shorten(self.why)}" if self.why else ""
        return f"<Row: {self.team}, task {self.task}, repeat {self.repeat}, {self.verdict}{why}>"


@dataclass(frozen=True)
class Score:
    """How one team did. Runs that ended in an error count in `errors`, and in nothing else."""

    team: str
    passed: int
    failed: int
    errors: int
    success: float | None
    interval: tuple[float, float] | None
    turns: float | None
    tokens: float | None
    seconds: float | None
    """The median, as the first runs also wait for a model to load. The other two are means."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Score:
        count = Counter(row.verdict for row in rows)
        sound = [row for row in rows if row.verdict != "error"]
        judged = [row for row in sound if row.verdict != "unchecked"]
        return cls(
            team=rows[0].team,
            passed=count["passed"],
            failed=count["failed"],
            errors=count["error"],
            success=count["passed"] / len(judged) if judged else None,
            interval=_interval(judged) if judged else None,
            turns=_average(fmean, (row.result.turns for row in sound)),
            tokens=_average(fmean, (row.tokens for row in sound)),
            seconds=_average(median, (row.seconds for row in sound)),
        )


def _average(kind: Callable[[list[float]], float], values: Iterable[float | None]) -> float | None:
    """None if any value is unknown."""
    every = list(values)
    known = [value for value in every if value is not None]
    return kind(known) if known and len(known) == len(every) else None


def _interval(rows: Sequence[Row]) -> tuple[float, float]:
    """Wilson's 95% interval, on the number of independent runs that these are worth.

    Repeats of one task tend to end alike. Ten that always agree are worth one run, and not ten.
    """
    runs = Counter(row.task for row in rows)
    passes = Counter(row.task for row in rows if row.verdict == "passed")
    p, n = passes.total() / len(rows), float(len(rows))
    if len(runs) > 1:
        variance = sum((passes[task] - p * runs[task]) ** 2 for task in runs) / n**2
        worth = len(runs) if p in (0, 1) else p * (1 - p) / variance if variance else n
        n = min(n, max(len(runs), worth))
    middle = (p + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    reach = _Z * sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return max(0.0, middle - reach), min(1.0, middle + reach)


@dataclass(frozen=True, repr=False)
class Evaluation:
    rows: list[Row]
    """By team, then task, then repeat."""
    reset: list[str] = field(default_factory=list)
    """The teams that had been run before, and whose copies were made to forget that."""
    sharing: list[str] = field(default_factory=list)
    """The teams whose runs all used one code executor."""

    @cached_property
    def scores(self) -> dict[str, Score]:
        teams: dict[str, list[Row]] = {}
        for row in self.rows:
            teams.setdefault(row.team, []).append(row)
        return {team: Score.of(rows) for team, rows in teams.items()}

    def run(self, team: str, task: int, repeat: int = 1) -> TaskResult:
        """The result of one run. Tasks and repeats count from 1, as in the table."""
        if team not in self.scores:
            raise ValueError(unknown("team", str(team), self.scores))
        for row in self.rows:
            if (row.team, row.task, row.repeat) == (team, task, repeat):
                return row.result
        last = self.rows[-1]
        raise ValueError(f"There are tasks 1 to {last.task}, and repeats 1 to {last.repeat}.")

    def to_dataframe(self) -> Any:
        """A pandas table with a line for each run."""
        import pandas

        named = ("team", "task", "repeat", "text", "verdict", "why", "tokens", "seconds")
        return pandas.DataFrame(
            {name: getattr(row, name) for name in named}
            | {"turns": row.result.turns, "answer": row.result.answer}
            for row in self.rows
        )

    def _repr_html_(self) -> str:
        from magnb.teaching.report import as_html

        return as_html(self)

    def __repr__(self) -> str:
        from magnb.teaching.report import as_text

        return as_text(self)
