"""Asking for JSON as firmly as the server allows: by schema, by JSON mode, or in words."""

import json
from dataclasses import replace
from typing import Any

from magnb import prompts
from magnb.core.llm import CreateResult, ResponseFormat, UserMessage, text_of
from magnb.core.text import fill, json_objects
from magnb.models.client import ModelRequest, build_request
from magnb.models.openai.quirks import Quirk

_STRICT_KEYWORDS = {
    *("type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


def from_option(option: Any) -> ResponseFormat | None:
    """The `response_format` option, which is a pydantic model or a dict in OpenAI's form."""
    if not isinstance(option, dict):
        return None if option is None else build_request([], json_output=option).response_format
    if given := option.get("json_schema"):
        return ResponseFormat(name=given.get("name", "reply"), json_schema=given.get("schema"))
    return None if option.get("type") == "text" else ResponseFormat()


def stepped_down(request: ModelRequest, quirks: set[Quirk]) -> ModelRequest:
    """The request with a format that the server takes. What that loses is said in the prompt."""
    wanted = request.response_format
    if wanted is None:
        return request
    plain = None if Quirk.NO_JSON_MODE in quirks else ResponseFormat()
    if wanted.json_schema is None:
        sent, words = plain, prompts.JSON_OBJECT
        # OpenAI refuses JSON mode unless the prompt has the word.
        if any("json" in text_of(message).lower() for message in reversed(request.messages)):
            return replace(request, response_format=sent)
    elif quirks & {Quirk.NO_SCHEMA, Quirk.IGNORES_SCHEMA}:
        sent = plain if Quirk.NO_SCHEMA in quirks else wanted
        words = fill(prompts.JSON_SCHEMA, schema=json.dumps(wanted.json_schema, ensure_ascii=False))
    else:
        return request
    messages = [*request.messages, UserMessage(content=words, source="user")]
    return replace(request, messages=messages, response_format=sent)


def was_ignored(wanted: ResponseFormat | None, reply: CreateResult) -> bool:
    """Whether a finished reply shows that the model was not held to the schema, nor knew it."""
    schema = wanted.json_schema if wanted else None
    if not schema or schema.get("type") != "object" or reply.finish_reason != "stop":
        return False
    keys = schema.get("properties", {}).keys() if schema.get("required") else None
    return not any(not keys or keys & found for found in json_objects(str(reply.content)))


def schema_fields(wanted: ResponseFormat) -> dict[str, Any]:
    """A schema as both protocols describe it. It is strict if that keeps its meaning."""
    name = "".join(c if c.isascii() and c.isalnum() else "_" for c in wanted.name)[:64]
    schema = wanted.json_schema or {}
    try:
        return {"name": name, "schema": _closed(schema), "strict": schema.get("type") == "object"}
    except _NotStrictError:
        return {"name": name, "schema": schema, "strict": False}


class _NotStrictError(Exception):
    pass


def _closed(schema: Any) -> dict[str, Any]:
    """A copy whose objects allow no other keys. Strict mode needs that, and every key required."""
    if not isinstance(schema, dict) or not schema.keys() <= _STRICT_KEYWORDS:
        raise _NotStrictError
    if len(schema) > 1 if "$ref" in schema else not schema.keys() & {"type", "anyOf"}:
        raise _NotStrictError
    closed = dict(schema)
    if schema.get("type") == "object":
        keys = schema.get("properties")
        if (
            not keys
            or schema.get("additionalProperties")
            or {*keys} != {*schema.get("required", ())}
        ):
            raise _NotStrictError
        closed["additionalProperties"] = False
    for group in schema.keys() & {"properties", "$defs"}:
        closed[group] = {name: _closed(part) for name, part in schema[group].items()}
    if "items" in schema:
        closed["items"] = _closed(schema["items"])
    if "anyOf" in schema:
        closed["anyOf"] = [_closed(part) for part in schema["anyOf"]]
    return closed
