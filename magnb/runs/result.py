"""The result of a run."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import Field, SerializeAsAny

from magnb.core.events import (
    Checkpoint,
    Event,
    ModelCall,
    Outcome,
    Planned,
    ProgressJudged,
    RunEnded,
    Said,
    TurnEnded,
)
from magnb.core.ledgers import ProgressLedger, TaskLedger
from magnb.core.llm import LLMMessage
from magnb.core.messages import BaseChatMessage, BaseMessage
from magnb.core.stateful import to_json
from magnb.core.text import shorten
from magnb.core.value import Displayable, Value
from magnb.runs import checkpoints
from magnb.runs.edits import with_new_text
from magnb.runs.files import PathLike, write_text
from magnb.runs.run_file import read_run, write_run
from magnb.runs.usage import Usage

EventT = TypeVar("EventT", bound=Event)


class TaskResult(Displayable, Value):
    """`messages` and `stop_reason` are as in AutoGen. All the rest is read from `events`."""

    messages: Sequence[SerializeAsAny[BaseMessage]]
    stop_reason: str | None = None
    events: Sequence[SerializeAsAny[Event]] = Field(default=(), exclude=True)
    team: Any = Field(default=None, exclude=True)
    """The team or agent that ran. None in a run that was loaded from a file."""

    def own(self, kind: type[EventT]) -> list[EventT]:
        """The events of one kind, leaving out those of nested runs."""
        path = self.events[0].path if self.events else ()
        return [event for event in self.events if isinstance(event, kind) and event.path == path]

    @property
    def outcome(self) -> Outcome | None:
        return ended[-1].outcome if (ended := self.own(RunEnded)) else None

    @property
    def answer(self) -> str | None:
        """The text of the last chat message that a member, or the team in closing, sent."""
        for event in reversed(self.events):
            if (
                isinstance(event, Said)
                and event.role in ("turn", "answer")
                and isinstance(event.message, BaseChatMessage)
            ):
                return event.message.to_text()
        return None

    @property
    def speakers(self) -> list[str]:
        """Who took each turn, in order."""
        return [event.source for event in self.own(TurnEnded)]

    @property
    def turns(self) -> int:
        return len({event.turn for event in self.own(TurnEnded)})

    @property
    def task_ledgers(self) -> list[TaskLedger]:
        return [event.ledger for event in self.own(Planned)]

    @property
    def progress_ledgers(self) -> list[ProgressLedger]:
        return [event.ledger for event in self.own(ProgressJudged)]

    @property
    def usage(self) -> Usage:
        return Usage.of(self.events)

    @property
    def seconds(self) -> float:
        return self.events[-1].time - self.events[0].time if self.events else 0.0

    def request(self, call: ModelCall) -> list[LLMMessage]:
        """Exactly the messages that the model was sent in `call`, one of `usage.calls`."""
        messages: list[LLMMessage] = []
        for earlier in self.usage.calls:
            if (earlier.path, earlier.source) == (call.path, call.source):
                earlier.update(messages)
            if earlier is call:
                return messages
        raise ValueError("That model call is not part of this run.")

    def state_at(self, turn: int) -> dict[str, Any]:
        """The team's saved state as it stood after `turn`. Turn 0 is just after the task."""
        state: dict[str, Any] = {}
        taken = self.own(Checkpoint)
        for checkpoint in taken:
            try:
                checkpoints.apply(state, checkpoint.changes)
            except ValueError, LookupError, TypeError:
                raise ValueError(f"The checkpoint of turn {checkpoint.turn} is damaged.") from None
            if checkpoint.turn == turn:
                return dict(to_json(state))
        have = f"turns 0 to {taken[-1].turn}" if taken else "no checkpoints"
        raise ValueError(f"There is no turn {turn!r}: this run has {have}.")

    def message_at(self, turn: int) -> BaseChatMessage:
        """The chat message that `turn` ended with. For turn 0, the task."""
        message = None
        for event in self.events:
            if isinstance(event, Said) and isinstance(event.message, BaseChatMessage):
                message = event.message
            elif isinstance(event, Checkpoint) and event.turn == turn and message is not None:
                return message
        raise ValueError(f"Turn {turn!r} of this run has no message.")

    def fork(
        self,
        turn: int | None = None,
        *,
        team: Any = None,
        message: str | None = None,
        plan: str | None = None,
        next_speaker: str | None = None,
    ) -> Any:
        """An independent team as it stood after `turn` (by default, the last), ready to `run()`.

        Args:
            turn: The last turn that the new team remembers.
            team: A team of the same shape to copy. A run loaded from a file needs one.
            message: New text for the message that the turn ended with.
            plan: A new plan, for a Magentic-One team.
            next_speaker: Who speaks first, whatever the team would have chosen.
        """
        if (team := team or self.team) is None:
            raise ValueError(
                "A run file holds no models or tools. Build a team with the same members, "
                "and pass it: fork(turn, team=team)."
            )
        if turn is None:
            turn = max((checkpoint.turn for checkpoint in self.own(Checkpoint)), default=0)
        state = self.state_at(turn)
        if message is not None:
            state = with_new_text(state, self.message_at(turn), message)
        twin = team.copy(state)
        if plan is not None:
            if not hasattr(twin, "set_plan"):
                raise ValueError("Only a Magentic-One team has a plan to change.")
            twin.set_plan(plan)
        if next_speaker is not None:
            twin.steering.choose(next_speaker)
        return twin

    def save(self, path: PathLike) -> None:
        """Write a run file, which `load_run` opens with no model and no team."""
        write_run(path, self.messages, self.stop_reason, self.events)

    def explore(self, *, team: Any = None) -> Any:
        """A widget with a slider over the turns. Forking a loaded run needs its `team`."""
        return self._view("explore")(self, team=team)

    def to_html(self, path: PathLike | None = None) -> str | None:
        """One self-contained page: written to `path`, or else returned."""
        return self._export("to_html", path)

    def to_markdown(self, path: PathLike | None = None) -> str | None:
        return self._export("to_markdown", path)

    def to_mermaid(self, path: PathLike | None = None) -> str | None:
        return self._export("to_mermaid", path)

    def to_dataframe(self) -> Any:
        return self._view("to_dataframe")(self)

    def _export(self, form: str, path: PathLike | None) -> str | None:
        text: str = self._view(form)(self)
        if path is None:
            return text
        write_text(path, text)
        return None

    def __getstate__(self) -> dict[Any, Any]:
        # A result travels to another process as it does to a file: without its team.
        state = super().__getstate__()
        return {**state, "__dict__": {**state["__dict__"], "team": None}}

    def __repr__(self) -> str:
        turns = f"{self.turns} turn{'' if self.turns == 1 else 's'}"
        head = f"<TaskResult: {self.outcome}, {turns}"
        return f"{head}: {shorten(self.answer)}>" if self.answer else f"{head}>"

    def __str__(self) -> str:
        lines = [f"{message.source}: {message.to_text()}" for message in self.messages]
        return "\n".join([*lines, f"Stopped: {self.stop_reason}"] if self.stop_reason else lines)


def load_run(path: PathLike) -> TaskResult:
    """Open a file written by `result.save`. Loading runs nothing."""
    return TaskResult(**read_run(path))
