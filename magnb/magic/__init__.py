"""`%%team`: parse the cell, call the public API, display.

Only IPython is imported until a cell runs, so that `%load_ext magnb` is instant.
"""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext magnb` calls."""
    from magnb.magic.awaiting import await_team
    from magnb.magic.magics import TeamMagics

    shell.register_magics(TeamMagics)
    if await_team not in shell.input_transformers_post:
        shell.input_transformers_post.append(await_team)
