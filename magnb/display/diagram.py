"""Lays out a team's routes as boxes and arrows: a star, a ring or, for a graph, layers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from magnb.core.profile import Profile, Route
from magnb.core.text import shorten
from magnb.display.cast import SLATE, Palette, is_led, manager_of

MAX_BOXES = 16
"""A larger team makes no legible picture. Its routes are still listed with its members."""

# A point is a complex number, x + yj, so that directions and distances are plain arithmetic.
Point = complex


@dataclass
class Box:
    label: str
    colour: str
    at: Point = 0j

    @property
    def width(self) -> int:
        return 28 + sum(13 if ord(letter) > 0x2E80 else 8 for letter in self.label)

    def edge_towards(self, point: Point) -> Point:
        """Where a line from the box's middle to `point` leaves it, with a little air."""
        way = point - self.at
        return self.at + way / max(abs(way.real) / (self.width / 2 + 4), abs(way.imag) / 19)


@dataclass
class Arrow:
    """A curve from `start` to `end`, pulled towards `pull`."""

    start: Point
    pull: Point
    end: Point
    label: str
    dashed: bool

    @property
    def middle(self) -> Point:
        return (self.start + 2 * self.pull + self.end) / 4


@dataclass
class Diagram:
    boxes: list[Box]
    arrows: list[Arrow]
    two_way: bool
    words: str
    """The same in words, for a reader who cannot see it."""

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        things = [(box.at, box.width / 2) for box in self.boxes]
        things += [(arrow.middle, 3.5 * len(arrow.label)) for arrow in self.arrows]
        left = min(at.real - reach for at, reach in things) - 8
        right = max(at.real + reach for at, reach in things) + 8
        top, bottom = min(at.imag for at, _ in things), max(at.imag for at, _ in things)
        return round(left), round(top - 20), round(right - left), round(bottom - top + 40)


def diagram(
    profile: Profile, palette: Palette, taken: Mapping[tuple[str, str], int] | None = None
) -> Diagram | None:
    """With `taken`, routes that were followed say how often, and the others are dashed."""
    boxes = {m.name: Box(shorten(m.name, 22), palette[m.name]) for m in profile.members}
    routes, led = profile.routes, is_led(profile)
    if led:
        boxes[hub := " manager"] = Box(manager_of(profile), SLATE)
        routes = [Route(source=hub, target=member.name) for member in profile.members]
    for route in routes:  # A swarm may hand over to somebody outside it.
        boxes.setdefault(route.target, Box(shorten(route.target, 22), SLATE))
    if not 0 < len(boxes) <= MAX_BOXES:
        return None
    pitch = max(box.width for box in boxes.values())
    if led:
        _star(list(boxes.values()), pitch)
    elif profile.kind == "graph" or len(boxes) < 3:
        _layers(boxes, routes, pitch + 56 + 6 * max((len(r.label[:24]) for r in routes), default=0))
    else:
        _ring(list(boxes.values()), pitch)
    arrows = [_arrow(route, routes, boxes, taken) for route in routes]
    words = "; ".join(f"{boxes[r.source].label} to {boxes[r.target].label}" for r in routes)
    return Diagram(list(boxes.values()), arrows, led, words or "No routes")


def _star(boxes: list[Box], pitch: int) -> None:
    *members, hub = boxes
    if len(members) * (pitch + 20) > 640:
        _ring(members, pitch + 30)
        return
    hub.at = complex((len(members) - 1) * (pitch + 20) / 2, -84)
    for index, box in enumerate(members):
        box.at = complex(index * (pitch + 20), 0)


def _ring(boxes: list[Box], pitch: int) -> None:
    across, down = pitch * (0.6 + len(boxes) / 7) + 20, 14 + 15 * len(boxes)
    for index, box in enumerate(boxes):
        angle = 2 * math.pi * index / len(boxes)
        box.at = complex(-across * math.cos(angle), -down * math.sin(angle))


def _layers(boxes: dict[str, Box], routes: list[Route], pitch: int) -> None:
    """Each box goes one layer beyond the furthest that leads to it, leaving loops aside."""
    order: list[str] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for route in routes:
                if route.source == name:
                    visit(route.target)
            order.insert(0, name)

    for name in sorted(boxes, key=lambda name: any(route.target == name for route in routes)):
        visit(name)
    depth: dict[str, int] = {}
    for name in order:
        earlier = [depth[r.source] for r in routes if r.target == name and r.source in depth]
        depth[name] = max(earlier, default=-1) + 1
    too_wide = (max(depth.values()) + 1) * pitch > 900
    for name, box in boxes.items():
        layer = [other for other in boxes if depth[other] == depth[name]]
        aside = layer.index(name) - (len(layer) - 1) / 2
        across, down = complex(depth[name] * pitch, aside * 56), complex(aside * pitch, 0)
        box.at = down + depth[name] * 76j if too_wide else across


def _arrow(
    route: Route,
    routes: list[Route],
    boxes: dict[str, Box],
    taken: Mapping[tuple[str, str], int] | None,
) -> Arrow:
    source, target = boxes[route.source], boxes[route.target]
    times = taken.get((route.source, route.target), 0) if taken else 0
    label = f"{shorten(route.label, 24)} {f'×{times}' if times > 1 else ''}".strip()
    dashed = taken is not None and not times
    if source is target:
        return Arrow(source.at - 14 - 17j, source.at - 76j, source.at + 14 - 19j, label, dashed)
    way = target.at - source.at
    # A straight arrow would lie on its opposite number, or run through a box between the two.
    between = [(box.at - source.at) / way for box in boxes.values()]
    blocked = any(0.01 < at.real < 0.99 and abs(at.imag * way) < 24 for at in between)
    mutual = any((r.source, r.target) == (route.target, route.source) for r in routes)
    bend = 84 if blocked else 28 if mutual else 0
    pull = source.at + way / 2 - 1j * way / abs(way) * bend
    return Arrow(source.edge_towards(pull), pull, target.edge_towards(pull), label, dashed)
