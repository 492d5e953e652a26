"""A member's place in a team, and the taking of turns."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from magnb.core.errors import explain
from magnb.core.events import TurnEnded, TurnStarted
from magnb.core.messages import BaseChatMessage, BaseMessage, load_chat_message
from magnb.core.state import ChatAgentContainerState
from magnb.runs.log import Run, current_speaker, setting
from magnb.runs.participant import Participant, Say, Turn


class Seat:
    """A member, what it has yet to read, and its turn in progress."""

    def __init__(self, member: Participant) -> None:
        self.member = member
        self.inbox: list[BaseChatMessage] = []
        self.turn = Turn()

    async def speak(self, run: Run, say: Say) -> None:
        self.turn.read = len(self.inbox)
        with setting(current_speaker, self.member.name):
            await self.member.take_turn(list(self.inbox), self.turn, say, run.relay.token)

    def end_turn(self) -> Turn:
        turn, self.turn = self.turn, Turn()
        self.inbox = self.inbox[turn.read :]
        return turn

    async def reset(self) -> None:
        await self.member.reset()
        self.inbox, self.turn = [], Turn()

    async def snapshot(self) -> dict[str, Any]:
        state = {
            "type": "ChatAgentContainerState",
            "version": "1.0.0",
            "agent_state": await self.member.snapshot(),
            "message_buffer": self.inbox,
        }
        return state | {"unfinished_turn": turn} if (turn := self.turn.save()) else state

    async def load_state(self, state: Mapping[str, Any]) -> None:
        try:
            saved = ChatAgentContainerState.read(state)
            self.inbox = [load_chat_message(message) for message in saved.message_buffer]
            self.turn = Turn.load(saved.unfinished_turn)
            await self.member.load_state(saved.agent_state)
        except ValueError as error:
            raise ValueError(f"{self.member.name}: {explain(error)}") from error


async def speak_together(seats: Sequence[Seat], run: Run) -> None:
    """Have the members take their turns at once, and report them in the order given."""
    seats = [seat for seat in seats if not seat.turn.done]
    for seat in seats:
        run.emit(TurnStarted(source=seat.member.name, turn=run.turn))
    held: dict[Seat, list[BaseMessage]] = {seat: [] for seat in seats}
    others = {seat: asyncio.create_task(seat.speak(run, held[seat].append)) for seat in seats[1:]}

    def report(seat: Seat) -> None:
        for message in held.pop(seat):
            run.say(message)
        if seat.turn.done:
            run.emit(TurnEnded(source=seat.member.name, turn=run.turn))

    try:
        for seat in seats:
            await (others.get(seat) or seat.speak(run, run.say))
            report(seat)
    finally:
        for task in others.values():
            task.cancel()
        if others:
            await asyncio.gather(*others.values(), return_exceptions=True)
        for seat in list(held):
            report(seat)
