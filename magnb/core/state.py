"""The saved state of agents and teams: AutoGen's format, with our additions as extra fields."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from magnb.core.errors import explain, unknown
from magnb.core.ledgers import LedgerStep
from magnb.core.value import Displayable

MAJOR_VERSION = "1"


class BaseState(Displayable, BaseModel):
    model_config = ConfigDict(defer_build=True)

    type: str = "BaseState"
    version: str = "1.0.0"

    @classmethod
    def read(cls, data: object) -> Self:
        """Validate saved state as this class, or raise a ValueError that names the cause."""
        expected = cls.model_fields["type"].default
        if not isinstance(data, Mapping):
            raise ValueError(f"Expected a {expected}, not a {type(data).__name__}.")
        if cls is not BaseState and (found := data.get("type", expected)) != expected:
            raise ValueError(f"Expected a {expected}, but this is a {found}.")
        version = str(data.get("version", MAJOR_VERSION))
        if version.partition(".")[0] != MAJOR_VERSION:
            raise ValueError(
                f"This state has version {version}, and this magnb reads version "
                f"{MAJOR_VERSION}.x. Upgrade magnb to load it."
            )
        if missing := [name for name in _ALWAYS_SAVED if name in cls.model_fields.keys() - data]:
            raise ValueError(f"This {expected} is damaged: it has no {missing[0]!r}.")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise ValueError(f"This {expected} is damaged: {explain(error)}.") from None

    def __repr__(self) -> str:
        members = ", ".join(getattr(self, "agent_states", ()))
        return f"<{self.type}: {members}>" if members else f"<{self.type}>"


# These default to empty for whoever builds a state. In a saved one, absence means a loss.
_ALWAYS_SAVED = (
    "llm_context",
    "agent_states",
    "agent_state",
    "message_buffer",
    "message_thread",
    "inner_team_state",
    "next_speaker_index",
    "previous_speaker",
    "current_speaker",
)


class AssistantAgentState(BaseState):
    type: str = "AssistantAgentState"
    llm_context: Mapping[str, Any] = Field(default_factory=lambda: {"messages": []})
    tool_states: list[Mapping[str, Any]] = Field(default_factory=list)
    unfinished_turn: Mapping[str, Any] | None = None


class SocietyOfMindAgentState(BaseState):
    type: str = "SocietyOfMindAgentState"
    inner_team_state: Mapping[str, Any] = Field(default_factory=dict)
    own_context: Mapping[str, Any] = Field(default_factory=lambda: {"messages": []})
    unfinished_turn: Mapping[str, Any] | None = None


class TeamState(BaseState):
    type: str = "TeamState"
    agent_states: Mapping[str, Any] = Field(default_factory=dict)


class ChatAgentContainerState(BaseState):
    """One member of a team: its own state, and the messages it has not yet read."""

    type: str = "ChatAgentContainerState"
    agent_state: Mapping[str, Any] = Field(default_factory=dict)
    message_buffer: list[Mapping[str, Any]] = Field(default_factory=list)
    unfinished_turn: Mapping[str, Any] | None = None


class BaseGroupChatManagerState(BaseState):
    """What every team remembers. A running team keeps one as `team.state`."""

    type: str = "BaseGroupChatManagerState"
    message_thread: list[Any] = Field(default_factory=list)
    current_turn: int = Field(default=0, ge=0)
    pending_speakers: list[str] = Field(default_factory=list)
    """Members who were chosen and whose turn was interrupted."""
    open_task: list[str] | None = None
    """The ids of the task's messages, from the start of a run until it stops of itself."""
    termination: dict[str, Any] | None = None
    """How far the termination condition has counted."""


class RoundRobinManagerState(BaseGroupChatManagerState):
    type: str = "RoundRobinManagerState"
    next_speaker_index: int = Field(default=0, ge=0)


class SelectorManagerState(BaseGroupChatManagerState):
    type: str = "SelectorManagerState"
    previous_speaker: str | None = None


class SwarmManagerState(BaseGroupChatManagerState):
    type: str = "SwarmManagerState"
    current_speaker: str = ""


class GraphManagerState(BaseGroupChatManagerState):
    type: str = "GraphManagerState"
    ready: list[str] = Field(default_factory=list)
    remaining: dict[str, dict[str, int]] = Field(default_factory=dict)
    """For each node and group of edges into it, how many have yet to fire."""


class MagenticOneOrchestratorState(BaseGroupChatManagerState):
    type: str = "MagenticOneOrchestratorState"
    task: str = ""
    facts: str = ""
    plan: str = ""
    n_rounds: int = Field(default=0, ge=0)
    n_stalls: int = Field(default=0, ge=0)
    n_replans: int = Field(default=0, ge=0)
    stage: Literal["facts", "plan", "announce", "work"] = "work"
    """The step of the outer loop that comes next."""
    cause: Literal["task", "replan", "edit"] = "task"
    """Why the task ledger is being written."""
    given_plan: str | None = None
    """A person's plan, to be used instead of asking the model for one."""
    attachments: list[Any] = Field(default_factory=list)
    """The task's pictures, as dumped messages. They go out again with each task ledger."""
    steps: list[LedgerStep] = Field(default_factory=list, exclude_if=lambda steps: not steps)
    """The compact ledger's steps for this task. Unlike the thread, they outlast a replan."""
    is_plan_from_user: bool = Field(default=False, exclude_if=lambda value: not value)
    answer: str | None = Field(default=None, exclude=True)
    """The final answer, if the latest progress ledger held it."""


_STARTER_PREDECESSORS = {
    "thinker": "writer",
    "mathematician": "mathematician",
    "speller": "clerk",
    "calendar": "clerk",
    "writer": "writer",
}


def migrate_starter_states(
    states: Mapping[str, Any], names: Collection[str], manager: str
) -> Mapping[str, Any]:
    """Map the `agent_states` of the three-member starter team of 0.3 to the members `names`.

    The states of any other team are returned unchanged.
    """
    old_names = {manager, *_STARTER_PREDECESSORS.values()}
    if set(names) != _STARTER_PREDECESSORS.keys() or states.keys() != old_names:
        return states
    pending = [name for name in states[manager].get("pending_speakers", ()) if name in names]
    members = {name: states[old_name] for name, old_name in _STARTER_PREDECESSORS.items()}
    return members | {manager: {**states[manager], "pending_speakers": pending}}


def read_state(data: Mapping[str, Any]) -> BaseState:
    """Validate saved state as whichever state class its `type` names."""
    classes: dict[str, type[BaseState]] = {}
    unvisited = [BaseState]
    while unvisited:
        state_class = unvisited.pop(0)
        classes.setdefault(state_class.model_fields["type"].default, state_class)
        unvisited += state_class.__subclasses__()
    if (name := str(data.get("type"))) not in classes:
        raise ValueError(unknown("state type", name, classes))
    return classes[name].read(data)
