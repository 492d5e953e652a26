"""Crossing between synchronous and asynchronous code."""

import asyncio
import inspect
import signal
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_thread = threading.local()


def blocking[T](work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, even inside a running loop. Ctrl-C cancels it cleanly."""
    loop = _running_loop()
    if loop is not None:
        import nest_asyncio2

        nest_asyncio2.apply(loop)
    elif (loop := getattr(_thread, "loop", None)) is None:
        # One loop serves all of a thread's calls, so connections and sessions outlive each call.
        loop = _thread.loop = asyncio.new_event_loop()
        weakref.finalize(threading.current_thread(), loop.close)
    task = loop.create_task(work)
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        loop.call_soon_threadsafe(task.cancel)

    with on_interrupt(interrupt):
        loop.run_until_complete(asyncio.wait([task]))
    if interrupted.is_set() and task.cancelled():
        raise KeyboardInterrupt
    return task.result()


def promptly[T](start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Like `blocking`, for work that is safe to begin again and seldom waits for anything.

    Saving and loading state are such work. They then need no change to the running loop.
    """
    if _running_loop() is not None:
        work = start()
        try:
            work.send(None)
        except StopIteration as finished:
            result: T = finished.value
            return result
        work.close()
    return blocking(start())


@contextmanager
def on_interrupt(handler: Callable[..., object]) -> Iterator[None]:
    """Handle Ctrl-C with `handler` during a block. Only the main thread receives signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


async def in_thread[T](function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Call a function in a thread of its own, so that the loop stays free and can cancel the wait.

    The thread is a daemon: unlike with `asyncio.to_thread`, a stuck one cannot block exit.
    """
    future: Future[T] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*args, **kwargs))
            except (StopIteration, SystemExit) as error:  # asyncio cannot carry these two.
                future.set_exception(RuntimeError(f"The function raised {error!r}."))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(call,), daemon=True).start()
    return await asyncio.wrap_future(future)


async def awaited[T](value: T | Awaitable[T]) -> T:
    """The result of a user's function, whether that was a plain or an async one."""
    if inspect.isawaitable(value):
        result: T = await value
        return result
    return value


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
