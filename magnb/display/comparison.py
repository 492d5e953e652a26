"""Two runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from magnb.core.events import Checkpoint
from magnb.core.messages import BaseChatMessage
from magnb.core.value import Displayable
from magnb.display.parts import Entry, ToolUse
from magnb.display.view import RunView
from magnb.runs.result import TaskResult


@dataclass(frozen=True)
class Move:
    """What a member did in one turn, as far as it matters to a comparison."""

    speaker: str
    tools: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Row:
    """One turn of a run: several moves, if members spoke at once or a team took it."""

    moves: tuple[Move, ...]
    last_id: str = ""
    inherited: bool = False
    """Whether it was taken in the run that this one was forked from."""


class Comparison(Displayable):
    def __init__(self, a: TaskResult, b: TaskResult, names: Sequence[str]) -> None:
        self.names = list(names)
        self.views = [RunView.of(a), RunView.of(b)]
        rows_a, rows_b = map(_rows, self.views)
        before_a, before_b = _inherited(a, rows_b), _inherited(b, rows_a)
        self.rows = list(zip_longest(before_a + rows_a, before_b + rows_b))
        self.forked_after = [len(before_a), len(before_b)]
        for view, turns in zip(self.views, self.forked_after, strict=True):
            _count_on(view, turns)

    @property
    def parts_at(self) -> int | None:
        """The first turn in which the runs differ, or None if every turn is the same."""
        for turn, (left, right) in enumerate(self.rows, 1):
            if left is None or right is None or left.moves != right.moves:
                return turn
        return None

    def __repr__(self) -> str:
        verdict = f"part at turn {self.parts_at}" if self.parts_at else "take the same turns"
        return f"<Comparison: the runs {verdict}>"


def compare(a: TaskResult, b: TaskResult, names: Sequence[str] = ("A", "B")) -> Comparison:
    """Show two runs side by side. A fork is lined up with the run that it came from."""
    for run in (a, b):
        if not isinstance(run, TaskResult):
            raise TypeError(f"compare takes the results of two runs, not {run!r}.")
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names must be a pair, such as ('before', 'after'), not {names!r}.")
    return Comparison(a, b, names)


def _count_on(view: RunView, turns: int) -> None:
    """Number the steps of a fork's flow as its rows are: after the turns that it inherited."""
    for step in chain.from_iterable(view.flow.columns):
        if step.kind in ("turn", "broken"):
            outer, dot, inner = step.mark.partition(".")
            step.mark = f"{int(outer) + turns}{dot}{inner}"


def _rows(view: RunView) -> list[Row]:
    turns: dict[int, list[Entry]] = {}
    for entry in view.entries:
        if entry.turn and entry.parts:
            turns.setdefault(entry.turn, []).append(entry)
    rows = []
    for entries in turns.values():
        said = [p for entry in entries for p in entry.parts if isinstance(p, BaseChatMessage)]
        rows.append(Row(tuple(map(_move, entries)), said[-1].id if said else ""))
    return rows


def _move(entry: Entry) -> Move:
    tools = tuple(part.signature for part in entry.parts if isinstance(part, ToolUse))
    return Move(entry.lane.name, tools, entry.text)


def _inherited(fork: TaskResult, rows: list[Row]) -> list[Row]:
    """Those of another run's turns that `fork` remembered when it began."""
    if not fork.own(Checkpoint):
        return []
    states = fork.state_at(0)["agent_states"].values()
    thread = {m["id"]: m for state in states for m in state.get("message_thread", ())}
    last = max((turn for turn, row in enumerate(rows, 1) if row.last_id in thread), default=0)
    inherited = [replace(row, inherited=True) for row in rows[:last]]
    if last and isinstance(text := thread[rows[last - 1].last_id].get("content"), str):
        *others, final = inherited[-1].moves  # The fork may have edited this message.
        inherited[-1] = replace(inherited[-1], moves=(*others, replace(final, text=text)))
    return inherited
