"""The compact ledger's request: worked examples, the team, and the thread in the examples' form.

Each message of the orchestrator keeps the model's reply in its metadata. So the request follows
from the thread alone, and a saved or forked team makes the same one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from magnb import prompts
from magnb.agents.assistant import AssistantAgent
from magnb.agents.code_executor import CodeExecutorAgent
from magnb.core import messages as m
from magnb.core.llm import AssistantMessage, FunctionCall, LLMMessage, parse_dialogue
from magnb.core.text import fill, json_objects, shorten
from magnb.models.signatures import arguments_schema, signature
from magnb.prompts import compact_ledger as texts
from magnb.runs.participant import Participant
from magnb.teams.magentic_one.planner import user

_MAX_RESTATED_CHARACTERS = 600
_RESERVED_KEYS = ("reasoning", "missing", "answer", "answer_from", "cannot")


@dataclass
class TeamOptions:
    """The steps that a team offers, under the names by which the model chooses them."""

    description: str = ""
    schemas: dict[str, Any] = field(default_factory=dict)
    definitions: dict[str, Any] = field(default_factory=dict)
    tools: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each step that is a call, the member and its own name for the tool."""
    takes_instructions: bool = False


async def describe_team(members: Sequence[Participant]) -> TeamOptions:
    tool_lists = [await a.list_tools() if isinstance(a, AssistantAgent) else [] for a in members]
    options, lines = TeamOptions(takes_instructions=not all(tool_lists)), list[str]()
    names = [*_RESERVED_KEYS, *(tool["name"] for tools in tool_lists for tool in tools)]
    for member, tools in zip(members, tool_lists, strict=True):
        instructions = member.describe().system_message
        has_instructions = instructions not in (None, prompts.ASSISTANT)
        lines.append(f"{member.name}: {' '.join(member.description.split())}")
        if tools and has_instructions and instructions != member.description:
            lines.append(fill(texts.MEMBER_RULES, rules=instructions))  # They bind its calls.
        for tool in tools:
            # A small model that must name the member first often cannot reach the right tool.
            prefix = f"{member.name}." if names.count(tool["name"]) > 1 else ""
            lines.append(f"- {prefix}{signature(tool)}")
            options.schemas[prefix + tool["name"]] = arguments_schema(tool, options.definitions)
            options.tools[prefix + tool["name"]] = member.name, tool["name"]
        # Where every member has tools, a member that is asked in words invents their results.
        if options.takes_instructions:
            lines += [f"- ask {member.name}"] if has_instructions or not tools else []
            options.schemas[f"ask {member.name}"] = {"type": "string"}
    return replace(options, description="\n".join(lines))


async def build_prefix(members: Sequence[Participant], text: str) -> list[LLMMessage]:
    """The instructions and examples, and then a message with the team's description and `text`."""
    options = await describe_team(members)
    parts = [texts.INSTRUCTIONS, texts.TOOL_EXAMPLES]
    if options.takes_instructions:
        parts.append(texts.INSTRUCTION_EXAMPLES)
    if any(isinstance(member, CodeExecutorAgent) for member in members):
        parts.append(texts.CODE_EXAMPLES)
    return [
        *parse_dialogue("\n".join(parts)),
        user(fill(texts.TEAM, team=options.description) + text),
    ]


def format_thread(thread: Sequence[m.BaseMessage], task: str, team_key: str) -> list[LLMMessage]:
    """The thread as chat turns. `team_key` marks the messages of this team's orchestrator."""
    chat = [
        message
        for message in thread
        if isinstance(message, m.BaseChatMessage)
        and (
            message.metadata.get("led_team", team_key) == team_key
            or "is_answer" in message.metadata
        )
    ]  # Of a nested orchestrator's messages, only the answer is a report.
    turns, additions, steps_left = list[LLMMessage](), list[str](), ""
    for is_own, group in groupby(
        chat, lambda message: message.metadata.get("led_team") == team_key
    ):
        for message in group:
            fields = message.metadata
            reply = AssistantMessage(content=fields.get("reply", ""), source=message.source)
            steps_left = fields.get("left", "") if is_own else steps_left
            if not is_own:
                turns.append(_format_report(message))
                is_steering = message.source == "user" and isinstance(message, m.TextMessage)
                additions += [message.to_text()] if is_steering else []
            elif "task" in fields:  # A task ledger.
                task = fields["task"]
                turns += [user(fields["question"]), reply, user(texts.START + fields["first_step"])]
            else:
                turns.append(reply)
                additions = [] if "is_answer" in fields else additions
        # Without the task in sight, a small model goes on past the answer.
        report, restated = turns[-1].content, fill(texts.TASK, task=" ".join([task, *additions]))
        if not is_own and isinstance(report, str) and len(restated) <= _MAX_RESTATED_CHARACTERS:
            not_done = fill(texts.NOT_DONE, steps=steps_left) if steps_left else ""
            turns[-1] = user(f"{report}\n{restated}{not_done}")
    return turns


def _format_report(message: m.BaseChatMessage) -> LLMMessage:
    if isinstance(message, m.MultiModalMessage):
        return message.to_model_message()
    if isinstance(message, m.ToolCallSummaryMessage):
        calls = ", ".join(map(_format_call, message.tool_calls))
        label = f"{calls} failed" if m.is_error(message) else f"{calls} returned"
    else:
        label = f"{message.source} failed" if m.is_error(message) else message.source
    return user(f"{label}: {message.to_model_text()}")


def _format_call(call: FunctionCall) -> str:
    values = next(json_objects(call.arguments), {}).values()
    return f"{call.name}({shorten(', '.join(map(str, values)))})"
