"""From the names on the first line, and the front matter, to a team."""

from argparse import Namespace
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from IPython.core.error import UsageError

import magnb
from magnb.magic.arguments import KINDS
from magnb.magic.front_matter import AgentSpec
from magnb.magic.variables import Variables, unknown
from magnb.models.client import ChatCompletionClient
from magnb.runs.participant import Participant
from magnb.teams.roster import Roster


class Assembly:
    """Builds a new team. The notebook's agents join it as copies, and so stay as they are."""

    def __init__(self, options: Namespace, variables: Variables, configured_model: Any) -> None:
        self.options = options
        self.variables = variables
        self.configured_model = configured_model
        self.folder_agents: list[magnb.BaseChatAgent] = []

    def team(self, specs: Mapping[str, AgentSpec]) -> Roster:
        names = list(self.options.names)
        kind = kind_of(names.pop(0)) if names and kind_of(names[0]) else KINDS[0]
        members = [member.copy() for name in names for member in self._members(name)]
        members += [self._agent(name, spec) for name, spec in specs.items()]
        if self.options.folder:
            self.folder_agents = magnb.folder_agents(self.options.folder, self.model)
            members += self.folder_agents
        if not members:
            from magnb.agents.starter import starter_agents

            members += starter_agents(self.model)
        _check_handoffs(kind, members, specs)
        team: Roster
        if kind == "magentic-one":
            team = magnb.MagenticOneGroupChat(members, self.model)
        elif kind == "selector":
            team = magnb.SelectorGroupChat(members, self.model)
        else:
            team = (magnb.Swarm if kind == "swarm" else magnb.RoundRobinGroupChat)(members)
        if self.options.model and "model" not in vars(self):
            raise UsageError("--model would do nothing: these agents have models of their own.")
        return team

    @cached_property
    def model(self) -> ChatCompletionClient:
        return self._model(self.options.model or self.configured_model)

    def _model(self, wanted: Any) -> ChatCompletionClient:
        """A client, from a client, a variable's name, a model's name, or None for the default."""
        if isinstance(wanted, str) and (value := self.variables.get(wanted)) is not None:
            wanted = value
        elif isinstance(wanted, str) and wanted.isidentifier():
            clients = self.variables.names(lambda value: isinstance(value, ChatCompletionClient))
            if get_close_matches(wanted, clients, cutoff=0.8):
                hint = "If it is a model's name, put it in a variable."
                raise unknown("variable", wanted, clients, hint)
        if isinstance(wanted, ChatCompletionClient):
            return wanted
        if not isinstance(wanted, str | None):
            raise UsageError(f"A model is a client or a name, not {_a(wanted)}.")
        return magnb.default_model(wanted)

    def _members(self, name: str) -> list[Participant]:
        if (value := self.variables.get(name)) is None:
            known = self.variables.names(lambda value: isinstance(value, Participant))
            if name == self.options.names[0]:
                raise unknown("team, kind or agent", name, [*known, *KINDS])
            if kind_of(name):
                raise UsageError(f"The kind of team comes first, as in: %%team {name} poet critic")
            raise unknown("agent", name, known)
        members = list(value) if isinstance(value, list | tuple) else [value]
        if not members or not all(isinstance(member, Participant) for member in members):
            raise UsageError(f"{name} is {_a(value)}, not one of magnb's agents or teams.")
        return members

    def _agent(self, name: str, spec: AgentSpec) -> Participant:
        settings = spec.model_dump(exclude_none=True, exclude={"model", "tools"})
        if spec.system_message:  # Whoever chooses speakers needs to know what it is for.
            settings.setdefault("description", spec.system_message.strip()[:300])
        given = [tool for name in spec.tools for tool in self._tools(name)]
        return magnb.AssistantAgent(
            name,
            self._model(spec.model) if spec.model else self.model,
            tools=[tool for tool in given if not isinstance(tool, magnb.Workbench)],
            workbench=[tool for tool in given if isinstance(tool, magnb.Workbench)],
            **settings,
        )

    def _tools(self, name: str) -> list[Any]:
        if (value := self.variables.get(name)) is None:
            raise unknown("tool", name, self.variables.names(_is_tool))
        tools = list(value) if isinstance(value, list | tuple) else [value]
        if not all(map(_is_tool, tools)):
            raise UsageError(f"{name} is {_a(value)}, not a function, a tool or a workbench.")
        return tools


def kind_of(word: str) -> str:
    """The kind of team that a word names, or else an empty string."""
    kind = word.lower().replace("_", "-")
    return kind if kind in KINDS else ""


def _check_handoffs(kind: str, members: list[Participant], specs: Mapping[str, AgentSpec]) -> None:
    targets = [*(member.name for member in members), "user"]
    for name, spec in specs.items():
        if spec.handoffs and kind != "swarm":
            raise UsageError(f"{name} has handoffs, which only a swarm follows: use %%team swarm.")
        for target in spec.handoffs:
            if target not in targets:
                raise unknown(f"handoff of {name}", target, targets)
    first = members[0]
    plain = isinstance(first, magnb.AssistantAgent)  # Other agents may hand off unannounced.
    if kind == "swarm" and plain and len(members) > 1 and not first.describe().handoffs:
        raise UsageError(
            f"{first.name} starts this swarm and has no handoffs, so nobody else could speak. "
            f"Give it, say, handoffs: [{members[1].name}]."
        )


def _is_tool(value: Any) -> bool:
    if isinstance(value, magnb.BaseTool | magnb.Workbench):
        return True
    return not isinstance(value, type) and (callable(value) or hasattr(value, "run_json"))


def _a(value: Any) -> str:
    return "a class" if isinstance(value, type) else f"of type {type(value).__name__}"
