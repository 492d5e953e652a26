"""The directed graph that a `GraphFlow` follows, and a builder for it."""

from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal, Self

from pydantic import BaseModel, Field

from magnb.core.errors import unknown
from magnb.core.messages import BaseChatMessage
from magnb.runs.participant import Participant

Activation = Literal["all", "any"]
EdgeCondition = str | Callable[[BaseChatMessage], bool] | None


class DiGraphEdge(BaseModel):
    """Fires when its source's message contains `condition`, or satisfies it if it is a function.

    A node runs when all (or any, by `activation_condition`) of one group of edges into it fire.
    """

    target: str
    condition: EdgeCondition = None
    activation_group: str = ""
    activation_condition: Activation | None = None

    @property
    def group(self) -> str:
        return self.activation_group or self.target

    @property
    def label(self) -> str:
        if callable(self.condition):
            return getattr(self.condition, "__name__", "if").replace("<lambda>", "if")
        return self.condition or ""

    def check_condition(self, message: BaseChatMessage | None) -> bool:
        if self.condition is None or message is None:
            return self.condition is None
        if callable(self.condition):
            return bool(self.condition(message))
        return self.condition in message.to_model_text()


class DiGraphNode(BaseModel):
    name: str
    edges: list[DiGraphEdge] = Field(default_factory=list)
    activation: Activation = "all"
    """For those edges into this node that do not say."""


class DiGraph(BaseModel):
    nodes: dict[str, DiGraphNode]
    default_start_node: str | None = None

    @property
    def edges(self) -> list[tuple[str, DiGraphEdge]]:
        return [(name, edge) for name, node in self.nodes.items() for edge in node.edges]

    def get_start_nodes(self) -> list[str]:
        if self.default_start_node:
            return [self.default_start_node]
        targets = {edge.target for _, edge in self.edges}
        return [name for name in self.nodes if name not in targets]

    def activation_of(self, edge: DiGraphEdge) -> Activation:
        return edge.activation_condition or self.nodes[edge.target].activation

    def edges_needed(self) -> dict[str, dict[str, int]]:
        """For each node and group of edges into it, how many must fire for the node to run."""
        needed: dict[str, dict[str, int]] = {}
        for _, edge in self.edges:
            groups = needed.setdefault(edge.target, {})
            waits = self.activation_of(edge) == "all"
            groups[edge.group] = groups.get(edge.group, 0) + 1 if waits else 1
        return needed

    def graph_validate(self) -> None:
        for name in [*self.get_start_nodes(), *(edge.target for _, edge in self.edges)]:
            if name not in self.nodes:
                raise ValueError(unknown("node", name, self.nodes))
        if not self.get_start_nodes():
            raise ValueError("The graph has no start node. Choose one with set_entry_point.")
        activations: dict[tuple[str, str], Activation] = {}
        endless: TopologicalSorter[str] = TopologicalSorter()
        for source, edge in self.edges:
            activation = self.activation_of(edge)
            if activations.setdefault((edge.target, edge.group), activation) != activation:
                raise ValueError(f"Edges into {edge.target} in one group mix 'all' with 'any'.")
            if edge.condition is None:
                endless.add(edge.target, source)
        try:
            endless.prepare()
        except CycleError as error:
            loop = " -> ".join(error.args[1])
            raise ValueError(f"The loop {loop} has no condition on which to leave it.") from None


class DiGraphBuilder:
    """Builds a `DiGraph`. Each method returns the builder, so that calls can be chained."""

    def __init__(self) -> None:
        self.nodes: dict[str, DiGraphNode] = {}
        self.agents: dict[str, Participant] = {}
        self._start: str | None = None

    def add_node(self, agent: Participant, activation: Activation = "all") -> Self:
        self.nodes.setdefault(agent.name, DiGraphNode(name=agent.name, activation=activation))
        self.agents.setdefault(agent.name, agent)
        return self

    def add_edge(
        self,
        source: Participant | str,
        target: Participant | str,
        condition: EdgeCondition = None,
        activation_group: str | None = None,
        activation_condition: Activation | None = None,
    ) -> Self:
        edge = DiGraphEdge(
            target=self._name(target),
            condition=condition,
            activation_group=activation_group or "",
            activation_condition=activation_condition,
        )
        self.nodes[self._name(source)].edges.append(edge)
        return self

    def add_conditional_edges(
        self, source: Participant | str, condition_to_target: Mapping[str, Participant | str]
    ) -> Self:
        for condition, target in condition_to_target.items():
            self.add_edge(source, target, condition)
        return self

    def set_entry_point(self, name: Participant | str) -> Self:
        self._start = self._name(name)
        return self

    def get_participants(self) -> list[Participant]:
        return list(self.agents.values())

    def build(self) -> DiGraph:
        graph = DiGraph(nodes=self.nodes, default_start_node=self._start)
        graph.graph_validate()
        return graph

    def _name(self, node: Participant | str) -> str:
        name = node if isinstance(node, str) else node.name
        if name not in self.nodes:
            raise ValueError(f"{unknown('node', name, self.nodes)} Nodes come from add_node.")
        return name
