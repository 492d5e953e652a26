"""MCP's content blocks, as text and pictures."""

import json
from contextlib import suppress
from typing import Any

from magnb.core.media import Image
from magnb.tools.workbench import ToolResult, as_content


def part_of(block: Any) -> str | Image:
    block = getattr(block, "resource", block)
    if hasattr(block, "text"):
        return str(block.text)
    if data := getattr(block, "data", None) or getattr(block, "blob", None):
        with suppress(ValueError):
            return Image(data=data)
        return f"[Data of type {block.mime_type}, which cannot be shown.]"
    return f"[Resource: {block.uri}]" if hasattr(block, "uri") else "[Content of an unknown kind.]"


def tool_result(name: str, reply: Any) -> ToolResult:
    parts = [part_of(block) for block in reply.content]
    if not parts and reply.structured_content is not None:
        parts = [json.dumps(reply.structured_content, ensure_ascii=False)]
    return ToolResult(name=name, result=list(map(as_content, parts)), is_error=reply.is_error)
