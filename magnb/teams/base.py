"""The one team loop: choose, speak, check, repeat."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import aclosing

from magnb.core.events import Checkpoint, Event, ModelCall, Role, SpeakerChosen
from magnb.core.messages import (
    BaseChatMessage,
    BaseMessage,
    ModelClientStreamingChunkEvent,
    SelectSpeakerEvent,
    TextMessage,
)
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import Run
from magnb.runs.participant import Finish, Say, Turn
from magnb.runs.result import TaskResult
from magnb.teams.decision import Decision, Speak
from magnb.teams.roster import Roster, Unstated
from magnb.teams.seats import speak_together


class BaseGroupChat(Roster):
    """A team. A new kind needs only `select_speaker`, and keeps what it must in `self.state`."""

    @abstractmethod
    async def select_speaker(self, thread: Sequence[BaseMessage]) -> Decision:
        """Decide who speaks next, or that the work is finished."""

    async def _work(self, run: Run, task: list[BaseChatMessage]) -> Finish:
        run.watchers.append(self._count_spending)
        try:
            finish = await self._begin(task)
            heard = self.state.open_task
            await self._checkpoint(run)
            while finish is None:
                decision = await self._decide(run)
                if isinstance(decision, Finish):
                    finish = decision
                    await self._reset_limits()
                    break
                said = await self._take_turn(run, decision)
                finish = await self._check(said)
                await self._checkpoint(run)
            self.state.open_task = heard  # Until the last word is said, the run can be resumed.
            finish = await self.conclude(finish)
            self.state.open_task = None
            return finish
        finally:
            self.steering.resume()
            if self.autosave is not None:
                self._autosave(await self._state_now())

    # What a kind of team may add to `select_speaker`.

    def on_task(self, task: Sequence[BaseChatMessage]) -> Sequence[BaseMessage]:
        """Take in a new task. Return the messages that count towards termination."""
        for message in task:
            self.broadcast(message)
        return task

    def on_turn(self, turns: Mapping[str, Sequence[BaseMessage]]) -> Finish | None:
        """Take note of what these members said. Return a `Finish` if that completes the work."""
        return None

    async def obey(self, name: str) -> Decision:
        """A person has chosen the next speaker."""
        return Speak(name, reason="Chosen by the user.")

    async def conclude(self, finish: Finish) -> Finish:
        """Have the last word."""
        return finish

    def turn_limit_reason(self) -> str:
        reason = f"Maximum number of turns {self.max_turns} reached."
        if isinstance(self.max_turns, Unstated):
            return f"{reason} That is the default: set max_turns higher, or to None."
        return reason

    def say(self, message: BaseMessage, role: Role = "turn") -> None:
        """Put a message in the run's output. Members do not hear it unless it is broadcast."""
        assert self._run is not None
        self._run.say(message, role)

    def announce(
        self, text: str, role: Role = "instruction", metadata: Mapping[str, str] | None = None
    ) -> None:
        """Say something to the whole team, as its manager."""
        message = TextMessage(source=self.manager_name, content=text, metadata=dict(metadata or {}))
        self.say(message, role)
        self.broadcast(message)

    # The steps of the loop.

    async def _begin(self, task: list[BaseChatMessage]) -> Finish | None:
        if self.termination_condition:
            self.termination_condition.on_start()
        # A nested team that was interrupted is handed the same messages again.
        heard = self.state.open_task or []
        news = [message for message in task if message.id not in heard]
        if not news:
            self.state.open_task = heard
            return None
        if self.state.open_task is not None:  # A new task takes the place of an interrupted one.
            self._end_turns()
            await self._reset_limits()
        counted = self.on_task(news)
        self.state.current_turn, self.state.open_task = 0, [message.id for message in task]
        return await self._check(counted) if counted else None

    async def _decide(self, run: Run) -> Speak | Finish:
        await run.relay.wanted()
        await self.steering.wait(run)
        chosen, self.steering.next_speaker = self.steering.next_speaker, None
        if chosen:
            self._end_turns()
        while self.steering.messages:
            self.say(message := self.steering.messages.pop(0), "person")
            self.broadcast(message)
        if self.state.pending_speakers:
            return Speak(self.state.pending_speakers, reason="Takes the interrupted turn again.")
        thread = self.state.message_thread
        decision = await (self.obey(chosen) if chosen else self.select_speaker(thread))
        if isinstance(decision, (str, list)):
            decision = Speak(decision)
        if not isinstance(decision, (Speak, Finish)):
            raise TypeError(
                f"select_speaker must return a name, Speak or Finish, not {decision!r}."
            )
        return decision

    async def _take_turn(self, run: Run, decision: Speak) -> list[BaseMessage] | Finish:
        names = list(dict.fromkeys(decision.names))
        self.check_names(names or [""])
        run.emit(
            SpeakerChosen(
                source=self.manager_name,
                speakers=names,
                reason=decision.reason,
                instruction=decision.instruction,
                candidates=list(decision.candidates),
                replies=list(decision.replies),
                fallback=decision.fallback,
            )
        )
        if decision.instruction is not None:
            self.announce(decision.instruction, metadata=decision.instruction_metadata)
        if self.emit_team_events:
            self.say(SelectSpeakerEvent(source=self.manager_name, content=names))
        run.turn += 1
        self.state.pending_speakers = names
        await speak_together([self.seats[name] for name in names], run)
        self.state.current_turn += 1
        return self._end_turns()

    def _end_turns(self) -> list[BaseMessage] | Finish:
        """Tell the team what those who have finished speaking said."""
        seats = [self.seats[name] for name in self.state.pending_speakers]
        turns = {seat: seat.end_turn() for seat in seats if seat.turn.done}
        self.state.pending_speakers = []
        for speaker, turn in turns.items():
            self.state.message_thread += turn.said
            shared = speaker.member.shared(turn)
            for listener in self.seats.values():
                if listener is not speaker:
                    listener.inbox += shared
        finish = self.on_turn({seat.member.name: turn.said for seat, turn in turns.items()})
        return finish or [message for turn in turns.values() for message in turn.said]

    async def _check(self, said: Sequence[BaseMessage] | Finish) -> Finish | None:
        """Whether to stop. A stop resets the condition and the turn count, for the next run."""
        condition = self.termination_condition
        if isinstance(said, Finish):
            finish = said
        elif condition and (stop := await condition(said)):
            finish = Finish(stop.content, "stopped")
        elif self.max_turns is not None and self.state.current_turn >= self.max_turns:
            finish = Finish(self.turn_limit_reason(), "unfinished")
        else:
            return None
        await self._reset_limits()
        return finish

    async def _checkpoint(self, run: Run) -> None:
        changes = run.checkpoints.advance(await self._state_now())
        run.emit(Checkpoint(source=self.name, turn=run.turn, changes=changes))
        self._autosave(run.checkpoints.latest)

    def _count_spending(self, event: Event) -> None:
        if self.termination_condition and isinstance(event, ModelCall):
            self.termination_condition.on_model_call(event)

    # A team as a member of another: one outer turn is one whole run.

    async def take_turn(
        self, messages: Sequence[BaseChatMessage], turn: Turn, say: Say, token: CancellationToken
    ) -> None:
        stream = self.run_stream(
            task=list(messages) or None, cancellation_token=token, output_task_messages=False
        )
        async with aclosing(stream):
            async for item in stream:
                if isinstance(item, TaskResult):
                    turn.done = True
                    continue
                say(item)
                if not isinstance(item, ModelClientStreamingChunkEvent):
                    turn.said.append(item)

    def shared(self, turn: Turn) -> list[BaseChatMessage]:
        return [message for message in turn.said if isinstance(message, BaseChatMessage)]
