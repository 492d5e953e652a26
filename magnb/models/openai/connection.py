"""HTTP, through the openai SDK, which also retries what is worth retrying."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from importlib import import_module
from typing import TYPE_CHECKING, Any

from magnb.models.openai.endpoint import Endpoint
from magnb.models.openai.failures import Failure
from magnb.runs.blocking import in_thread

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import AsyncOpenAI

Json = dict[str, Any]
END_OF_STREAM: Json = {"type": "[DONE]"}


class Connection:
    """Sockets belong to the event loop that opened them, so each loop gets its own SDK client."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._open: dict[asyncio.AbstractEventLoop, tuple[AsyncOpenAI, AsyncGenerator[None]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (self.endpoint,)

    async def post(self, path: str, body: bytes, on_event: Callable[[Json], None]) -> Json | None:
        """Return the JSON reply or, if the server streams, pass each event to `on_event`."""
        self.endpoint.refresh_key()
        sdk = await self._sdk()
        if self.endpoint.key and isinstance(self.endpoint.key, str):
            sdk.api_key = self.endpoint.key
        import httpx2
        import openai

        url = self.endpoint.url + path
        try:
            # The SDK's typed methods would check and copy the whole history on every call.
            response: Any = await sdk.post(url, cast_to=httpx2.Response, content=body, stream=True)
            async with aclosing(response):
                return await _read(response, on_event)
        except openai.APIStatusError as error:
            raise Failure.of(error.body, error.status_code) from None
        except openai.APITimeoutError, httpx2.TimeoutException:
            raise Failure("timeout") from None
        except openai.APIConnectionError as error:
            raise Failure("unreachable", str(error.__cause__ or "")) from None
        except httpx2.HTTPError:
            raise Failure("broken") from None

    async def _sdk(self) -> AsyncOpenAI:
        loop = asyncio.get_running_loop()
        if loop not in self._open:
            # The import takes most of a second, during which a live view must not freeze.
            openai = await in_thread(import_module, "openai")
        if loop not in self._open:
            more = {}
            if "http_client" not in self.endpoint.settings:
                # A proxy cannot reach this machine's servers, and has no business with their keys.
                trust_env = not self.endpoint.is_local
                more["http_client"] = openai.DefaultAsyncHttpxClient(trust_env=trust_env)
            sdk = self.endpoint.open(**more)
            lifetime = self._lifetime(loop, more.get("http_client"))
            self._open[loop] = sdk, lifetime
            await anext(lifetime)
        return self._open[loop][0]

    async def _lifetime(self, loop: asyncio.AbstractEventLoop, http: Any) -> AsyncGenerator[None]:
        """A loop closes its unfinished generators as it ends, and so closes these sockets."""
        try:
            yield
        finally:
            self._open.pop(loop, None)
            if http is not None:
                await http.aclose()

    async def close(self) -> None:
        if opened := self._open.get(asyncio.get_running_loop()):
            await opened[1].aclose()


async def _read(response: Response, on_event: Callable[[Json], None]) -> Json | None:
    from httpx2 import EventSource

    if "text/event-stream" not in response.headers.get("content-type", "").lower():
        return _parse(await response.aread())
    async for event in EventSource(response, max_event_size=None):
        if data := event.data.strip():
            on_event(END_OF_STREAM if data == "[DONE]" else _parse(data))
    return None


def _parse(data: str | bytes) -> Json:
    try:
        value = json.loads(data)
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, dict):
        raise Failure("garbled", data if isinstance(data, str) else data.decode(errors="replace"))
    if value.get("error"):  # Some servers report an error with the status 200, or in mid-stream.
        raise Failure.of(value)
    return value
