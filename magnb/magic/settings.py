"""The options that change how a team runs, such as `--max-turns`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from IPython.core.error import UsageError

from magnb.conditions.content import TextMentionTermination
from magnb.core.messages import BaseChatMessage, BaseMessage
from magnb.runs.log import current_run
from magnb.runs.participant import Participant

# Each option, and the attribute of a team that it needs.
_ATTRIBUTES = {
    "max_turns": "max_turns",
    "until": "termination_condition",
    "autosave": "autosave",
    "max_stalls": "max_stalls",
    "review_plan": "review_plan",
}
NAMES = tuple(_ATTRIBUTES)


class Until(TextMentionTermination):
    """Stops when a member says the text to the team. A task that mentions it does not count."""

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        if (run := current_run()) is not None and run.turn == 0:
            return None
        return await super().check([m for m in messages if isinstance(m, BaseChatMessage)])

    def __str__(self) -> str:
        return f"a member says {self._text!r}"


def settings_for(team: Participant, options: Namespace) -> dict[str, Any]:
    """The attributes of `team` that the options change, and their new values."""
    if options.step and not hasattr(team, "steering"):
        raise UsageError(f"--step is for a team, and {team.name} is a single agent.")
    settings = {}
    for option, attribute in _ATTRIBUTES.items():
        if (value := getattr(options, option)) is None:
            continue
        if not hasattr(team, attribute):
            needs = "a Magentic-One team" if option in ("max_stalls", "review_plan") else "a team"
            flag = "--" + option.replace("_", "-")
            raise UsageError(f"{flag} is for {needs}, not for this {type(team).__name__}.")
        if option == "until":
            own = getattr(team, attribute)
            value = Until(value) if own is None or isinstance(own, Until) else own | Until(value)
        settings[attribute] = value
    return settings


@contextmanager
def applied(team: Participant, settings: Mapping[str, Any]) -> Iterator[None]:
    """Change a team for one run."""
    before = {attribute: getattr(team, attribute) for attribute in settings}
    vars(team).update(settings)
    try:
        yield
    finally:
        vars(team).update(before)
