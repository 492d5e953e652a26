"""The magic itself."""

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import traitlets
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from magnb.display.live.slot import Slot
from magnb.magic import arguments, body
from magnb.magic.variables import Variables

if TYPE_CHECKING:
    from magnb.agents.base import BaseChatAgent
    from magnb.runs.participant import Participant
    from magnb.runs.result import TaskResult


@magics_class
class TeamMagics(Magics):
    shell: Any

    model = traitlets.Any(
        None, help="The default model: a model client, or a model's name.", config=True
    )

    # Quoted, because traitlets evaluates the annotations, and importing the classes is slow.
    last_team: "Participant | None" = None  # noqa: UP037
    last_options = Namespace()
    folder_agents: "Sequence[BaseChatAgent]" = ()  # noqa: UP037

    @property
    def variables(self) -> Variables:
        return Variables(self.shell.user_ns, self.shell.user_ns_hidden)

    @no_var_expand
    @line_cell_magic
    def team(self, line: str, cell: str = "") -> TaskResult:
        """Give a team of agents the task in this cell, and watch it work.

        %%team                        ready-made agents, led by Magentic-One
        %%team crew -o result         the team in the variable crew
        %%team selector poet critic   a new team of these agents
        %team                         carry on where the last team stopped

        {{name}} in the task is the notebook's variable. The latest result is in _run.
        """
        # Only a cell that cannot await comes this way: see `awaiting`.
        from magnb.runs.blocking import blocking

        return blocking(self.run(line, cell, awaited=False))

    team.__doc__ = f"{team.__doc__}\n{arguments.PARSER.format_help()}"

    async def run(self, line: str, cell: str = "", *, awaited: bool = True) -> TaskResult:
        options = arguments.parse(line, self.variables)
        front_matter, task = body.split(cell)
        if not options.raw:
            task = self.variables.fill(task)
        with Slot(awaited=awaited) as slot:
            slot.show_task(task)
            from magnb.magic.running import run_cell  # Slow the first time, so the task is first.

            return await run_cell(self, options, front_matter, task, slot)
