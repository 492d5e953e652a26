"""Requests to a server: with a time limit, and with a new connection if the last one broke."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from magnb.core.events import Notice
from magnb.runs.blocking import in_thread
from magnb.runs.log import current_speaker, emit
from magnb.tools.extras import needing
from magnb.tools.mcp.connection import Connection, McpServerError, in_background
from magnb.tools.mcp.host import Handler, McpSessionHost
from magnb.tools.mcp.servers import McpServerParams

Send = Callable[[Any], Awaitable[Any]]
"""Makes a request with the SDK's client."""

PROBE_SECONDS = 1
MAX_ERRANDS = 20


@dataclass
class _Call:
    """A request in flight. What the server asks meanwhile is an errand for the task that waits.

    It has to be that task, since the run's log, its model and its person are all over there.
    """

    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    errands: asyncio.Queue[Callable[[], Awaitable[None]] | None] = field(
        default_factory=asyncio.Queue
    )
    clock: asyncio.Timeout | None = None
    errands_run: int = 0
    one_errand: asyncio.Lock = field(default_factory=asyncio.Lock)


class McpSession:
    def __init__(self, server: McpServerParams, host: McpSessionHost | None = None) -> None:
        if not isinstance(server, McpServerParams):
            raise TypeError(
                "Describe the server with StdioServerParams, SseServerParams or "
                f"StreamableHttpServerParams, not with a {type(server).__name__}."
            )
        self.server = server
        self._handlers = host.handlers() if host else {}
        self._connection: Connection | None = None
        # A server's question does not say which call it is for. So with a host, calls take turns.
        self._turn = asyncio.Lock() if self._handlers else nullcontext()
        self._call: _Call | None = None

    async def request(self, send: Send) -> Any:
        call, connection = _Call(), await self._connected()
        reply = asyncio.wrap_future(in_background(self._send(connection, send, call)))
        reply.add_done_callback(lambda _: call.errands.put_nowait(None))
        try:
            while errand := await call.errands.get():
                await errand()
            return reply.result()
        finally:
            reply.cancel()

    async def initialize(self) -> None:
        connection = await self._connected()
        await connection.client()

    def close(self) -> Future[None] | None:
        connection, self._connection = self._connection, None
        return connection.close() if connection else None

    async def _connected(self) -> Connection:
        if self._connection is None:
            with needing("mcp", "An MCP server"):
                await in_thread(import_module, "mcp.client")  # It is slow enough to stall a view.
        if self._connection is None or not self._connection.usable:
            if self._connection is not None:
                text = f"Connecting to the MCP server {self.server.label} again, in a new session."
                emit(Notice(source=current_speaker.get(), text=text))
            callbacks = {name: partial(self._errand, each) for name, each in self._handlers.items()}
            self._connection = Connection(self.server, callbacks)
        return self._connection

    # What follows runs on the background loop.

    async def _send(self, connection: Connection, send: Send, call: _Call) -> Any:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        client = await connection.client()
        try:
            async with self._turn, asyncio.timeout(self.server.patience) as call.clock:
                self._call = call
                return await send(client)
        except TimeoutError:
            problem = f"did not answer within {self.server.patience:g} s"
        except Exception as error:
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise McpServerError(f"The MCP server refused the request: {error}") from None
            problem = f"failed: {error}"
        finally:
            call.clock = None
        # One slow call should not cost the session, with all that the server remembers.
        if not await _answers(client):
            await asyncio.wrap_future(connection.close())
        raise connection.error(problem)

    async def _errand(self, handler: Handler, context: object, params: object = None) -> Any:
        from mcp.types import INVALID_REQUEST, ErrorData

        refusal = ErrorData(code=INVALID_REQUEST, message="The host will not answer that now.")
        if (call := self._call) is None:
            return refusal
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()

        async def errand() -> None:
            result = refusal
            try:
                result = await handler(params, self.server.label)
            finally:
                answer.set_result(result)

        async with call.one_errand:
            call.errands_run += 1
            if call.clock is None or call.clock.expired() or call.errands_run > MAX_ERRANDS:
                return refusal
            call.clock.reschedule(None)  # A person may take as long as they like.
            call.loop.call_soon_threadsafe(call.errands.put_nowait, errand)
            try:
                return await asyncio.wrap_future(answer)
            finally:
                if call.clock is not None:
                    call.clock.reschedule(asyncio.get_running_loop().time() + self.server.patience)


async def _answers(client: Any) -> bool:
    with suppress(Exception):
        await asyncio.wait_for(client.list_tools(cache_mode="bypass"), PROBE_SECONDS)
        return True
    return False
