"""One run of the magic: find or assemble the team, and show it working."""

import asyncio
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError

import magnb
from magnb.core.errors import OneLineError
from magnb.display.console import follow
from magnb.display.live.slot import Slot
from magnb.magic import settings
from magnb.magic.assembly import Assembly
from magnb.magic.front_matter import AgentSpec, read_agents
from magnb.runs.blocking import on_interrupt
from magnb.runs.participant import Participant
from magnb.runs.result import TaskResult
from magnb.teams.roster import Roster

if TYPE_CHECKING:
    from magnb.magic.magics import TeamMagics

LAST_RUN = "_run"
"""The notebook variable that always holds the latest result."""


class Interrupted(OneLineError):
    """Ends the cell, and Run All with it."""


async def run_cell(
    magics: TeamMagics, options: Namespace, front_matter: str, task: str, slot: Slot
) -> TaskResult:
    specs = read_agents(front_matter, str if options.raw else magics.variables.fill)
    team = _existing_team(magics, options, specs, task)
    if team is not None and team is magics.last_team and not task:
        for name in settings.NAMES:  # Carrying on keeps the limits that were set.
            setattr(options, name, getattr(options, name) or getattr(magics.last_options, name))
        if not options.record:
            options.replay = options.replay or magics.last_options.replay
    with ExitStack() as stack:
        with _as_usage_errors():
            stack.enter_context(_recorder(options))
            if options.autosave and Path(options.autosave).expanduser().is_dir():
                raise UsageError(f"--autosave needs a file, and {options.autosave} is a folder.")
            team = team or await _new_team(magics, options, specs, task)
        changes = settings.settings_for(team, options)
        if options.reset:
            await team.reset()
        magics.last_team, magics.last_options = team, options
        earlier = team.last_result
        try:
            with settings.applied(team, changes), _interruptible():
                stream = team.run_stream(task=task or None)
                result: TaskResult = await follow(stream, slot, step=options.step)
                return result
        finally:
            if team.last_result is not earlier:
                names = filter(None, [LAST_RUN, options.output])
                magics.shell.user_ns.update(dict.fromkeys(names, team.last_result))


def _existing_team(
    magics: TeamMagics, options: Namespace, specs: Mapping[str, AgentSpec], task: str
) -> Participant | None:
    """The team or agent to run as it is, if the cell names one or means the last one."""
    team = None
    if not (options.names or specs or task or options.folder):
        team = magics.last_team
    elif len(options.names) == 1 and not specs and not options.folder:
        team = magics.variables.get(options.names[0])
        team = team.team if isinstance(team, TaskResult) else team
    if not isinstance(team, Participant):
        return None
    if options.model:
        raise UsageError(f"--model is for a new team. {team.name} already has its models.")
    if options.reset and not task:
        raise UsageError("--reset forgets the task, so give a new one below a %%team line.")
    if not task and isinstance(team, Roster) and _is_new(team):
        raise UsageError("This team has no task to carry on with. Give one below a %%team line.")
    return team


def _is_new(team: Roster) -> bool:
    return not team.state.message_thread and not getattr(team.state, "task", "")


async def _new_team(
    magics: TeamMagics, options: Namespace, specs: Mapping[str, AgentSpec], task: str
) -> Participant:
    """An assembled team. It keeps its settings, so that `result.team` and forks have them."""
    assembly = Assembly(options, magics.variables, magics.model)
    team = assembly.team(specs)
    if assembly.folder_agents:  # Or every such cell would leave a kernel running.
        for agent in magics.folder_agents:
            await agent.close()
        magics.folder_agents = assembly.folder_agents
    if not isinstance(team, magnb.MagenticOneGroupChat):
        team.termination_condition = settings.Until("TERMINATE")  # As assistants are told to say.
    vars(team).update(settings.settings_for(team, options))
    if not task:
        if not (options.autosave and Path(options.autosave).expanduser().is_file()):
            raise UsageError("There is no task. Write it on the lines below %%team.")
        team.load(options.autosave)
    return team


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    """What the public API refuses to build is, here, a mistake in the cell."""
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        raise UsageError(" ".join(str(error).split())) from None


def _recorder(options: Namespace) -> AbstractContextManager[Any]:
    if options.record:
        return magnb.recording(options.record)
    return magnb.replaying(options.replay) if options.replay else nullcontext()


@contextmanager
def _interruptible() -> Iterator[None]:
    """Make Interrupt cancel the run at once. Left to itself, it does not wake an idle loop."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    try:
        with on_interrupt(lambda *_: loop.call_soon_threadsafe(task.cancel)):
            yield
    except asyncio.CancelledError:
        task.uncancel()
        raise Interrupted("The team has stopped. To carry on, run: %team") from None
