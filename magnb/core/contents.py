"""What agents' events carry besides text: memories and code."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import ConfigDict

from magnb.core.media import Image
from magnb.core.value import Value


class MemoryMimeType(StrEnum):
    TEXT = "text/plain"
    JSON = "application/json"
    MARKDOWN = "text/markdown"
    IMAGE = "image/*"
    BINARY = "application/octet-stream"


class MemoryContent(Value):
    model_config = ConfigDict(ser_json_bytes="base64")

    content: str | bytes | Image | dict[str, Any]
    mime_type: MemoryMimeType | str = MemoryMimeType.TEXT
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class CodeBlock:
    code: str
    language: str


@dataclass(frozen=True)
class CodeResult:
    exit_code: int
    output: str
