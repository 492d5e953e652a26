"""The members themselves choose who speaks, by handing off."""

from collections.abc import Mapping, Sequence

from magnb.core.messages import BaseChatMessage, BaseMessage, HandoffMessage
from magnb.core.profile import Route
from magnb.core.questions import Question
from magnb.core.state import SwarmManagerState
from magnb.runs.people import ask_person
from magnb.teams.base import BaseGroupChat
from magnb.teams.decision import Speak


class Swarm(BaseGroupChat):
    """The first member starts, and whoever is speaking goes on until it hands off.

    A handoff to a name outside the team, such as "user", is a question for a person.
    """

    kind = "swarm"
    manager_name = "SwarmGroupChatManager"
    state_type = SwarmManagerState
    state: SwarmManagerState

    async def select_speaker(self, thread: Sequence[BaseMessage]) -> Speak:
        speaker = self.state.current_speaker or self.names[0]
        answered = False
        for message in reversed(thread):
            if isinstance(message, HandoffMessage) and message.target in self.seats:
                return Speak(message.target, reason=f"{message.source} handed off to it.")
            if isinstance(message, BaseChatMessage) and message.source in self.seats:
                if isinstance(message, HandoffMessage):
                    if not answered:
                        await self._ask_person(message)
                    return Speak(speaker, reason=f"{message.target} has replied.")
                return Speak(speaker, reason="It has not handed off.")
            answered |= isinstance(message, BaseChatMessage)
        return Speak(speaker, reason="The first member starts.")

    async def _ask_person(self, handoff: HandoffMessage) -> None:
        question = Question(
            kind="text",
            source=handoff.source,
            prompt=f"{handoff.source} has handed over to {handoff.target}. Your reply:",
            subject=handoff.content,
        )
        answer = await ask_person(question)
        reply = HandoffMessage(source=handoff.target, target=handoff.source, content=answer.text)
        self.say(reply, "person")
        self.broadcast(reply)

    def on_task(self, task: Sequence[BaseChatMessage]) -> Sequence[BaseMessage]:
        if self._run is not None and self._run.parent is None:  # An outer team has other names.
            self.check_names([m.target for m in task if isinstance(m, HandoffMessage)])
        return super().on_task(task)

    def on_turn(self, turns: Mapping[str, Sequence[BaseMessage]]) -> None:
        for speaker in turns:
            self.state.current_speaker = speaker

    def routes(self) -> list[Route]:
        return [
            Route(source=member.name, target=target)
            for member in self.participants
            for target in member.describe().handoffs
        ]
