"""A person's hold on the run that a view is showing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from magnb.core.events import Event, Held, RunStarted
from magnb.runs.log import current_run, watching
from magnb.runs.people import NobodyToAskError, has_keyboard, typed
from magnb.runs.result import TaskResult
from magnb.teams.steering import Steering

_PROMPT = "Paused. Enter takes one turn; c continues; s stops; @name chooses; other text is sent: "


class Hand:
    def __init__(self) -> None:
        self.team: Any = None
        self.stopped = False
        self._earlier: TaskResult | None = None
        self._error: Exception | None = None

    @contextmanager
    def holding(self, *, paused: bool = False) -> Iterator[None]:
        """Take hold of the run started in this block. If the person stops it, it ends quietly."""

        def take(event: Event) -> None:
            if isinstance(event, RunStarted) and not self.is_busy and (run := current_run()):
                self.team, self._earlier = run.runner, run.runner.last_result
                if paused:
                    self.team.steering.pause()

        try:
            with watching(take):
                yield
        except asyncio.CancelledError:
            if self._error is not None:
                raise self._error from None
            task = asyncio.current_task()
            if not self.stopped or (task is not None and task.cancelling()):
                raise

    @property
    def is_busy(self) -> bool:
        return self.team is not None and self.team.is_running

    @property
    def steering(self) -> Steering | None:
        """None for a single agent, which can only be stopped."""
        return getattr(self.team, "steering", None)

    @property
    def result(self) -> TaskResult | None:
        """The run, once it has ended in any way."""
        result: TaskResult | None = self.team and self.team.last_result
        return None if result is self._earlier else result

    def stop(self) -> None:
        self.stopped = True
        if self.team is not None:
            self.team.cancel()

    def fail(self, error: Exception) -> None:
        """End the run, and have `holding` raise this error."""
        self._error = error
        self.stop()

    @contextmanager
    def prompting(self, hears_clicks: Callable[[], Awaitable[bool]] | None) -> Iterator[None]:
        """Whenever the team waits, ask at the keyboard, unless there turn out to be buttons."""
        prompts: list[asyncio.Task[None]] = []

        def on_hold(event: Event) -> None:
            if isinstance(event, Held) and event.paused:
                prompts.append(asyncio.create_task(self._prompt(hears_clicks)))

        try:
            with watching(on_hold):
                yield
        finally:
            for prompt in prompts:
                prompt.cancel()

    async def _prompt(self, hears_clicks: Callable[[], Awaitable[bool]] | None) -> None:
        if hears_clicks is not None and await hears_clicks():
            return
        try:
            while not self._obey(_read().strip()):
                pass
        except asyncio.CancelledError:  # Interrupt, at the prompt.
            self.team.cancel()
        except Exception as error:
            self.fail(error)

    def _obey(self, line: str) -> bool:
        """Act on a typed line. Return whether that ends the wait."""
        steering = self.team.steering
        commands = {"": steering.step, "c": steering.resume, "s": self.stop}
        if command := commands.get(line.lower()):
            command()
            return True
        if not line.startswith("@"):
            steering.send(line)
            return False
        try:
            steering.choose(line[1:].strip())
        except ValueError as error:
            print(error)
        return False


def _read() -> str:
    if not has_keyboard():
        raise NobodyToAskError("--step waits for a person, but nobody can click or type here.")
    return typed(lambda: input(_PROMPT))
