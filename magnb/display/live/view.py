"""The live view: the static display's pieces, redrawn as a run goes on, under its controls."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from magnb.core.events import Event
from magnb.core.questions import Question
from magnb.display import fragments
from magnb.display.fragments import Fragment
from magnb.display.live.forms import Forms
from magnb.display.live.hand import Hand
from magnb.display.templating import encodable, macros
from magnb.display.view import RunView
from magnb.runs.log import watching
from magnb.runs.people import Reply, answering, ask_at_keyboard, current_answerer

if TYPE_CHECKING:
    from magnb.display.live.screen import Screen

TICK = 0.1
"""Seconds between updates. A Jupyter server drops the output of a kernel that sends too often."""


class LiveView:
    def __init__(self, hand: Hand, patience: float = 0) -> None:
        """`patience` is the seconds that a browser has to show that its clicks arrive."""
        self._hand, self._patience = hand, patience
        self._view = RunView()
        self._forms = Forms()
        self._events: deque[Event] = deque()
        self._screen: Screen | None = None
        self._deaf = False

    @contextmanager
    def attached(self, open_screen: Callable[[LiveView], Screen]) -> Iterator[None]:
        """Show the runs in this block, and take the questions that nobody else answers."""
        drawing = asyncio.create_task(self._keep_drawing(open_screen))
        try:
            with (
                watching(self._events.append, deltas=True),
                answering(current_answerer.get() or self._ask),
            ):
                yield
        finally:
            drawing.cancel()

    async def _keep_drawing(self, open_screen: Callable[[LiveView], Screen]) -> None:
        """Waking this often also lets an otherwise idle kernel notice Interrupt."""
        try:
            await asyncio.sleep(TICK / 4)  # So that the first picture has the task in it.
            screen = self._screen = open_screen(self)
            waited, resend = 0.0, TICK * 5
            while True:
                await asyncio.sleep(TICK)
                waited += TICK  # Not the clock's time: a busy kernel could not have heard.
                self._deaf = not screen.is_heard and waited > self._patience
                if not screen.is_heard and waited > resend:
                    # A browser that cannot be heard cannot ask for what it missed while loading.
                    screen.present(self)
                    resend = waited * 2
                screen.update()
        except Exception as error:  # Or a question would wait for ever in a form that is not drawn.
            self._hand.fail(error)

    async def hears_clicks(self) -> bool:
        """Whether buttons work here. If not, the view is brought up to date for a prompt."""
        while self._screen is None or not (self._screen.is_heard or self._deaf):
            await asyncio.sleep(TICK)
        if not self._screen.is_heard:
            self._screen.present(self)
        return self._screen.is_heard

    async def _ask(self, question: Question) -> Reply:
        if await self.hears_clicks():
            return await self._forms.ask(question)
        return ask_at_keyboard(question)

    # What a `Screen` asks of its page.

    def frame(self) -> str:
        slots = '<div data-slot="toolbar"></div><div data-slot="question"></div>'
        return slots + fragments.skeleton()

    def everything(self) -> list[Fragment]:
        return [*self._controls(), *fragments.everything(self._view)]

    def changes(self) -> list[Fragment]:
        while self._events:
            self._view.add(self._events.popleft())
        return [*self._controls(), *fragments.changes(self._view)]

    def _controls(self) -> list[Fragment]:
        if self._screen is not None and self._screen.is_heard:
            toolbar = macros("controls").toolbar(self._hand.steering, self._view.paused)
        else:
            toolbar = macros("controls").no_toolbar(self._deaf)
        return [
            Fragment("toolbar", 0, encodable(toolbar)),
            Fragment("question", 0, self._forms.html()),
        ]

    def act(self, action: str, fields: Mapping[str, str]) -> None:
        if "question" in fields:
            self._forms.submit(action, fields)
        elif action == "stop":
            self._hand.stop()
        elif (steering := self._hand.steering) and self._hand.is_busy:
            if message := fields.get("message", "").strip():  # Step sends what is typed, too.
                steering.send(message)
            if action == "choose":
                steering.next_speaker = fields["speaker"] or None
            elif action == "continue":
                steering.resume()
            elif action == "step" and steering.paused:
                steering.step()
            elif action in ("pause", "step"):
                steering.pause()
