"""Who takes part in a run: each participant's name, colour and lane."""

from dataclasses import dataclass

from magnb.core.profile import Profile

# White text is legible on each of these, and each stands out on a light page and on a dark one.
COLOURS = ("#2f6fd0", "#0b7f78", "#8455c9", "#b8438a", "#5f7a1c", "#1c7899", "#96622e", "#5b62d6")
SLATE = "#626e80"

_TITLES = {
    "magentic-one": "Magentic-One team",
    "round-robin": "Round-robin team",
    "selector": "Selector team",
    "swarm": "Swarm",
    "graph": "Graph flow",
}
_MANAGERS = {"magentic-one": "Orchestrator", "selector": "Selector"}


@dataclass(frozen=True, order=True)
class Lane:
    place: tuple[int, ...]
    """Its position in its team, after that team's position in any outer one."""
    name: str
    colour: str

    @property
    def depth(self) -> int:
        return len(self.place) - 1


class Palette(dict[str, str]):
    """A colour for each name. A team's picture and its runs agree on them."""

    def __init__(self, profile: Profile) -> None:
        level = profile.members if profile.manager else [profile]
        while level:
            for member in level:
                self[member.name]
            level = [inner for member in level for inner in member.members]

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, COLOURS[len(self) % len(COLOURS)])


class Cast:
    """The lanes of a run. People come first, then a team's manager, then its members."""

    def __init__(self, profile: Profile) -> None:
        self.palette = Palette(profile)
        self.lanes: dict[tuple[int, ...], Lane] = {}
        self._by_name: dict[tuple[tuple[int, ...], str, bool], Lane] = {}

    def person(self, name: str) -> Lane:
        return self._lane((), -2, name, SLATE)

    def manager(self, team: Profile, within: tuple[int, ...]) -> Lane:
        return self._lane(within, -1, manager_of(team), SLATE)

    def lane(self, team: Profile, within: tuple[int, ...], name: str) -> Lane:
        """The lane of whoever goes by `name` in a team that is nested at `within`."""
        is_own = team.manager and name in (team.manager, team.name)
        if is_own and all(member.name != name for member in team.members):
            return self.manager(team, within)
        return self._lane(within, len(self._by_name), name, self.palette[name])

    def _lane(self, within: tuple[int, ...], position: int, name: str, colour: str) -> Lane:
        new = Lane((*within, position), name, colour)
        lane = self._by_name.setdefault((within, name, position < 0), new)
        self.lanes[lane.place] = lane
        return lane


def title_of(profile: Profile) -> str:
    return _TITLES.get(profile.kind, profile.kind)


def manager_of(profile: Profile) -> str:
    return _MANAGERS.get(profile.kind, "Manager")


def is_led(profile: Profile) -> bool:
    """Whether a manager picks each speaker freely, with no routes to follow."""
    return bool(profile.manager) and not profile.routes and profile.kind not in ("swarm", "graph")


def models_of(profile: Profile) -> list[tuple[str, str]]:
    """The origin and name of each model in a team."""
    own = [(profile.origin or "live", profile.model)] if profile.model else []
    return own + [model for member in profile.members for model in models_of(member)]


def provenance(origin: str, model: str) -> str:
    """Where replies come from, in words."""
    if origin == "scripted":
        return "scripted replies"
    return f"recorded from {model}" if origin == "recorded" else f"live: {model}"
