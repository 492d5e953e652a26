"""Cancelling from outside. Inside magnb, cancellation is asyncio's own."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")


class CancellationToken:
    """Cancels whatever it was passed to. `cancel` may be called from any thread."""

    def __init__(self) -> None:
        self._cancelled = False
        self._callbacks: list[Callable[[], object]] = []

    def cancel(self) -> None:
        self._cancelled = True
        callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()

    def is_cancelled(self) -> bool:
        return self._cancelled

    def add_callback(self, callback: Callable[[], object]) -> None:
        if self._cancelled:
            callback()
        else:
            self._callbacks.append(callback)

    def link_future(self, future: asyncio.Future[Any]) -> asyncio.Future[Any]:
        """Cancel `future` when this token is cancelled."""

        def cancel() -> None:
            if not future.done():
                future.get_loop().call_soon_threadsafe(future.cancel)

        self.add_callback(cancel)
        future.add_done_callback(lambda _: self._remove(cancel))
        return future

    def _remove(self, callback: Callable[[], object]) -> None:
        with suppress(ValueError):
            self._callbacks.remove(callback)


@contextmanager
def linked(token: CancellationToken | None, callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` if `token` is cancelled before the block ends."""
    if token is None:
        yield
        return
    token.add_callback(callback)
    try:
        yield
    finally:
        token._remove(callback)


async def cancellable[T](work: Awaitable[T], token: CancellationToken | None) -> T:
    """Await `work`, unless `token` is cancelled first."""
    if token is None:
        return await work
    task = asyncio.ensure_future(work)
    token.link_future(task)
    if token.is_cancelled():
        task.cancel()
    return await task
