"""Running a coroutine on a Dask worker, with a line to talk over while it runs.

Dask runs a task again if its worker dies, and hands back one result. So work that returns all it
has to report, and changes nothing else, is neither lost nor counted twice.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from magnb.core.errors import OneLineError
from magnb.core.value import Shared
from magnb.models.client import current_stand_in
from magnb.runs.blocking import blocking, in_thread

T = TypeVar("T")
Letter = dict[str, Any]
Hear = Callable[[Letter], Awaitable[Letter | None]]

POLL_SECONDS = 0.05
WIND_DOWN_SECONDS = 2.0


class Line:
    """One end of a line: two queues on the scheduler, which carry plain dicts."""

    def __init__(self, client: Any, reads: str, writes: str) -> None:
        import distributed

        queue: Any = distributed.Queue  # Its methods have no types.
        self._reads, self._writes = queue(reads, client), queue(writes, client)

    def exchange(self, letters: list[Letter]) -> list[Letter]:
        """Send these, and return those that have arrived."""
        if letters:
            self._writes.put(letters)
        return [letter for batch in self._reads.get(batch=True) for letter in batch]

    def close(self) -> None:
        self._reads.close()
        self._writes.close()


class Post:
    """How work on a worker talks to its caller."""

    def __init__(self) -> None:
        self.outbox: list[Letter] = []
        self._waiting: dict[str, asyncio.Future[Letter]] = {}

    async def ask(self, letter: Letter) -> Letter:
        """Send a letter, and wait for the one that is addressed `to` its `id`."""
        reply = self._waiting[name := uuid4().hex] = asyncio.Future()
        self.outbox.append(letter | {"id": name})
        return await reply

    def deliver(self, letter: Letter) -> None:
        if (reply := self._waiting.pop(letter["to"], None)) and not reply.done():
            reply.set_result(letter)


@dataclass(repr=False)  # Dask logs the arguments of a task that fails, and these may hold a key.
class Job:
    name: str
    work: bytes


class Cluster(Shared):
    """A Dask client. A copied team shares it; a team that is sent to a worker leaves it behind."""

    def __init__(self, client: Any) -> None:
        if client is not None and not hasattr(client, "scheduler_info"):
            raise TypeError(f"client must be a dask.distributed.Client, not {client!r}.")
        if client is not None and client.asynchronous:
            raise ValueError("Give an ordinary Client, made without asynchronous=True.")
        self.client = client

    @property
    def in_use(self) -> bool:
        """A worker knows nothing of a `replaying` block, and would call the live model."""
        return self.client is not None and current_stand_in.get() is None

    async def run(
        self,
        work: Callable[[Post], Coroutine[Any, Any, T]],
        keep: Callable[[T], object],
        hear: Hear | None = None,
    ) -> None:
        """Await `work` on a worker, pass its letters to `hear`, and what it returns to `keep`.

        If this is cancelled, so is the work. What it returns as it winds down is still kept.
        """
        job = Job(name := f"magnb-{uuid4().hex}", pickled(work))
        if self.client.status != "running":
            raise OneLineError("The Dask client has been closed. Make a new one.")
        line = Line(self.client, f"{name}-up", f"{name}-down")
        future = self.client.submit(_serve, job, key=name)
        ending = asyncio.ensure_future(in_thread(future.result))
        try:
            await (_listen(line, ending, hear) if hear else asyncio.wait([ending]))
        finally:
            if not ending.done() and self.client.status == "running":
                await in_thread(line.exchange, [{"cancel": True}])
                await asyncio.wait([ending], timeout=WIND_DOWN_SECONDS)
            future.release()
            line.close()
            problem = "cancelled" if ending.cancel() or ending.cancelled() else ending.exception()
            if not problem and ending.result() is not None:
                keep(ending.result())
        if problem or ending.result() is None:
            raise OneLineError(f"The cluster could not finish the work: {problem or 'cancelled'}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Cluster, (None,)


async def _listen(line: Line, ending: asyncio.Future[Any], hear: Hear) -> None:
    replies: list[Letter] = []
    while True:
        ended, _ = await asyncio.wait([ending], timeout=POLL_SECONDS)
        if ended and (ending.cancelled() or ending.exception()):
            return
        letters = await in_thread(line.exchange, replies)
        replies = [reply for letter in letters if (reply := await hear(letter))]
        if ended:
            return


def pickled(value: object) -> bytes:
    """With cloudpickle, which can also send the functions and classes of a notebook."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise OneLineError(
            f"This cannot be sent to a Dask worker: {error}. A code executor cannot travel, nor "
            "can a global lock, file or connection: open those inside the tool that uses them."
        ) from None


def _serve(job: Job) -> Any:
    """The Dask task. It has a thread, and so an event loop, to itself."""
    from distributed import get_client, get_worker

    worker = get_worker()

    def is_wanted() -> bool:  # Not once the caller has given up, or its process has died.
        return getattr(worker.state.tasks.get(job.name), "state", "cancelled") != "cancelled"

    line = Line(get_client(), f"{job.name}-down", f"{job.name}-up")
    line.close()  # The caller's end keeps the queues, so a worker that dies leaves none behind.
    if any("cancel" in letter for letter in line.exchange([{"started": True}])):
        return None
    return Context().run(blocking, _attend(job, line, is_wanted))


async def _attend(job: Job, line: Line, is_wanted: Callable[[], bool]) -> Any:
    import cloudpickle

    post = Post()
    task = asyncio.create_task(cloudpickle.loads(job.work)(post))
    try:
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0] and is_wanted():
            outgoing, post.outbox = post.outbox, []
            letters = await in_thread(line.exchange, outgoing)
            if any("cancel" in letter for letter in letters):
                break
            for letter in letters:
                post.deliver(letter)
    finally:
        task.cancel()
        await asyncio.wait([task])
    if post.outbox and is_wanted():
        line.exchange(post.outbox)
    return None if task.cancelled() else task.result()
