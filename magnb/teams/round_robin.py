"""Members speak in a fixed order."""

from collections.abc import Mapping, Sequence

from magnb.core.messages import BaseMessage
from magnb.core.profile import Route
from magnb.core.state import RoundRobinManagerState
from magnb.teams.base import BaseGroupChat
from magnb.teams.decision import Speak


class RoundRobinGroupChat(BaseGroupChat):
    """Each member speaks in turn, round and round."""

    kind = "round-robin"
    manager_name = "RoundRobinGroupChatManager"
    state_type = RoundRobinManagerState
    state: RoundRobinManagerState

    async def select_speaker(self, thread: Sequence[BaseMessage]) -> Speak:
        index = self.state.next_speaker_index % len(self.names)
        return Speak(self.names[index], reason="Next in order.")

    def on_turn(self, turns: Mapping[str, Sequence[BaseMessage]]) -> None:
        for speaker in turns:
            self.state.next_speaker_index = (self.names.index(speaker) + 1) % len(self.names)

    def routes(self) -> list[Route]:
        followers = self.names[1:] + self.names[:1]
        return [Route(source=a, target=b) for a, b in zip(self.names, followers, strict=True)]
