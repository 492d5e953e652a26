"""Choosing a speaker with a small model.

Asked for just a name, such a model gives the first one listed. It chooses well if it has seen
examples, and must first say what skill is needed.
"""

from collections.abc import Sequence

from magnb import prompts
from magnb.core.llm import LLMMessage, ResponseFormat, UserMessage, parse_dialogue
from magnb.core.text import fill, json_objects
from magnb.models.signatures import exactly


def request(roles: str, history: str) -> list[LLMMessage]:
    case = fill(prompts.GUIDED_SELECTOR_CASE, roles=roles, history=history)
    return [*parse_dialogue(prompts.GUIDED_SELECTOR), UserMessage(content=case, source="user")]


def reply_format(candidates: Sequence[str]) -> ResponseFormat:
    schema = exactly(needs={"type": "string", "maxLength": 60}, member={"enum": list(candidates)})
    return ResponseFormat(name="selection", json_schema=schema)


def member_in(reply: str) -> str:
    return str(next(json_objects(reply), {}).get("member", reply))
