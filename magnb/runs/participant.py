"""What agents and teams have in common. Either can run a task, or take a turn in a team."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping, Sequence
from contextlib import aclosing, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from magnb.core.errors import OneLineError, explain
from magnb.core.events import Outcome, RunEnded, RunStarted, Said
from magnb.core.messages import BaseChatMessage, BaseMessage, TextMessage, load_message
from magnb.core.profile import Profile
from magnb.core.stateful import Stateful, to_json
from magnb.core.value import Displayable
from magnb.runs.blocking import blocking, promptly
from magnb.runs.cancellation import CancellationToken, linked
from magnb.runs.files import PathLike, check_depth, read_json, write_json
from magnb.runs.log import Run
from magnb.runs.result import TaskResult

Task = str | BaseChatMessage | Sequence[BaseChatMessage] | None
Say = Callable[[BaseMessage], None]
ParticipantT = TypeVar("ParticipantT", bound="Participant")

MAX_NESTING = 16


@dataclass(frozen=True)
class Finish:
    """The end of a run, and why."""

    reason: str | None
    outcome: Outcome = "complete"


@dataclass
class Turn:
    """What a member has contributed in one turn so far. It outlives an interruption."""

    said: list[BaseMessage] = field(default_factory=list)
    done: bool = False
    read: int = 0
    """How many messages it was given."""

    def save(self) -> dict[str, Any] | None:
        return dict(vars(self)) if self.said or self.done else None

    @classmethod
    def load(cls, saved: Mapping[str, Any] | None) -> Turn:
        if saved is None:
            return cls()
        said = [load_message(message) for message in saved["said"]]
        return cls(said, bool(saved["done"]), int(saved["read"]))


class Participant(Displayable, Stateful, ABC):
    last_result: TaskResult | None = None
    """The latest run, even if it was cancelled or failed."""
    _run: Run | None = None

    def __init__(self, name: str, description: str) -> None:
        self._name = name
        self._description = description

    @property
    def name(self) -> str:
        return self._name

    @property
    def description(self) -> str:
        return self._description

    def describe(self) -> Profile:
        """The participant's shape, for displays."""
        return Profile(name=self.name, kind=type(self).__name__, description=self.description)

    @abstractmethod
    async def take_turn(
        self, messages: Sequence[BaseChatMessage], turn: Turn, say: Say, token: CancellationToken
    ) -> None:
        """Answer `messages`: `say` everything as it happens, and put what counts in `turn`.

        After an interruption, this is called again with the same `turn` and messages.
        """

    @abstractmethod
    def shared(self, turn: Turn) -> list[BaseChatMessage]:
        """The part of a finished turn that teammates hear."""

    @abstractmethod
    async def reset(self) -> None:
        """Forget the conversation."""

    @abstractmethod
    async def on_team_paused(self, paused: bool) -> None:
        """The team that this is a member of has been paused, or is going on."""

    @abstractmethod
    async def _work(self, run: Run, task: list[BaseChatMessage]) -> Finish:
        """Do one whole run."""

    def _earlier_messages(self) -> int:
        return 0

    async def run_stream(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
    ) -> AsyncGenerator[BaseMessage | TaskResult]:
        """Yield each message as it is said, and then the result. With no task, carry on."""
        messages = _as_messages(task)
        await self._claim()
        run = self._run = Run(self)
        if len(run.path) > MAX_NESTING:
            raise OneLineError(f"Runs are nested more than {MAX_NESTING} deep, at {self.name}.")
        stream = run.relay.stream(
            lambda: self._record(run, messages, output_task_messages), cancellation_token
        )
        outer = linked(run.parent.relay.token, run.relay.token.cancel) if run.parent else None
        with outer or nullcontext():
            async with aclosing(stream):
                async for item in stream:
                    yield item

    async def run(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
    ) -> TaskResult:
        """Run to the end, and return the result. With no task, carry on."""
        stream = self.run_stream(
            task=task,
            cancellation_token=cancellation_token,
            output_task_messages=output_task_messages,
        )
        async for item in stream:
            last = item
        assert isinstance(last, TaskResult)
        return last

    def run_sync(self, task: Task = None, **options: Any) -> TaskResult:
        """`run`, without `await`. It works in a script and in a notebook."""
        return blocking(self.run(task=task, **options))

    async def _record(self, run: Run, task: list[BaseChatMessage], echo: bool) -> TaskResult:
        """Do the work, and keep the result however it ends."""
        run.enter()
        finish = Finish("Cancelled.", "cancelled")
        try:
            earlier = self._earlier_messages()
            run.emit(
                RunStarted(source=self.name, profile=self.describe(), earlier_messages=earlier)
            )
            for message in task:
                if echo:
                    run.say(message, "task")
                elif run.parent is None:
                    run.emit(Said(source=message.source, message=message, role="task"))
            finish = await self._work(run, task)
        except Exception as error:
            finish = Finish(f"{type(error).__name__}: {error}", "error")
            raise
        finally:
            result = self.last_result = TaskResult.model_construct(
                messages=run.messages, stop_reason=finish.reason, events=run.events, team=self
            )
            run.emit(RunEnded(source=self.name, outcome=finish.outcome, reason=finish.reason))
        return result

    @property
    def is_running(self) -> bool:
        return self._run is not None and self._run.relay.working

    def cancel(self) -> None:
        """Cancel the run in progress, if there is one. What it has done is in `last_result`."""
        if self._run is not None and self.is_running:
            self._run.relay.token.cancel()

    async def _claim(self) -> None:
        """Make sure that nothing is running, winding up a stream that its reader has left."""
        while self._run is not None and self.is_running:
            relay = self._run.relay
            if not relay.abandoned and not relay.token.is_cancelled():
                raise OneLineError(
                    f"{self.name} is already running. Wait for that run, cancel it, "
                    "or work with a copy()."
                )
            await relay.stop()

    def save(self, path: PathLike) -> None:
        """Write `save_state()` to a JSON file."""
        write_json(path, promptly(self.save_state))

    def load(self, path: PathLike) -> None:
        """Take on the state in a JSON file. If that fails, nothing has changed."""
        state = read_json(path)
        if "format" in state and "type" not in state:
            raise ValueError(f"{path} is not saved state. Open a run file with load_run(path).")
        promptly(lambda: self.load_state(state))

    def copy(self, state: Mapping[str, Any] | None = None) -> Self:
        """An independent twin that uses the same models and tools, optionally in another state."""
        twin = deepcopy(self)
        if state is not None:
            promptly(lambda: twin.load_state(state))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_run": None, "last_result": None}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def all_or_nothing[ParticipantT: "Participant"](
    load: Callable[[ParticipantT, Mapping[str, Any]], Coroutine[Any, Any, None]],
) -> Callable[[ParticipantT, Mapping[str, Any]], Coroutine[Any, Any, None]]:
    """Make a `load_state` that fails raise a ValueError, and leave everything as it was."""

    @wraps(load)
    async def load_state(self: ParticipantT, state: Mapping[str, Any]) -> None:
        await self._claim()
        check_depth(state if isinstance(state, dict) else {}, "The state")
        before = to_json(await self._state())
        try:
            await load(self, state)
        except Exception as error:
            await load(self, before)
            if isinstance(error, (ValidationError, LookupError, TypeError)):
                raise ValueError(
                    f"The state of {self.name} is damaged: {explain(error)}"
                ) from error
            raise

    return load_state


def _as_messages(task: Task) -> list[BaseChatMessage]:
    if task is None:
        return []
    if isinstance(task, str):
        return [TextMessage(content=task, source="user")]
    if isinstance(task, BaseChatMessage):
        return [task]
    messages: list[Any] = list(task) if isinstance(task, Sequence) else [task]
    if not all(isinstance(message, BaseChatMessage) for message in messages):
        raise ValueError("A task is a string, a chat message, or a list of chat messages.")
    if not messages:
        raise ValueError("The task is an empty list. To carry on, give no task.")
    return messages
