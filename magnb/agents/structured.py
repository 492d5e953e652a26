"""Replies that must be an instance of a pydantic model."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from magnb.core.errors import ModelError, explain
from magnb.core.messages import StructuredMessage
from magnb.core.text import json_objects, shorten


def message_type(content_type: type[BaseModel]) -> type[StructuredMessage[Any]]:
    return StructuredMessage[content_type]  # type: ignore[valid-type]


def parse(content_type: type[BaseModel], text: str) -> BaseModel:
    """Validate a reply here, whatever the server promised. It may be in prose or a fence."""
    try:
        with suppress(ValidationError):
            return content_type.model_validate_json(text)
        return content_type.model_validate(next(json_objects(text), text))
    except ValidationError as error:
        raise ModelError(
            f"The reply is not a valid {content_type.__name__} ({explain(error)}): "
            f"{shorten(text, 300)!r}. Run again to retry."
        ) from None
