"""What the view keeps in mind about a run in progress. Each nested run has a stage of its own."""

from collections import Counter
from dataclasses import dataclass, field

from magnb.core.events import Shown, SpeakerChosen
from magnb.core.profile import Profile
from magnb.display.calls import Call
from magnb.display.cast import Lane
from magnb.display.flow import Step
from magnb.display.parts import Entry, Plan, Round, ToolUse


@dataclass(eq=False)
class OpenTurn:
    entry: Entry
    step: Step
    ends: list[Step]
    """Where its arrows leave from: its own step, or the last steps of the runs inside it."""
    uses: dict[str, tuple[ToolUse, Entry]] = field(default_factory=dict)
    """The tool calls that await a result, by id."""
    early: list[Shown] = field(default_factory=list)
    """A quick tool's pictures can be logged before its call is."""


@dataclass(eq=False)
class Stage:
    profile: Profile
    nested: bool = False
    outer: OpenTurn | None = None
    """The turn that this run is nested in."""
    turns: dict[str, OpenTurn] = field(default_factory=dict)
    choice: SpeakerChosen | None = None
    calls: list[Call] = field(default_factory=list)
    """The manager's calls, until the ledger or choice that they led to is known."""
    plan: Plan | None = None
    round: Round | None = None
    tail: list[Step] = field(default_factory=list)
    """The latest steps, from which the next arrows start."""
    before: list[Step] = field(default_factory=list)
    """The steps before the turns now open."""
    waiting: dict[str, list[Step]] = field(default_factory=dict)
    """In a graph, the steps whose edges into each node have fired."""
    taken: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each route has been followed."""

    @property
    def team(self) -> str:
        return self.profile.name if self.nested else ""

    @property
    def place(self) -> tuple[int, ...]:
        return self.outer.entry.lane.place if self.outer else ()

    def turn_of(self, source: str) -> OpenTurn | None:
        """The turn that `source` acts in. A wrapped agent or a tool goes by another name."""
        return self.turns.get(source) or next(iter(self.turns.values()), None)

    def is_terminal(self, name: str) -> bool:
        """Whether `name` only runs code, with no model to word the output."""
        members = self.profile.members if self.profile.manager else [self.profile]
        return any((m.name, m.kind, m.model) == (name, "CodeExecutorAgent", None) for m in members)

    def take_calls(self) -> list[Call]:
        calls, self.calls = self.calls, []
        return calls

    def causes(self, lane: Lane) -> list[Step]:
        """The steps that passed the conversation to `lane`. In a graph, only along its edges."""
        if self.profile.kind != "graph":
            return self.before
        sources = {route.source for route in self.profile.routes if route.target == lane.name}
        latest = [step for step in self.before if step.lane.name in sources]
        fired = list(dict.fromkeys([*self.waiting.pop(lane.name, ()), *latest]))
        self.taken.update((step.lane.name, lane.name) for step in fired)
        return fired or self.before

    def finish(self, name: str) -> OpenTurn:
        turn = self.turns.pop(name)
        self.tail += turn.ends
        for route in self.profile.routes if self.profile.kind == "graph" else ():
            if route.source == name and not route.label:  # An edge with no condition always fires.
                self.waiting.setdefault(route.target, []).extend(turn.ends)
        return turn
