"""Clocks, and the tables that rows report in."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: object) -> None:
        self.rows.append([_cell(cell) for cell in cells])

    def __str__(self) -> str:
        lines = [self.columns, ["---", *["--:"] * (len(self.columns) - 1)], *self.rows]
        return f"{self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        digits = 0 if isinstance(value, int) or value >= 10 else 1 if value >= 5 else 2
        return f"{value:,.{digits}f}"
    return "" if value is None else str(value)


def milliseconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = 1
) -> float:
    """The least that `work` takes, by default in CPU time, which other programs disturb least."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = clock()
        work()
        times.append(clock() - started)
    return min(times) * 1000
