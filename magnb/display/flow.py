"""The speaker flow: a lane for each participant, steps along it, and arrows between them.

Like a musical score, a long flow is broken into strips, one below another.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from magnb.display.cast import Lane

COLUMNS = 16
"""How many steps fit side by side in a narrow notebook."""
ROW = 38
"""A lane's height in pixels."""


@dataclass(eq=False)
class Step:
    lane: Lane
    column: int
    kind: str
    """"turn", "person", "plan", "choice", "stall", "replan", "done", "answer" or "broken"."""
    mark: str = ""
    caption: str = ""
    after: Sequence[Step] = ()
    """The steps whose arrows point here."""
    active: bool = False


@dataclass
class Strip:
    """Some columns of the flow. Across, places are percentages, so a strip fits any width."""

    steps: list[Step]
    lanes: list[Lane]
    start: int
    columns: int
    gutter: int
    """The pixels that the lanes' names have."""

    def x(self, step: Step) -> str:
        """An arrow from an earlier strip comes in from the edge."""
        return f"{max(0, 100 * (step.column - self.start + 0.5) / self.columns):.3g}%"

    def y(self, lane: Lane) -> int:
        return ROW * self.lanes.index(lane) + ROW // 2 + 8

    @property
    def height(self) -> int:
        return ROW * len(self.lanes) + 16

    def groups(self) -> list[list[Lane]]:
        """Each member that has others working inside it, with those others."""
        families = (list(lanes) for _, lanes in groupby(self.lanes, lambda lane: lane.place[0]))
        return [family for family in families if family[-1].depth]


@dataclass
class Flow:
    lanes: Mapping[tuple[int, ...], Lane]
    columns: list[list[Step]] = field(default_factory=list)
    members: list[Lane] = field(default_factory=list)
    """These have a lane even while they are silent, unless there are many."""

    def add(self, lane: Lane, kind: str, after: Iterable[Step], beside: Step | None = None) -> Step:
        """A step in a new column, or in that of a step which happens at the same time."""
        if beside is None:
            self.columns.append([])
        column = beside.column if beside else len(self.columns) - 1
        self.columns[column].append(step := Step(lane, column, kind, after=list(after)))
        return step

    def strips(self, width: int = COLUMNS) -> range:
        return range(-(-len(self.columns) // width))

    def even_width(self) -> int:
        """The width at which the last strip is about as full as the others."""
        return -(-len(self.columns) // len(self.strips())) if self.columns else COLUMNS

    def strip(self, index: int, width: int = COLUMNS) -> Strip:
        start = index * width
        steps = [step for column in self.columns[start : start + width] for step in column]
        lanes = {each.lane for step in steps for each in (step, *step.after)}
        outer = {lane.place[:n] for lane in lanes for n in range(1, len(lane.place))}
        lanes.update(self.lanes[place] for place in outer)
        lanes.update(self.members if len(self.members) <= 8 else ())
        widest = max(7 * len(lane.name) + 26 * bool(lane.depth) for lane in lanes)
        gutter = min(140, widest + 12)
        return Strip(steps, sorted(lanes), start, min(width, len(self.columns)), gutter)
