"""Small jobs on text: filling prompts, shortening, and finding JSON in a model's reply."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_OBJECT_START = re.compile(r'\{\s*["}]')
_MAX_OBJECTS = 200


def fill(template: str, /, **values: object) -> str:
    """Fill in the `{names}` given. Unlike `str.format`, leave every other brace alone."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)


def shorten(text: str, width: int = 80) -> str:
    """`text` on one line of at most `width` characters."""
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width and len(text) <= width * 4 else line[: width - 1] + "…"


def json_objects(reply: str) -> Iterator[dict[str, Any]]:
    """Each whole JSON object in a reply, outermost first, whatever prose or fence is around it."""
    decoder = json.JSONDecoder(strict=False)
    if not reply.lstrip().startswith("{"):
        reply = reply.split("</think>", 1)[-1]  # Drafts made while reasoning do not count.
    for start in islice(_OBJECT_START.finditer(reply), _MAX_OBJECTS):
        try:
            yield decoder.raw_decode(reply, start.start())[0]
        except ValueError, RecursionError:
            continue
