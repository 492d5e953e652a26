"""The body of the cell: front matter, if it starts with `---`, and then the task."""

import re

from IPython.core.error import UsageError

_RULE = re.compile(r"^---[^\S\n]*$\n?", re.MULTILINE)
# Front matter with its first rule missing or mistyped, or with a code fence round it.
_MISPLACED = re.compile(r"(```\w*\n)?([-–—]+ *\n)?agents: *\n", re.IGNORECASE)


def split(cell: str) -> tuple[str, str]:
    """The front matter and the task. Either may be empty."""
    body = re.sub(r"\r\n?", "\n", cell).strip().removeprefix("\N{BOM}").lstrip()
    if not _RULE.match(body):
        if _MISPLACED.match(body) and _RULE.search(body):
            raise UsageError("To define agents, make --- the first line below %%team.")
        return "", body
    _, *parts = _RULE.split(body, maxsplit=2)
    if len(parts) < 2:
        raise UsageError("The front matter starts with --- but has no second --- to end it.")
    return parts[0], parts[1].strip()
