"""Three ways to reach an MCP server. Each class opens the SDK's transport of its kind."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, Literal, TextIO
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field

from magnb.core.value import Value


class _Server(Value):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class StdioServerParams(_Server):
    """A program to start. Of our environment it gets only the basics, such as PATH, and `env`."""

    type: Literal["StdioServerParams"] = "StdioServerParams"
    command: str
    args: list[str | Path] = Field(default_factory=list)
    env: dict[str, str] | None = Field(default=None, repr=False)
    cwd: str | Path | None = None
    encoding: str = "utf-8"
    encoding_error_handler: Literal["strict", "ignore", "replace"] = "replace"
    read_timeout_seconds: float = Field(default=60, gt=0)

    @property
    def label(self) -> str:
        return Path(self.command).name

    @property
    def patience(self) -> float:
        return self.read_timeout_seconds

    @property
    def secrets(self) -> list[str]:
        return list((self.env or {}).values())

    def transport(self, stderr: TextIO) -> AbstractAsyncContextManager[Any]:
        from mcp.client.stdio import StdioServerParameters, stdio_client

        fields = self.model_dump(mode="json", exclude={"type", "read_timeout_seconds"})
        return stdio_client(StdioServerParameters(**fields), stderr)


class _HttpServer(_Server):
    url: str = Field(pattern="(?i)^https?://", repr=False)
    headers: dict[str, str] | None = Field(default=None, repr=False)
    sse_read_timeout: float = Field(default=300, gt=0)

    @property
    def label(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]  # The rest may hold a key.

    @property
    def secrets(self) -> list[str]:
        return [self.url, *(self.headers or {}).values()]


class SseServerParams(_HttpServer):
    """A server on the older HTTP transport."""

    type: Literal["SseServerParams"] = "SseServerParams"
    timeout: float = Field(default=5, gt=0)

    @property
    def patience(self) -> float:
        return self.sse_read_timeout

    def transport(self, stderr: TextIO) -> AbstractAsyncContextManager[Any]:
        from mcp.client.sse import sse_client

        return sse_client(self.url, self.headers, self.timeout, self.sse_read_timeout)


class StreamableHttpServerParams(_HttpServer):
    type: Literal["StreamableHttpServerParams"] = "StreamableHttpServerParams"
    timeout: float = Field(default=30, gt=0)
    terminate_on_close: bool = True

    @property
    def patience(self) -> float:
        return self.timeout

    @asynccontextmanager
    async def transport(self, stderr: TextIO) -> AsyncIterator[Any]:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        timeout = httpx2.Timeout(self.timeout, read=self.sse_read_timeout)
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=timeout) as http,
            streamable_http_client(
                self.url, http_client=http, terminate_on_close=self.terminate_on_close
            ) as streams,
        ):
            yield streams


McpServerParams = StdioServerParams | SseServerParams | StreamableHttpServerParams
