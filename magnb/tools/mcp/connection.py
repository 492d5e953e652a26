"""One connection to a server, held open on an event loop of its own.

The SDK wants a connection opened and closed by the same task. A notebook's cells are different
tasks, and scripts may use several loops, so a background task holds it for all of them.
"""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future, wait
from contextvars import Context
from functools import cache
from tempfile import TemporaryFile
from typing import Any, TextIO, TypeVar

from magnb.core.errors import OneLineError
from magnb.tools.mcp.servers import McpServerParams

T = TypeVar("T")

START_SECONDS = 120  # Launchers such as uvx and npx download the server first.
_open: set[Connection] = set()


class McpServerError(OneLineError):
    """An MCP server did not start, died, hung, or refused a request."""


def in_background[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    # An empty context, so that a connection does not keep the run that opened it alive.
    return Context().run(lambda: asyncio.run_coroutine_threadsafe(work, _loop()))


@cache
def _loop() -> asyncio.AbstractEventLoop:
    # We report failures in a line. Without a handler, the SDK would also print their tracebacks.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="magnb-mcp", daemon=True).start()
    atexit.register(lambda: wait([each.close() for each in list(_open)], timeout=10))
    return loop


class Connection:
    def __init__(self, server: McpServerParams, callbacks: Mapping[str, Any]) -> None:
        self._server = server
        self._ready: Future[Any] = Future()
        self._ready.set_running_or_notify_cancel()  # One impatient caller must not cancel it.
        self._closing = asyncio.Event()
        self._failure = ""
        self._stderr: TextIO | None = None
        self._stderr_tail = ""
        _open.add(self)
        self._held = in_background(self._hold(callbacks))

    @property
    def usable(self) -> bool:
        return not self._held.done() and not self._closing.is_set()

    async def client(self) -> Any:
        return await asyncio.wrap_future(self._ready)

    def close(self) -> Future[None]:
        """Any thread may call this, and need not wait for the result."""

        async def close() -> None:
            self._closing.set()
            await asyncio.shield(asyncio.wrap_future(self._held))

        return in_background(close())

    async def _hold(self, callbacks: Mapping[str, Any]) -> None:
        # A real file: a notebook's own stderr may have no descriptor to hand to a process.
        with TemporaryFile("a+", encoding="utf-8", errors="replace") as self._stderr:
            session = asyncio.create_task(self._session(self._stderr, callbacks))
            closing = asyncio.create_task(self._closing.wait())
            await asyncio.wait([session, closing], return_when=asyncio.FIRST_COMPLETED)
            if not self._ready.done():
                session.cancel()
            self._closing.set()
            await asyncio.wait([session])
            self._read_stderr()
        _open.discard(self)
        if not self._ready.done():
            self._ready.set_exception(self.error("could not be reached"))

    async def _session(self, stderr: TextIO, callbacks: Mapping[str, Any]) -> None:
        from mcp import Client

        try:
            async with (
                asyncio.timeout(START_SECONDS) as clock,
                Client(self._server.transport(stderr), **callbacks) as client,
            ):
                clock.reschedule(None)
                self._ready.set_result(client)
                await self._closing.wait()
        except Exception as error:
            self._failure = _cause_of(error)

    def error(self, what: str) -> McpServerError:
        """What went wrong, with the server's last words."""
        text = f"The MCP server {self._server.label} {what}"
        text += f" ({self._failure})." if self._failure else "."
        if said := self._read_stderr():
            text += f" Its error output ends:\n{said}"
        for secret in self._server.secrets:
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return McpServerError(text)

    def _read_stderr(self) -> str:
        if self._stderr is not None and not self._stderr.closed:
            self._stderr.seek(max(0, os.fstat(self._stderr.fileno()).st_size - 4000))
            self._stderr_tail = "\n".join(self._stderr.read().splitlines()[-8:])
        return self._stderr_tail


def _cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).partition("\n")[0] or type(error).__name__
