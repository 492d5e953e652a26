"""Turns a plain coroutine into a stream, so that agents and teams need not be generators."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from magnb.runs.cancellation import CancellationToken, linked

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

_being_read: ContextVar[object] = ContextVar("being_read", default=None)


class Relay[ItemT]:
    """Work calls `put`; a reader iterates `stream`. When the reader leaves, the work stops."""

    def __init__(self) -> None:
        self.token = CancellationToken()
        self._items: deque[ItemT] = deque()
        self._news = asyncio.Event()
        self._drained = asyncio.Event()
        self._mark = object()
        self._reader = asyncio.current_task()
        self._reader_waits = False
        self._task: asyncio.Task[Any] | None = None

    def put(self, item: ItemT) -> None:
        self._items.append(item)
        self._drained.clear()
        self._news.set()

    async def wanted(self) -> None:
        """Wait until the reader has asked for more. Work calls this before it spends anything."""
        if not self.token.is_cancelled():
            await self._drained.wait()
        if self.token.is_cancelled():
            raise asyncio.CancelledError

    async def stream(
        self,
        work: Callable[[], Coroutine[Any, Any, ResultT]],
        token: CancellationToken | None = None,
    ) -> AsyncGenerator[ItemT | ResultT]:
        """Yield what `work` puts, and then what it returns."""
        if token is not None and token.is_cancelled():
            raise asyncio.CancelledError
        task = self._task = asyncio.create_task(work())
        task.add_done_callback(self._on_done)
        self.token.link_future(task)
        _being_read.set(self._mark)
        interrupted = False
        try:
            with linked(token, self.token.cancel):
                while self._items or not task.done():
                    if self._items:
                        yield self._items.popleft()
                        continue
                    try:
                        await self._wait_for_news()
                    except asyncio.CancelledError:
                        if interrupted:
                            raise
                        # Let the work wind down, and pass on its last words, before giving up.
                        interrupted = True
                        self.token.cancel()
            yield task.result()
            if interrupted:
                raise asyncio.CancelledError
        finally:
            await self.stop()

    def _on_done(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            task.exception()  # Marks it as seen: a reader who has left will not ask for it.
        self._news.set()

    async def _wait_for_news(self) -> None:
        self._news.clear()
        self._drained.set()
        self._reader = asyncio.current_task()
        self._reader_waits = True
        try:
            await self._news.wait()
        finally:
            self._reader_waits = False

    @property
    def working(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def abandoned(self) -> bool:
        """Whether the reader has left the stream without closing it, as `break` does.

        It has if it is not waiting for an item, and has either ended or is the one asking.
        """
        if self._reader_waits:
            return False
        return self._reader is None or self._reader.done() or _being_read.get() is self._mark

    async def stop(self) -> None:
        """Cancel the work, and wait until it has ended."""
        if self._task is not None and self.working:
            self.token.cancel()
            await asyncio.wait([self._task])
