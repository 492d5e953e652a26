"""An MCP server as a workbench."""

import asyncio
import re
import weakref
from collections.abc import Mapping
from typing import Any

from magnb.core.errors import unknown
from magnb.core.llm import ToolSchema
from magnb.core.value import Shared
from magnb.models.client import ChatCompletionClient
from magnb.runs.cancellation import CancellationToken, cancellable
from magnb.tools.mcp.connection import McpServerError
from magnb.tools.mcp.contents import tool_result
from magnb.tools.mcp.host import McpSessionHost
from magnb.tools.mcp.servers import McpServerParams
from magnb.tools.mcp.session import McpSession
from magnb.tools.workbench import ToolOverride, ToolResult, Workbench, overridden

MAX_PAGES = 100


class McpWorkbench(Shared, Workbench):
    """A server's tools, resources and prompts, over one session.

    The session opens on first use, and lasts until `stop`, or until Python exits. A forked team
    shares it, because what a server remembers cannot be copied.

    Args:
        server_params: How to reach the server.
        tool_overrides: Other names or descriptions for its tools.
        model_client: Short for `host=McpSessionHost(model_client)`.
        host: Answers the server's own requests. Without one, they are refused.
    """

    def __init__(
        self,
        server_params: McpServerParams,
        tool_overrides: Mapping[str, ToolOverride] | None = None,
        model_client: ChatCompletionClient | None = None,
        *,
        host: McpSessionHost | None = None,
    ) -> None:
        if host and model_client:
            raise ValueError("Give model_client to the host, and not also to the workbench.")
        self.server_params = server_params
        self._session = McpSession(
            server_params, McpSessionHost(model_client) if model_client else host
        )
        self._overrides = dict(tool_overrides or {})
        self._schemas: dict[str, ToolSchema] = {}
        weakref.finalize(self, self._session.close).atexit = False

    def known_tools(self) -> list[ToolSchema]:
        return list(self._schemas.values())

    async def list_tools(self) -> list[ToolSchema]:
        try:
            tools = (await self._list("list_tools", "tools")).tools
        except McpServerError:
            if not self._schemas:
                raise
            return self.known_tools()  # The run goes on, and a call will tell the model why not.
        schemas = [
            ToolSchema(
                name=tool.name,
                description=tool.description or "",
                parameters={"properties": {}, "required": [], **tool.input_schema},
            )
            for tool in tools
        ]
        # MCP allows names, such as `files.read`, that model servers reject.
        usable = {
            tool.name: self._overrides.get(tool.name, ToolOverride()).model_copy() for tool in tools
        }
        for name, override in usable.items():
            override.name = override.name or re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
        self._schemas = overridden(schemas, self._overrides | usable)
        return self.known_tools()

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        try:
            return await cancellable(self._call(name, dict(arguments or {})), cancellation_token)
        except McpServerError as error:
            return ToolResult.of_text(name, str(error), is_error=True)

    async def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if all(schema["name"] != name for schema in self._schemas.values()):
            await self.list_tools()
        own = {schema["name"]: own_name for own_name, schema in self._schemas.items()}
        if name not in own:
            return ToolResult.of_text(name, unknown("tool", name, own), is_error=True)
        reply = await self._session.request(lambda client: client.call_tool(own[name], arguments))
        return tool_result(name, reply)

    async def list_prompts(self) -> Any:
        """This and the next four return the SDK's own result objects."""
        return await self._list("list_prompts", "prompts")

    async def list_resources(self) -> Any:
        return await self._list("list_resources", "resources")

    async def list_resource_templates(self) -> Any:
        return await self._list("list_resource_templates", "resource_templates")

    async def read_resource(self, uri: str) -> Any:
        return await self._session.request(lambda client: client.read_resource(str(uri)))

    async def get_prompt(self, name: str, arguments: dict[str, str] | None = None) -> Any:
        return await self._session.request(lambda client: client.get_prompt(name, arguments))

    async def _list(self, method: str, field: str) -> Any:
        async def every_page(client: Any) -> Any:
            items, cursor = [], None
            for _ in range(MAX_PAGES):
                page = await getattr(client, method)(cursor=cursor)
                items += getattr(page, field)
                if not (cursor := page.next_cursor):
                    return page.model_copy(update={field: items})
            raise ValueError(f"its list of {field} has over {MAX_PAGES} pages")

        return await self._session.request(every_page)

    async def start(self) -> None:
        await self._session.initialize()

    async def initialize(self) -> None:
        """The SDK's name for `start`, as in `await session.initialize()`."""
        await self.start()

    async def stop(self) -> None:
        if closing := self._session.close():
            await asyncio.wrap_future(closing)

    def __repr__(self) -> str:
        return f"<McpWorkbench {self.server_params.label}>"
