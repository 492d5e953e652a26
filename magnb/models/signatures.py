"""A tool's schema in the two forms that a small model needs: a line to read, a shape to fill."""

import json
from typing import Any

from magnb.core.llm import ToolSchema
from magnb.core.text import shorten

_MAX_DESCRIPTION = 300
_MAX_NESTING_SHOWN = 4
_ALTERNATIVES = ("anyOf", "oneOf", "allOf", "prefixItems")


def exactly(**properties: Any) -> dict[str, Any]:
    """The schema of an object with these properties, in this order, and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def signature(tool: ToolSchema) -> str:
    """Such as `area(shape: "disc" | "square", size: number): The area of a shape.`"""
    root = tool.get("parameters", {})
    description = shorten(tool.get("description", ""), _MAX_DESCRIPTION)
    properties = root.get("properties", {})
    notes = [
        f"{name}: {shorten(schema['description'], _MAX_DESCRIPTION)}"
        for name, schema in properties.items()
        if isinstance(schema, dict) and schema.get("description")
    ]
    explained = description + (f" ({'; '.join(notes)})" if notes else "")
    return f"{tool['name']}({_fields(root, root, 0)}): {explained}".removesuffix(": ")


def _fields(schema: dict[str, Any], root: dict[str, Any], depth: int) -> str:
    return ", ".join(
        f"{name}{'' if name in schema.get('required', ()) else '?'}: {_type(field, root, depth)}"
        for name, field in schema.get("properties", {}).items()
    )


def _type(schema: Any, root: dict[str, Any], depth: int) -> str:
    if not isinstance(schema, dict) or depth > _MAX_NESTING_SHOWN:
        return "any"
    if "$ref" in schema:
        return _type(_referred(schema["$ref"], root), root, depth + 1)
    if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return " | ".join(_type(option, root, depth + 1) for option in options)
    if "items" in schema:
        return f"[{_type(schema['items'], root, depth + 1)}]"
    if schema.get("properties"):
        return f"{{{_fields(schema, root, depth + 1)}}}"
    kind = schema.get("format") or schema.get("type", "any")
    return " | ".join(kind) if isinstance(kind, list) else str(kind)


def arguments_schema(tool: ToolSchema, definitions: dict[str, Any]) -> Any:
    """The structure of a tool's arguments, fit to stand inside a larger schema.

    What it refers to is added to `definitions`, under names that no other tool uses. Patterns and
    bounds are left to the tool's own validation, since servers refuse many of them.
    """
    root = tool.get("parameters", {})
    renamed: dict[str, str] = {}

    def shape(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return {}
        if reference := schema.get("$ref"):
            if reference not in renamed:
                name = renamed[reference] = f"d{len(definitions)}"
                definitions[name] = {}  # Takes the name first, as the definition may refer to it.
                definitions[name] = shape(_referred(reference, root))
            return {"$ref": f"#/$defs/{renamed[reference]}"}
        kept = {key: schema[key] for key in ("type", "enum", "const", "required") if key in schema}
        kept |= {key: list(map(shape, schema[key])) for key in _ALTERNATIVES if key in schema}
        if "items" in schema:
            kept["items"] = shape(schema["items"])
        if "properties" in schema:
            kept["properties"] = {key: shape(each) for key, each in schema["properties"].items()}
        if kept.get("type") == "object":
            others = schema.get("additionalProperties", "properties" not in schema)
            kept["additionalProperties"] = shape(others) if isinstance(others, dict) else others
        return kept

    return shape({"type": "object", "properties": {}} | root)


def _referred(reference: str, root: dict[str, Any]) -> Any:
    """What a `$ref` points to within `root`. Anything else, such as a URL, allows any value."""
    found: Any = root if reference.startswith("#") else {}
    for step in reference.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        found = found.get(step, {}) if isinstance(found, dict) else {}
    return found
