"""A person's hand on a running team. Everything here takes effect between turns."""

import asyncio
from collections.abc import Sequence
from typing import Any

from magnb.core.errors import unknown
from magnb.core.events import Held
from magnb.core.messages import BaseChatMessage, TextMessage
from magnb.runs.log import Run


class Steering:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.paused = False
        self.next_speaker: str | None = None
        self.messages: list[BaseChatMessage] = []
        self._steps = 0
        self._go_on: asyncio.Event | None = None

    def pause(self) -> None:
        """Wait before the next turn. Before a run, this makes it start paused."""
        self.paused, self._steps = True, 0

    def step(self) -> None:
        """Take one more turn, and wait again."""
        self.paused = True
        self._steps += 1
        self._wake()

    def resume(self) -> None:
        self.paused, self._steps = False, 0
        self._wake()

    def send(self, message: str | BaseChatMessage) -> None:
        """Say something to the whole team, before the next turn."""
        if isinstance(message, str):
            message = TextMessage(content=message, source="user")
        self.messages.append(message)

    def choose(self, name: str) -> None:
        """Give the next turn to `name`, whatever the team would have chosen."""
        if name not in self.names:
            raise ValueError(unknown("member", name, self.names))
        self.next_speaker = name

    async def wait(self, run: Run) -> None:
        """Return when the next turn may begin."""
        if self.paused and not self._steps:
            run.emit(Held(source=run.runner.name, paused=True))
            self._go_on = asyncio.Event()
            await self._go_on.wait()
            run.emit(Held(source=run.runner.name, paused=False))
        self._steps = max(0, self._steps - 1)

    def _wake(self) -> None:
        if self._go_on is not None:
            self._go_on.set()
            self._go_on = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Steering, (self.names,)  # A copy of a team starts unsteered.
