"""Turns `%%team` into a top-level `await`.

IPython never awaits a magic, and a kernel hears buttons best while its cell is awaiting.
"""

import re
import traceback

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell

_CALL = re.compile(r"^(\w+ = )?get_ipython\(\)\.run_(?:cell|line)_magic\('team', ")
_AWAITED = r"\1await get_ipython().magics_manager.registry['TeamMagics'].run("


def await_team(lines: list[str]) -> list[str]:
    """An input transformer. It sees a cell after IPython has made calls of its magics."""
    if not any(map(_CALL.match, lines)) or not _can_await():
        return lines
    return [_CALL.sub(_AWAITED, line) for line in lines]


def _can_await() -> bool:
    shell = get_ipython()
    if (
        shell is None
        or not shell.autoawait
        or shell.loop_runner != shell.loop_runner_map["asyncio"][0]
    ):
        return False
    # A cell inside another, as under %%time or %%capture, is run without a loop of its own.
    running = InteractiveShell.run_code.__code__
    return not any(frame.f_code is running for frame, _ in traceback.walk_stack(None))
