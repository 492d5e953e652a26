"""The view model: reads a run's events one at a time, and sorts them into what is drawn.

It is right after any prefix of a log, so the static display, the live view and rewinding all use
it. `changed` says which pieces need drawing again.
"""

from collections.abc import Iterable

from magnb.core import events as e
from magnb.core import messages as m
from magnb.core.media import Image
from magnb.core.profile import Profile
from magnb.display.bare import events_of
from magnb.display.calls import Calls
from magnb.display.cast import Cast, Lane, models_of, provenance
from magnb.display.flow import COLUMNS, Flow, Step
from magnb.display.parts import Activity, Entry, Plan, Round, ToolUse
from magnb.display.stage import OpenTurn, Stage
from magnb.runs.result import TaskResult
from magnb.runs.usage import Usage

_STREAMED = 1200
"""How many of the latest characters of a reply are shown while it streams in."""


class RunView:
    def __init__(self, events: Iterable[e.Event] = ()) -> None:
        self.root = Stage(Profile(name="", kind="Conversation"))
        self.started: e.RunStarted | None = None
        self.ended: e.RunEnded | None = None
        self.task: list[m.BaseMessage] = []
        self.answer: e.Said | None = None
        self.before_answer: e.Said | None = None
        self.turns = 0
        self.seconds = 0.0
        self.pictures = 0
        self._cast = Cast(self.profile)
        self.flow = Flow(self._cast.lanes)
        self.plans: list[Plan] = []
        self.rounds: list[Round] = []
        self.entries: list[Entry] = []
        self.calls = Calls()
        self.activities: dict[int, Activity] = {}
        self.status: e.Status | None = None
        self.question: e.Asked | None = None
        self.paused = False
        self.changed: dict[tuple[str, int], None] = {}
        """Slots and keys, in the order in which they changed."""
        self._stages: dict[tuple[str, ...], Stage] = {}
        self._models: dict[tuple[str, str], None] = {}
        for event in events:
            self.add(event)

    @classmethod
    def of(cls, result: TaskResult) -> RunView:
        return cls(events_of(result))

    @property
    def profile(self) -> Profile:
        return self.root.profile

    @property
    def usage(self) -> Usage:
        return Usage(tuple(self.calls.events))

    @property
    def origins(self) -> list[str]:
        """Where the replies came from or, before the first, where they will come from."""
        models = self._models or models_of(self.profile)
        return sorted({provenance(origin, model) for origin, model in models})

    @property
    def is_timed(self) -> bool:
        """Times are shown only for live models, so that a replayed run always looks the same."""
        return any(origin == "live" for origin, _ in self._models)

    @property
    def answer_title(self) -> str:
        """Only a single agent or an orchestrator gives an answer. Other teams just stop."""
        said = self.answer
        if (
            said
            and self.started
            and self.profile.manager
            and (said.role, said.path) != ("answer", self.started.path)
        ):
            return f"Last message · {said.source}"
        if self.ended and self.ended.outcome == "complete":
            return "Answer"
        return "Answer so far" if self.started else "Last message"

    @property
    def answer_is_output(self) -> bool:
        return self.answer is not None and self.root.is_terminal(self.answer.source)

    @property
    def judged(self) -> e.Said | None:
        """When a run stops at a word such as APPROVE, the message that the word was about."""
        last, before = self.answer, self.before_answer
        if last and before and self.ended and self.ended.outcome == "stopped":
            return before if len(last.message.to_text()) <= 40 else None
        return None

    @property
    def speaking(self) -> list[Lane]:
        return [turn.entry.lane for stage in self._stages.values() for turn in stage.turns.values()]

    def add(self, event: e.Event) -> None:
        stage = self._stages.get(event.path, self.root)
        match event:
            case e.RunStarted():
                self._start_run(event)
            case e.RunEnded():
                self._end_run(stage, event)
            case e.SpeakerChosen():
                self._choose(stage, event)
            case e.TurnStarted():
                self._start_turn(stage, event)
            case e.TurnEnded() if event.source in stage.turns:
                self._end_turn(stage, event.source)
                self.turns = event.turn if stage is self.root else self.turns
            case e.Said():
                self._hear(stage, event)
            case e.Planned():
                self._plan(stage, event)
            case e.ProgressJudged():
                self._judge(stage, event)
            case e.ReplanStarted() if stage.round:
                stage.round.replan = event
                self._touch("rounds", stage.round.index)
            case e.ModelCall():
                self._log_call(stage, event)
            case e.Notice() | e.Asked() | e.Answered() | e.Shown():
                self._note(stage, event)
            case e.ModelCallStarted():
                lane = self._lane(stage, event.source)
                self.activities[event.call] = Activity(lane, event.purpose)
            case e.Delta() if activity := self.activities.get(event.call):
                activity.text = (activity.text + event.text)[-_STREAMED:]
            case e.Status():
                self.status = event if event.text else None
            case e.Held():
                self.paused = event.paused
                self._touch("header")
        self._touch("now")
        if not event.transient:
            self.seconds = event.time - (self.started or event).time
            self._touch("header")

    # Runs and turns.

    def _start_run(self, event: e.RunStarted) -> None:
        stage = Stage(event.profile, nested=self.started is not None)
        if self.started is None:
            self.started, self.root, self._cast = event, stage, Cast(event.profile)
            self.flow = Flow(self._cast.lanes)
            self._touch("routes")
        else:
            # The path grows by the speaker's name, and then by the runner's if that is another.
            cut = -1 if event.path[:-1] in self._stages else -2
            outer = self._stages.get(event.path[:cut], self.root)
            stage.outer = outer.turn_of(event.path[cut:][0] if event.path else "")
            stage.tail = [stage.outer.step] if stage.outer else list(outer.tail)
        self._stages[event.path] = stage
        lanes = [self._lane(stage, member.name) for member in event.profile.members]
        if stage is self.root and event.profile.manager:
            self.flow.members = lanes

    def _end_run(self, stage: Stage, event: e.RunEnded) -> None:
        for name in list(stage.turns):
            turn = self._end_turn(stage, name)
            turn.entry.interrupted = True
            turn.step.kind = "broken"
            turn.step.caption = "failed" if event.outcome == "error" else "cancelled"
        if stage.calls:  # They led to nothing, which is often what the reader wants to know about.
            self._entry(self._manager(stage)).calls = stage.take_calls()
        if stage is self.root:
            self.ended, self.status, self.question, self.paused = event, None, None, False
            self.activities.clear()
            self._touch("answer")
        else:
            del self._stages[event.path]
            if turn_outside := stage.outer:
                others = [step for step in turn_outside.ends if step is not turn_outside.step]
                turn_outside.ends = others + stage.tail

    def _choose(self, stage: Stage, event: e.SpeakerChosen) -> None:
        stage.choice = event
        led = stage.profile.kind == "selector" or event.instruction or stage.calls
        if led and stage.profile.kind != "magentic-one":
            caption = f"{len(event.replies)} tries" if len(event.replies) > 1 else ""
            if event.fallback:
                self._step(stage, self._manager(stage), "stall", "!", "fallback")
            else:
                self._step(stage, self._manager(stage), "choice", "", caption)

    def _start_turn(self, stage: Stage, event: e.TurnStarted) -> None:
        beside = next((turn.step for turn in stage.turns.values()), None)
        if beside is None:
            stage.before, stage.tail = stage.tail, []
        lane = self._lane(stage, event.source)
        step = self.flow.add(lane, "turn", stage.causes(lane), beside)
        step.mark = f"{stage.outer.step.mark}.{event.turn}" if stage.outer else str(event.turn)
        step.active = True
        self._redraw(step)
        number = stage.outer.entry.turn if stage.outer else event.turn
        entry = self._entry(lane, f"turn {step.mark}", number)
        if stage.choice and len(stage.choice.speakers) > 1:
            entry.label += f", one of {len(stage.choice.speakers)} at once"
        entry.choice, entry.choice_calls = stage.choice, stage.take_calls()
        entry.is_terminal = stage.is_terminal(event.source)
        stage.turns[event.source] = OpenTurn(entry, step, [step])
        if stage is self.root and stage.profile.kind == "graph":
            self._touch("routes")

    def _end_turn(self, stage: Stage, name: str) -> OpenTurn:
        turn = stage.finish(name)
        turn.entry.parts += turn.early
        turn.step.active = False
        self._redraw(turn.step)
        self._touch("entries", turn.entry.index)
        return turn

    def _go_on(self, turn: OpenTurn) -> Entry:
        """The entry to write in. After a nested run, the turn goes on below that run's entries."""
        if turn.ends != [turn.step]:
            earlier, lane = turn.step, turn.entry.lane
            turn.step = self.flow.add(lane, "turn", turn.ends)
            turn.step.mark, turn.step.active, earlier.active = earlier.mark, True, False
            turn.ends = [turn.step]
            turn.entry = self._entry(lane, f"turn {earlier.mark}, continued", turn.entry.turn)
            self._redraw(earlier, turn.step)
        self._touch("entries", turn.entry.index)
        return turn.entry

    # What is said and done.

    def _hear(self, stage: Stage, event: e.Said) -> None:
        message, role = event.message, event.role
        if isinstance(message, m.MultiModalMessage):
            self.pictures += sum(isinstance(part, Image) for part in message.content)
        if isinstance(message, m.BaseChatMessage) and role in ("turn", "answer"):
            self.before_answer, self.answer = self.answer, event
        if _is_told_elsewhere(stage, event):
            return
        if role == "task":
            if not self.task:
                self._step(stage, self._cast.person("user"), "person", "", "task")
            self.task.append(message)
        elif role == "turn" and (turn := stage.turn_of(event.source)):
            self._hear_member(stage, turn, message)
            self._redraw(turn.step)
        elif role == "person":
            self._entry(lane := self._cast.person(event.source)).parts.append(message)
            self._step(stage, lane, "person", "", "message")
        else:
            entry = self._entry(self._manager(stage), "final answer" if role == "answer" else "")
            entry.parts.append(message)
            entry.calls = stage.take_calls()
            if role == "answer":
                self._step(stage, entry.lane, "answer", "★", "answer")

    def _hear_member(self, stage: Stage, turn: OpenTurn, message: m.BaseMessage) -> None:
        if isinstance(message, m.ToolCallRequestEvent):
            entry = self._go_on(turn)
            for call in message.content:
                early = [shown for shown in turn.early if shown.call_id == call.id]
                turn.early = [shown for shown in turn.early if shown.call_id != call.id]
                entry.parts.append(use := ToolUse(call, shown=early))
                turn.uses[call.id] = (use, entry)
            turn.step.caption = turn.step.caption or "".join(c.name for c in message.content[:1])
        elif isinstance(message, m.ToolCallExecutionEvent) and turn.uses:
            for result in message.content:
                if result.call_id in turn.uses:
                    use, entry = turn.uses.pop(result.call_id)
                    use.result = result
                    self._touch("entries", entry.index)
                    if result.is_error:
                        turn.step.caption = f"✗ {result.name}"
        else:
            (entry := self._go_on(turn)).parts.append(message)
            if entry.calls and entry.calls[-1].reply == message.to_text():
                entry.calls[-1].reply_is = "the message above"
            if isinstance(message, m.CodeExecutionEvent):
                turn.step.caption = "✗ code" if message.result.exit_code else "ran code"
            elif isinstance(message, m.HandoffMessage):
                turn.step.caption = "handoff"
                stage.taken[message.source, message.target] += 1
                self._touch("routes")

    def _note(self, stage: Stage, event: e.Notice | e.Asked | e.Answered | e.Shown) -> None:
        turn = stage.turn_of(event.source)
        if isinstance(event, (e.Asked, e.Answered)):
            self.question = event if isinstance(event, e.Asked) else None
        if isinstance(event, e.Shown):
            self.pictures += event.image is not None
            if turn and event.call_id in turn.uses:
                use, entry = turn.uses[event.call_id]
                use.shown.append(event)
                return self._touch("entries", entry.index)
            if turn and event.call_id:
                return turn.early.append(event)
        if turn:
            return self._go_on(turn).parts.append(event)
        lane = self._lane(stage, event.source or stage.profile.name)
        if not self.entries or self.entries[-1].lane != lane or self.entries[-1].label:
            self._entry(lane)
        self.entries[-1].parts.append(event)
        return self._touch("entries", self.entries[-1].index)

    def _log_call(self, stage: Stage, event: e.ModelCall) -> None:
        lane = self._lane(stage, event.source)
        call = self.calls.add(event, lane.name)
        turn = stage.turn_of(event.source)
        (self._go_on(turn).calls if turn else stage.calls).append(call)
        self._models[event.origin, event.model] = None
        self.activities = {n: each for n, each in self.activities.items() if each.lane != lane}
        self._touch("usage")

    # Magentic-One's ledgers.

    def _plan(self, stage: Stage, event: e.Planned) -> None:
        version = stage.plan.version + 1 if stage.plan else 1
        stage.plan = Plan(event, stage.team, stage.take_calls(), stage.plan, version)
        self._touch("plans", len(self.plans))
        self.plans.append(stage.plan)
        if event.cause == "replan":
            self._step(stage, self._manager(stage), "replan", "↻", "replan")
        else:
            self._step(stage, self._manager(stage), "plan", "≡", "plan")

    def _judge(self, stage: Stage, event: e.ProgressJudged) -> None:
        colour = self._cast.palette.get(event.ledger.next_speaker.answer)
        stage.round = Round(len(self.rounds), event, stage.team, stage.take_calls(), colour)
        self.rounds.append(stage.round)
        self._touch("rounds", stage.round.index)
        if event.ledger.is_request_satisfied.answer:
            self._step(stage, self._manager(stage), "done", "✓", "done")
        elif event.ledger.stalled:
            self._step(stage, self._manager(stage), "stall", "!", "stall")
        else:
            self._step(stage, self._manager(stage), "choice", "", "")

    # Lanes, steps and entries.

    def _lane(self, stage: Stage, name: str) -> Lane:
        return self._cast.lane(stage.profile, stage.place, name)

    def _manager(self, stage: Stage) -> Lane:
        return self._cast.manager(stage.profile, stage.place)

    def _step(self, stage: Stage, lane: Lane, kind: str, mark: str, caption: str) -> None:
        step = self.flow.add(lane, kind, stage.tail)
        step.mark, step.caption, stage.tail = mark, caption, [step]
        self._redraw(step)

    def _entry(self, lane: Lane, label: str = "", turn: int = 0) -> Entry:
        self.entries.append(entry := Entry(len(self.entries), lane, label, turn))
        self._touch("entries", entry.index)
        return entry

    def _redraw(self, *steps: Step) -> None:
        for step in steps:
            self._touch("flow", step.column // COLUMNS)

    def _touch(self, slot: str, key: int = 0) -> None:
        self.changed[slot, key] = None


def _is_told_elsewhere(stage: Stage, event: e.Said) -> bool:
    """Whether a message only repeats what a choice, a ledger or a question already shows."""
    message = event.message
    if event.role == "instruction":
        return stage.choice is not None and stage.choice.instruction == message.to_text()
    if event.role == "task":  # That of a nested run is in the tool call that started it.
        return stage.nested
    if event.role == "ledger":
        return stage.plan is not None
    return isinstance(message, (m.SelectSpeakerEvent, m.SelectorEvent, m.UserInputRequestedEvent))
