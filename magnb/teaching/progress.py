"""A progress bar, in a notebook or a terminal. It leaves nothing behind in either."""

import sys
import time
from collections import Counter
from typing import Self

from magnb.display.live.slot import Slot

_SECONDS_BETWEEN_DRAWS = 0.1
_WIDTH = 24


class Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        self._verdicts = Counter[str]()
        self._slot = Slot()
        self._in_terminal = self._slot.shell is None and sys.stderr.isatty()
        self._drawn = 0.0

    @property
    def done(self) -> int:
        return self._verdicts.total()

    def add(self, verdict: str) -> None:
        self._verdicts[verdict] += 1
        self.draw()

    def draw(self) -> None:
        if time.monotonic() - self._drawn < _SECONDS_BETWEEN_DRAWS:
            return
        self._drawn = time.monotonic()
        counts = "".join(f" · {name} {count:,}" for name, count in sorted(self._verdicts.items()))
        text = f"{self.done:,} of {self._total:,} runs{counts}"
        bar = f'<progress value="{self.done}" max="{self._total}"></progress>'
        self._slot.show({"text/html": f"{bar} {text}"})
        if self._in_terminal:
            filled = "█" * (_WIDTH * self.done // self._total)
            print(f"\r{filled:░<{_WIDTH}} {text}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        self._slot.__enter__()
        self.draw()
        return self

    def __exit__(self, *error: object) -> None:
        self._slot.__exit__()
        if self._in_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
