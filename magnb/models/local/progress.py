"""A progress bar in plain text, for when no live view is showing the run."""

from typing import Any

from magnb.core.events import Status


class TextBar:
    """Shows the stages that take long enough to have a fraction, each on a line of stderr."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, status: Status) -> None:
        from tqdm import tqdm

        if self._bar is not None and self._bar.desc != status.text:
            self.close(finished=bool(status.text))
        if status.fraction is not None:
            if self._bar is None:
                layout = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}"
                self._bar = tqdm(desc=status.text, total=1, bar_format=layout, mininterval=0.5)
            self._bar.update(status.fraction - self._bar.n)

    def close(self, finished: bool = True) -> None:
        if self._bar is not None:
            self._bar.n = 1 if finished else self._bar.n
            self._bar.close()
            self._bar = None
