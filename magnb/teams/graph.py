"""Members speak as a directed graph says: in sequence, in branches, at once, or in loops."""

from collections.abc import Mapping, Sequence
from typing import Any

from magnb.core.messages import BaseChatMessage, BaseMessage
from magnb.core.profile import Route
from magnb.core.state import GraphManagerState
from magnb.runs.participant import Finish, Participant
from magnb.teams.base import BaseGroupChat
from magnb.teams.decision import Speak
from magnb.teams.digraph import DiGraph


class GraphFlow(BaseGroupChat):
    """All the nodes that are ready speak at once, as one turn. It ends when none is ready."""

    kind = "graph"
    manager_name = "GraphManager"
    state_type = GraphManagerState
    state: GraphManagerState

    def __init__(self, participants: Sequence[Participant], graph: DiGraph, **options: Any) -> None:
        super().__init__(participants, **options)
        graph.graph_validate()
        self.check_names(list(graph.nodes))
        self.graph = graph
        self._needed = graph.edges_needed()

    async def select_speaker(self, thread: Sequence[BaseMessage]) -> Speak:
        if self.state.ready:
            return Speak(self.state.ready, reason="The edges into it have fired.")
        self.state.ready = self.graph.get_start_nodes()
        return Speak(self.state.ready, reason="The graph starts here.")

    def on_turn(self, turns: Mapping[str, Sequence[BaseMessage]]) -> Finish | None:
        ready = [name for name in self.state.ready if name not in turns]
        # All conditions are tested first, so that one that raises leaves the state as it was.
        fired = [
            edge
            for name, said in turns.items()
            for edge in (self.graph.nodes[name].edges if name in self.graph.nodes else ())
            if edge.check_condition(_last_chat_message(said))
        ]
        for edge in fired:
            needed = self._needed[edge.target][edge.group]
            remaining = self.state.remaining.setdefault(edge.target, {})
            remaining[edge.group] = (remaining.get(edge.group) or needed) - 1
            if remaining[edge.group] == 0:
                remaining[edge.group] = needed
                ready.append(edge.target)
        self.state.ready = list(dict.fromkeys(ready))
        if self.state.ready:
            return None
        self.state.remaining = {}
        return Finish("Digraph execution is complete")

    def routes(self) -> list[Route]:
        return [Route(source=s, target=e.target, label=e.label) for s, e in self.graph.edges]


def _last_chat_message(said: Sequence[BaseMessage]) -> BaseChatMessage | None:
    return next((m for m in reversed(said) if isinstance(m, BaseChatMessage)), None)
