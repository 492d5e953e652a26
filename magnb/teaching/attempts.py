"""One run of a batch: on a fresh copy of a team, or carrying on where an earlier try broke off."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any, Self

from magnb.core.events import (
    Checkpoint,
    Event,
    Notice,
    ProgressJudged,
    Said,
    TurnEnded,
    TurnStarted,
)
from magnb.core.messages import BaseChatMessage
from magnb.models.client import ChatCompletionClient
from magnb.models.recording import RecordingModel
from magnb.models.scripted import ReplayChatCompletionClient
from magnb.runs.participant import Participant
from magnb.runs.result import TaskResult
from magnb.runs.run_file import dump_run, parse_run
from magnb.teaching.fingerprint import Fingerprint
from magnb.teams.roster import Roster
from magnb.tools.code.base import CodeExecutor


class Entrant:
    """A team as it stands at the start of every run. The user's own team is never run."""

    def __init__(self, team: Participant, keep_history: bool) -> None:
        parts = Fingerprint(team).parts
        self.forgets = not keep_history and any(map(_has_run, parts))
        models = [part.acting for part in parts if isinstance(part, ChatCompletionClient)]
        self.is_replayed = bool(models) and all(model.origin == "recorded" for model in models)
        # A recording is its own memory, so such runs are neither kept nor reused.
        self.is_taped = self.is_replayed or any(isinstance(m, RecordingModel) for m in models)
        self.shares_executor = any(isinstance(part, CodeExecutor) for part in parts)
        self.team = team
        self._scripts = [part for part in parts if isinstance(part, ReplayChatCompletionClient)]
        self.team, self._scripts = self._copy()
        for script in () if keep_history else self._scripts:
            script.reset()

    def fresh(self) -> Participant:
        return self._copy()[0]

    def _copy(self) -> tuple[Participant, list[ReplayChatCompletionClient]]:
        """As `team.copy()`, except that the copy has a place of its own in each script."""
        scripts = {id(script): copy(script) for script in self._scripts}
        for script in scripts.values():
            script.requests = list(script.requests)
        return deepcopy(self.team, dict(scripts)), list(scripts.values())

    def digest(self) -> str:
        return Fingerprint([self.team.describe(), self.team]).digest


def _has_run(part: object) -> bool:
    if isinstance(part, Roster) and part.state.message_thread:
        return True
    return isinstance(part, Participant) and part.last_result is not None


@dataclass(frozen=True)
class Attempt:
    result: TaskResult
    state: Mapping[str, Any] | None = None
    """The team's state, if the run broke off and can be carried on."""

    @property
    def finished(self) -> bool:
        return self.result.outcome not in ("error", "cancelled")

    def dump(self) -> dict[str, Any]:
        result = self.result
        run = dump_run(result.messages, result.stop_reason, result.events)
        return {"run": run, "state": self.state}

    @classmethod
    def load(cls, data: Mapping[str, Any], source: str = "The worker's reply") -> Self:
        return cls(TaskResult(**parse_run(data["run"], source)), data["state"])


async def attempt(
    team: Participant,
    task: list[BaseChatMessage],
    earlier: Attempt | None,
    keep: Callable[[Attempt], object],
) -> None:
    """Run `team`, and pass what came of it to `keep`, even if it failed or was cancelled."""
    if earlier is not None and earlier.state is not None:
        await team.load_state(earlier.state)
        # Given the very same messages again, an agent or a team goes on with them.
        task = [m for m in earlier.result.messages[: len(task)] if isinstance(m, BaseChatMessage)]
    else:
        earlier = None
    try:
        await team.run(task=task)
    except Exception:
        if team.last_result is None:
            raise
    except asyncio.CancelledError:
        if (current := asyncio.current_task()) and current.cancelling():
            raise  # Otherwise the run cancelled itself, and the rest of the batch goes on.
    finally:
        if result := team.last_result:
            done = Attempt(_joined(earlier.result, result, len(task)) if earlier else result)
            keep(done if done.finished else Attempt(done.result, await _state(team, done.result)))


async def _state(team: Participant, result: TaskResult) -> Mapping[str, Any] | None:
    """The state to carry on from. None where it is free, or safer, to start again."""
    calls = result.usage.calls
    if {call.origin for call in calls if call.reply} != {"live"}:
        return None
    judged = [event.ledger for event in result.events if isinstance(event, ProgressJudged)]
    if calls[-1].purpose == "answer" and not (judged and judged[-1].is_request_satisfied.answer):
        return None  # It was summing up at a limit. To carry on would grant it new turns.
    with suppress(Exception):
        # A BaseState comes from an agent that saves nothing of whatever it remembers.
        if "'BaseState'" not in repr(state := await team.save_state()):
            return state
    return None


def _joined(first: TaskResult, rest: TaskResult, task_length: int) -> TaskResult:
    """One run, from one that broke off and the one that carried it on."""
    *events, broke_off = first.events
    begun = [event.turn for event in first.own(TurnStarted)]
    retaken = bool(begun) and len(begun) > len(first.own(TurnEnded))
    turns = max(begun, default=0) - retaken
    pause = rest.events[0].time - broke_off.time
    text = f"The run broke off here, and was carried on later. {first.stop_reason}"
    events.append(Notice(source=broke_off.source, text=text, time=broke_off.time))

    def moved(event: Event) -> Event:
        if isinstance(event, TurnStarted | TurnEnded | Checkpoint) and not event.path:
            event = event.replace(turn=event.turn + turns)
        return event.replace(time=round(event.time - pause, 3))

    def is_repeat(event: Event) -> bool:
        return isinstance(event, Said) and event.role == "task" and not event.path

    events += [moved(event) for event in rest.events[1:] if not is_repeat(event)]
    return rest.replace(messages=[*first.messages, *rest.messages[task_length:]], events=events)
