"""Rewinding: a slider over a run's turns, and forks from any of them."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from magnb.core.events import Checkpoint, Planned
from magnb.core.messages import BaseChatMessage
from magnb.display.fragments import Fragment, run_html
from magnb.display.live.forms import edited
from magnb.display.live.hand import Hand
from magnb.display.live.slot import Slot
from magnb.display.live.view import LiveView
from magnb.display.templating import encodable, macros
from magnb.display.view import RunView
from magnb.runs.result import TaskResult

if TYPE_CHECKING:
    from magnb.display.live.screen import Screen

_NEEDS_TEAM = "To fork a run from a file, give it a team like its own: explore(team=crew)."


def explore(result: TaskResult, team: Any = None) -> Explorer:
    return Explorer(result, team)


class Explorer:
    """Shows a run as it stood after any turn. `forks` holds the result of each fork run from it."""

    def __init__(self, result: TaskResult, team: Any = None) -> None:
        self.result = result
        self.forks: list[TaskResult] = []
        self._team = team or result.team
        self._screen: Screen | None = None
        self._forking: asyncio.Task[None] | None = None
        self._changed = False
        self._show(0)

    def _show(self, index: int) -> None:
        """Turn to the original, which is 0, or to a fork."""
        self.shown, self._run = index, [self.result, *self.forks][index]
        own = set(map(id, self._run.own(Checkpoint)))
        self._cuts = [at + 1 for at, event in enumerate(self._run.events) if id(event) in own]
        self.turn = self.end = len(self._cuts)  # The end is one place beyond the last turn.
        self.note = _NEEDS_TEAM if self._cuts and self._team is None else ""
        self._editing = False

    @property
    def place(self) -> str:
        if self.turn == self.end:
            return "The end"
        return f"After turn {self.turn} of {self.end - 1}" if self.turn else "The task"

    @property
    def can_fork(self) -> bool:
        return bool(self._cuts) and self._team is not None

    @property
    def _fork_turn(self) -> int:
        return min(self.turn, self.end - 1)

    def _message(self) -> BaseChatMessage | None:
        with suppress(ValueError):  # A run that was carried on has no task.
            return self._run.message_at(self._fork_turn)
        return None

    def _plan(self) -> str | None:
        if not hasattr(self._team, "set_plan"):
            return None
        so_far = self._run.replace(events=self._run.events[: self._cuts[self._fork_turn]])
        return planned[-1].ledger.plan if (planned := so_far.own(Planned)) else ""

    # What a `Screen` asks of its page.

    def frame(self) -> str:
        return "".join(f'<div data-slot="{slot}"></div>' for slot in ("rewind", "question", "card"))

    def everything(self) -> list[Fragment]:
        form = ""
        if self._editing:
            key, turn = f"{self.shown} {self._fork_turn}", self._fork_turn
            form = macros("controls").fork(
                key, turn, self._message(), self._plan(), self._team.names
            )
        at_end = self.turn == self.end
        view = (
            RunView.of(self._run) if at_end else RunView(self._run.events[: self._cuts[self.turn]])
        )
        return [
            Fragment("rewind", 0, encodable(macros("controls").rewind(self))),
            Fragment("question", 0, encodable(form)),
            Fragment("card", 0, run_html(view)),
        ]

    def changes(self) -> list[Fragment]:
        changed, self._changed = self._changed, False
        return self.everything() if changed else []

    def act(self, action: str, fields: Mapping[str, str]) -> None:
        self._changed = True
        if action == "rewind":
            self.turn = min(max(0, int(fields["turn"])), self.end)
        elif action == "show":
            self._show(int(fields["run"]))
        elif action in ("edit", "close"):
            self._editing = action == "edit"
        elif action == "fork" and self._forking is None:
            self._forking = asyncio.create_task(self._fork(fields))

    async def _fork(self, fields: Mapping[str, str]) -> None:
        assert self._screen is not None
        message, turn, hand = self._message(), self._fork_turn, Hand()
        typed = {
            "message": edited(message.to_text(), fields["message"]) if message else None,
            "plan": edited(self._plan() or "", fields.get("plan", "")),
            "next_speaker": fields["speaker"],
        }
        changes = {name: text for name, text in typed.items() if text}
        try:
            team = self._run.fork(turn, team=self._team, **changes)
            with hand.holding(), LiveView(hand).attached(self._present):
                await team.run()
        except Exception as error:  # No cell is running, so nothing else would show it.
            self.note = f"{type(error).__name__}: {error}"
        finally:
            if hand.result is not None:
                origin = f"forks[{self.shown - 1}]" if self.shown else "result"
                arguments = "".join(f", {name}=…" for name in changes)
                self.forks.append(hand.result)
                self._show(len(self.forks))
                self.note = f"In Python: await {origin}.fork({turn}{arguments}).run()"
            self._forking = None
            self._screen.present(self)

    def _present(self, page: LiveView) -> Screen:
        assert self._screen is not None
        self._screen.present(page)
        return self._screen

    def _repr_mimebundle_(self, **options: object) -> dict[str, Any]:
        if not Slot().is_watched:  # A widget saved without its kernel would never load.
            return {}
        from magnb.display.live.screen import Screen

        self._screen = self._screen or Screen(self)
        return self._screen.bundle

    def __repr__(self) -> str:
        turns = f"{self.result.turns} turn{'' if self.result.turns == 1 else 's'}"
        return f"<Explorer of {turns}: run this cell in a notebook for the slider>"
