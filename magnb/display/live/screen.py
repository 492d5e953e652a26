"""The widget. It carries pieces of HTML to the browser, and what a person does back."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Any, Protocol

import anywidget
import traitlets

from magnb.display.fragments import Fragment

_HERE = files("magnb.display.live")
_GATHER = 0.02
"""Seconds between an action and the drawing of it, so that a dragged slider skips turns."""


class Page(Protocol):
    def frame(self) -> str:
        """HTML with an empty element, marked `data-slot`, for each slot."""

    def everything(self) -> Sequence[Fragment]: ...

    def changes(self) -> Sequence[Fragment]:
        """The pieces that may have changed since the last call."""

    def act(self, action: str, fields: Mapping[str, str]) -> None:
        """A button was pressed, in a form with these fields."""


class Screen(anywidget.AnyWidget):
    _esm = (_HERE / "screen.js").read_text(encoding="utf-8")
    _css = (_HERE / "screen.css").read_text(encoding="utf-8")
    snapshot = traitlets.Dict().tag(sync=True)

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.is_heard = False
        """Whether a browser's greeting has arrived, which shows that its clicks will."""
        self._sent: dict[tuple[str, int], int] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        self.on_msg(self._receive)
        self.present(page)

    @property
    def bundle(self) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 1, "model_id": self.model_id}
        return {"application/vnd.jupyter.widget-view+json": view}

    def present(self, page: Page) -> None:
        """Send a whole page."""
        self.page = page
        page.changes()
        pieces = page.everything()
        self._sent = {(slot, key): hash(html) for slot, key, html in pieces}
        # With the time in it, even the same page is a change, and so is sent.
        self.snapshot = {"frame": page.frame(), "pieces": list(pieces), "time": time.time()}

    def update(self) -> None:
        """Send what has changed, in one message."""
        pieces = [p for p in self.page.changes() if self._sent.get(p[:2]) != hash(p.html)]
        self._sent.update({(slot, key): hash(html) for slot, key, html in pieces})
        if pieces:
            self.send({"pieces": pieces})

    def close(self) -> None:
        if self.comm is not None:
            self.layout.close()
        super().close()

    def _receive(self, _: object, content: dict[str, Any], buffers: object) -> None:
        # A kernel may deliver this in a subshell's thread, and a team belongs to one loop.
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._handle, content["action"], content["fields"])

    def _handle(self, action: str, fields: Mapping[str, str]) -> None:
        if self.comm is None:
            return
        if action == "hello":  # A view has just been drawn, and has missed every update so far.
            self.is_heard = True
            self.present(self.page)
        else:
            self.page.act(action, fields)
            asyncio.get_running_loop().call_later(_GATHER, self.update)
