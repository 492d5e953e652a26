"""Saved state as a tree: who remembers what, and whose turn is next.

It reads plain JSON leniently, since the state may be AutoGen's, or of a class of the user's own.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

from magnb.display.budget import count
from magnb.display.cast import COLOURS, SLATE

_LISTS = {
    "llm_context": "Remembers",
    "own_context": "Remembers",
    "message_buffer": "Has yet to read",
    "message_thread": "The thread holds",
}
_BOOKKEEPING = {"type", "version", "open_task", "termination", "attachments"}


@dataclass
class Node:
    name: str
    colour: str
    type: str = ""
    lists: list[tuple[str, list[tuple[str, str]]]] = field(default_factory=list)
    """Titles, each with the source and text of some messages."""
    fields: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    interrupted: bool = False
    speaks_next: bool = False
    outlook: str = ""
    """For a team, what happens when it runs again."""


def tree(state: Any, name: str = "", colour: str = SLATE) -> Node:
    node = Node(name, colour)
    _read(node, state if isinstance(state, Mapping) else {"state": state})
    return node


def _read(node: Node, state: Mapping[str, Any]) -> None:
    node.type = str(state.get("type", ""))
    for key, value in state.items():
        if key == "agent_states" and isinstance(value, Mapping):
            _read_team(node, value)
        elif key == "agent_state" and isinstance(value, Mapping):
            _read(node, value)  # A member and its container are one node.
        elif key == "inner_team_state":
            node.children.append(tree(value, "its team"))
        elif key == "tool_states" and isinstance(value, list):
            node.children += [tree(team, name) for name, team in _agents_in(value)]
        elif key == "unfinished_turn":
            node.interrupted |= bool(value)
        elif key in _LISTS and (messages := _messages(value)) is not None:
            if messages or key != "message_buffer":
                node.lists.append((f"{_LISTS[key]} {count(len(messages), 'message')}", messages))
        elif messages := _messages(value) if key not in _BOOKKEEPING else None:
            node.lists.append((f"{key} holds {count(len(messages), 'message')}", messages))
        elif key not in _BOOKKEEPING and value not in (None, "", [], {}):
            node.fields[key] = _text(value)


def _read_team(node: Node, states: Mapping[str, Any]) -> None:
    managers = {n: s for n, s in states.items() if isinstance(s, Mapping) and "message_thread" in s}
    members = [name for name in states if name not in managers]
    speakers = [name for state in managers.values() for name in _next_speakers(state, members)]
    node.outlook = f"Next: {' and '.join(speakers) or 'the manager will choose'}."
    for name, colour in [*zip(managers, cycle([SLATE])), *zip(members, cycle(COLOURS))]:
        node.children.append(child := tree(states[name], name, colour))
        child.speaks_next = name in speakers


def _next_speakers(state: Mapping[str, Any], members: list[str]) -> list[str]:
    if waiting := state.get("pending_speakers") or state.get("ready"):
        return [str(name) for name in waiting]
    if isinstance(index := state.get("next_speaker_index"), int) and members:
        return [members[index % len(members)]]
    if "current_speaker" in state:
        for message in reversed(state["message_thread"]):
            if message.get("type") == "HandoffMessage":
                return [message["target"]]
            if message.get("source") in members:
                break
        return [state["current_speaker"]] if state["current_speaker"] else members[:1]
    return ["the start of the graph"] if "ready" in state else []


def _agents_in(value: Any, name: str = "tool") -> list[tuple[str, Any]]:
    """The states of the agents and teams that serve as tools."""
    if isinstance(value, list):
        return [found for item in value for found in _agents_in(item, name)]
    if not isinstance(value, Mapping):
        return []
    if "llm_context" in value or "agent_states" in value:
        return [(f"{name} (a tool)", value)]
    return [found for key, item in value.items() for found in _agents_in(item, key)]


def _messages(value: Any) -> list[tuple[str, str]] | None:
    """A list of dumped messages without their ids and times. None if it is something else."""
    items = value.get("messages") if isinstance(value, Mapping) else value
    if not isinstance(items, list):
        return None
    if not all(isinstance(item, Mapping) and "type" in item for item in items):
        return None
    roles = {"SystemMessage": "system", "FunctionExecutionResultMessage": "tool"}
    return [
        (str(item.get("source") or roles.get(item["type"], "")), _content(item.get("content", "")))
        for item in items
    ]


def _content(content: Any) -> str:
    match content:
        case list():
            return " ".join(map(_content, content))
        case {"name": name, "arguments": arguments}:
            return f"{name}({arguments})"
        case {"call_id": _, "content": result}:
            return str(result)
        case {"data": str()}:
            return "[image]"
    return _text(content)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
