"""What a team is made of and what it remembers. `base` adds the loop that runs it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from magnb.conditions.base import TerminationCondition
from magnb.core.errors import unknown
from magnb.core.messages import BaseChatMessage, BaseMessage, load_message
from magnb.core.profile import Profile, Route
from magnb.core.state import BaseGroupChatManagerState, TeamState, migrate_starter_states
from magnb.runs.autosave import Autosaver
from magnb.runs.files import PathLike
from magnb.runs.participant import Participant, all_or_nothing
from magnb.teams.seats import Seat
from magnb.teams.steering import Steering


class Unstated(int):
    """A limit that the user did not ask for. Reaching it earns a word on how to lift it."""


DEFAULT_MAX_TURNS: int = Unstated(50)


class Roster(Participant):
    kind: ClassVar[str] = ""
    """What displays call this kind of team. By default, the class's name."""
    manager_name: ClassVar[str] = "GroupChatManager"
    """The source of the team's own messages, and the key of its own saved state."""
    state_type: ClassVar[type[BaseGroupChatManagerState]] = BaseGroupChatManagerState
    """The class of `self.state`. Whatever a team keeps there is saved, loaded and forked."""

    def __init__(
        self,
        participants: Sequence[Participant],
        *,
        name: str | None = None,
        description: str | None = None,
        termination_condition: TerminationCondition | None = None,
        max_turns: int | None = DEFAULT_MAX_TURNS,
        custom_message_types: Sequence[type[BaseMessage]] | None = None,
        emit_team_events: bool = False,
        autosave: PathLike | None = None,
    ) -> None:
        """
        Args:
            participants: Agents or teams, with different names.
            name: How an outer team knows this one.
            description: What this team is good at, for an outer team to choose by.
            termination_condition: When to stop.
            max_turns: The most turns in one run. None lifts the limit.
            custom_message_types: Not needed: defining a message class registers it.
            emit_team_events: Whether speaker choices also appear among the messages.
            autosave: A file to save the state in after every turn.
        """
        super().__init__(name or type(self).__name__, description or "A team of agents.")
        _check_members(participants, self.manager_name)
        if max_turns is not None and max_turns < 1:
            raise ValueError(f"max_turns must be at least 1, or None, not {max_turns}.")
        if not isinstance(termination_condition, TerminationCondition | None):
            raise TypeError(
                "termination_condition must be a condition, such as "
                f"TextMentionTermination('DONE'), not {termination_condition!r}."
            )
        self.seats = {member.name: Seat(member) for member in participants}
        self.termination_condition = termination_condition
        self.max_turns = max_turns
        self.emit_team_events = emit_team_events
        self.autosave = autosave
        self.steering = Steering(self.names)
        self.state = self.state_type()
        self._autosaver = Autosaver()

    @property
    def names(self) -> list[str]:
        return list(self.seats)

    @property
    def participants(self) -> list[Participant]:
        return [seat.member for seat in self.seats.values()]

    def roles(self, names: Sequence[str] = ()) -> str:
        """A line for each member, or for those named, for a model that must choose between them."""
        lines = []
        for member in (self.seats[name].member for name in names or self.seats):
            tools = ", ".join(tool["name"] for tool in member.describe().tools)
            line = f"{member.name}: {member.description}" + (f" Tools: {tools}." if tools else "")
            lines.append(" ".join(line.split()))
        return "\n".join(lines)

    def routes(self) -> list[Route]:
        """Who can follow whom, for the team's picture. None means that the manager picks freely."""
        return []

    def describe(self) -> Profile:
        stops = [str(self.termination_condition)] if self.termination_condition else []
        stops += [f"{self.max_turns} turns are taken"] if self.max_turns else []
        model = getattr(self, "model_client", None)
        return Profile(
            name=self.name,
            kind=self.kind or type(self).__name__,
            description=self.description,
            model=model and model.acting.model,
            origin=model and model.acting.origin,
            manager=self.manager_name,
            members=[member.describe() for member in self.participants],
            routes=self.routes(),
            stops=stops,
        )

    def broadcast(self, message: BaseChatMessage) -> None:
        """Add a message to the thread, and to what every member will read."""
        self.state.message_thread.append(message)
        for seat in self.seats.values():
            seat.inbox.append(message)

    def _earlier_messages(self) -> int:
        return len(self.state.message_thread)

    async def reset(self) -> None:
        await self._claim()
        for seat in self.seats.values():
            await seat.reset()
        self.state = self.state_type()
        await self._reset_limits()

    async def _reset_limits(self) -> None:
        self.state.current_turn, self.state.open_task = 0, None
        if self.termination_condition:
            await self.termination_condition.reset()

    async def pause(self) -> None:
        """Hold the run before its next turn, and tell the members."""
        self.steering.pause()
        await self.on_team_paused(True)

    async def resume(self) -> None:
        await self.on_team_paused(False)
        self.steering.resume()

    async def on_team_paused(self, paused: bool) -> None:
        for member in self.participants:
            await member.on_team_paused(paused)

    async def _state(self) -> dict[str, Any]:
        if self._run is not None and self.is_running and self._run.checkpoints.latest:
            return self._run.checkpoints.latest
        return await self._state_now()

    async def _state_now(self) -> dict[str, Any]:
        own = self.state.model_dump(mode="json", exclude={"message_thread"})
        own["message_thread"] = self.state.message_thread
        if (condition := self.termination_condition) and self.state.open_task is not None:
            own["termination"] = {"of": str(condition), "progress": condition.save_progress()}
        states = {name: await seat.snapshot() for name, seat in self.seats.items()}
        states[self.manager_name] = own
        return {"type": "TeamState", "version": "1.0.0", "agent_states": states}

    @all_or_nothing
    async def load_state(self, state: Mapping[str, Any]) -> None:
        states = TeamState.read(state).agent_states
        states = migrate_starter_states(states, self.names, self.manager_name)
        self._check_shape(list(states))
        for name, seat in self.seats.items():
            await seat.load_state(states[name])
        own = self.state_type.read(states[self.manager_name])
        own.message_thread = [load_message(message) for message in own.message_thread]
        self.check_names(own.pending_speakers)
        saved, own.termination, self.state = own.termination, None, own
        if condition := self.termination_condition:
            await condition.reset()
            if saved and saved["of"] == str(condition):
                condition.load_progress(saved["progress"])

    def check_names(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.seats:
                raise ValueError(unknown("member", str(name), self.seats))

    def _check_shape(self, saved: list[str]) -> None:
        if self.manager_name not in saved:
            raise ValueError(
                f"This state is of another kind of team: it has {', '.join(saved) or 'nothing'}, "
                f"and a {type(self).__name__} needs {self.manager_name}."
            )
        if missing := [name for name in self.seats if name not in saved]:
            raise ValueError(f"This state has nothing for the member {', '.join(missing)}.")
        if extra := [name for name in saved if name not in (*self.seats, self.manager_name)]:
            raise ValueError(f"This state has a member that the team lacks: {', '.join(extra)}.")

    def load(self, path: PathLike) -> None:
        super().load(path)
        self._autosaver.adopt(path)

    def _autosave(self, state: Mapping[str, Any]) -> None:
        if self.autosave is not None:
            self._autosaver.write(self.autosave, state)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"autosave": None, "_autosaver": Autosaver()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self.seats)}>"


def _check_members(participants: Sequence[Participant], manager: str) -> None:
    if not isinstance(participants, Sequence) or not participants:
        raise ValueError("A team needs a list of at least one participant.")
    for member in participants:
        if not isinstance(member, Participant):
            raise TypeError(f"A participant is one of magnb's agents or teams, not {member!r}.")
    for name, count in Counter([manager, *(member.name for member in participants)]).items():
        if count > 1:
            raise ValueError(f"Participant names must be unique, and {name!r} is used twice.")
