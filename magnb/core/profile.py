"""The shape of an agent or a team, as data that can be drawn and saved."""

from pydantic import Field

from magnb.core.llm import Origin, ToolSchema
from magnb.core.value import Displayable, Value


class Route(Value):
    """A way the conversation can pass from one participant to another."""

    source: str
    target: str
    label: str = ""


class Profile(Displayable, Value):
    name: str
    kind: str
    """"magentic-one", "round-robin", "selector", "swarm", "graph", or else the class's name."""
    description: str = ""
    model: str | None = None
    origin: Origin | None = None
    system_message: str | None = None
    tools: list[ToolSchema] = Field(default_factory=list)
    handoffs: list[str] = Field(default_factory=list)
    manager: str | None = None
    """The name under which a team chooses speakers. None for an agent."""
    members: list[Profile] = Field(default_factory=list)
    """A team's members, or the team inside an agent."""
    routes: list[Route] = Field(default_factory=list)
    stops: list[str] = Field(default_factory=list)
    """When a team stops, in words."""
