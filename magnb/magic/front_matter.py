"""Reading the YAML that defines agents in the cell."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml
from IPython.core.error import UsageError
from pydantic import BaseModel, PositiveInt, ValidationError, field_validator

from magnb.core.errors import explain
from magnb.magic.variables import PLACEHOLDER, unknown

MAX_CHARACTERS = 100_000
MAX_DEPTH = 8

# To YAML, braces are structure. So `{{name}}` goes through the parser between two private-use
# characters, and is filled in afterwards, when a value can no longer be anything but text.
_MARKED = re.compile("\ue000([^\ue000\ue001]*)\ue001")


class AgentSpec(BaseModel):
    """An agent, by the names of `AssistantAgent`'s arguments. Tools and models are variables."""

    system_message: str | None = None
    description: str | None = None
    model: str | None = None
    tools: list[str] = []
    handoffs: list[str] = []
    reflect_on_tool_use: bool | None = None
    max_tool_iterations: PositiveInt = 1
    require_approval: bool | list[str] = False

    @field_validator("tools", "handoffs", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        return names.replace(",", " ").split() if isinstance(names, str) else names


def read_agents(text: str, fill: Callable[[str], str]) -> dict[str, AgentSpec]:
    """The agents that the front matter defines. `fill` puts variables in a piece of text."""
    top = _load(text, fill)
    if not isinstance(top, dict):
        raise UsageError("Front matter starts with the line 'agents:'. The task goes after ---.")
    agents = _settings(top, ["agents"], "front matter key").get("agents", {})
    if not isinstance(agents, dict):
        raise UsageError("Under 'agents:', write an indented 'name: instructions' for each agent.")
    return {name: _agent(name, written) for name, written in agents.items()}


def _agent(name: str, written: Any) -> AgentSpec:
    if not name.isidentifier():
        raise UsageError(f"An agent's name is letters, digits and underscores, unlike {name!r}.")
    if isinstance(written, list):
        raise UsageError(f"The agent {name} needs instructions or settings, not a list.")
    if not isinstance(written, dict):
        return AgentSpec(system_message=written)
    try:
        return AgentSpec(**_settings(written, AgentSpec.model_fields, f"setting of {name}"))
    except ValidationError as error:
        raise UsageError(f"In the agent {name}, {explain(error)}.") from None


def _settings(written: dict[str, Any], known: Iterable[str], what: str) -> dict[str, Any]:
    """The settings that have values, whatever the case of their keys."""
    settings = {}
    for key, value in written.items():
        if (name := re.sub("[- ]", "_", key.lower())) not in known:
            raise unknown(what, key, known)
        if name in settings:
            raise UsageError(f"The front matter has {name!r} twice.")
        settings[name] = value
    return {name: value for name, value in settings.items() if value is not None}


def _load(text: str, fill: Callable[[str], str]) -> Any:
    if len(text) > MAX_CHARACTERS:
        hint = "Put long text in a {{variable}}."
        raise UsageError(f"The front matter is over {MAX_CHARACTERS:,} characters. {hint}")
    marked = PLACEHOLDER.sub(lambda match: f"\ue000{match[0][2:-2]}\ue001", text)
    marked = marked.replace("\N{NO-BREAK SPACE}", " ")  # As in indentation copied from a slide.
    try:
        _check(marked)
        root = yaml.compose(marked, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        hint = "Indent with spaces, and put quotes round text that has : # or brackets in it."
        raise _mistake(error.problem_mark, f"{error.problem}. {hint}") from None
    except yaml.YAMLError:
        raise UsageError("The front matter has a control character in it.") from None
    return {} if root is None else _value(root, fill)


def _check(text: str) -> None:
    """Refuse what would be slow to build, or would be read other than as it was meant."""
    depth = 0
    event: Any
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _mistake(event.start_mark, f"it is nested more than {MAX_DEPTH} deep.")
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise _mistake(event.start_mark, "put quotes round text that starts with &, * or !.")
        after = text[event.end_mark.index : event.end_mark.index + 3]
        if isinstance(event, yaml.ScalarEvent) and not event.style and re.match(r" #\w", after):
            raise _mistake(event.end_mark, "# would start a comment. Put quotes round the text.")


def _value(node: yaml.Node, fill: Callable[[str], str]) -> Any:
    """Plain data in which every scalar is text, so that an agent may be called `no`."""
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, fill) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else fill(_unmarked(node.value))
    mapping = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _mistake(key.start_mark, "put quotes round text that starts with a bracket.")
        if (name := _unmarked(key.value)) in mapping:
            raise _mistake(key.start_mark, f"{name!r} is there twice.")
        mapping[name] = _value(value, fill)
    return mapping


def _unmarked(text: str) -> str:
    return _MARKED.sub(r"{{\1}}", text)


def _mistake(mark: Any, problem: str) -> UsageError:
    return UsageError(f"Line {mark.line + 1} of the front matter: {problem}")
