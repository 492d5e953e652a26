"""An MCP server's tools one by one, to choose among and to mix with functions."""

from collections.abc import Mapping
from typing import Any, Self

from magnb.core.errors import unknown
from magnb.core.llm import ToolSchema
from magnb.core.value import Shared
from magnb.runs.cancellation import CancellationToken
from magnb.tools.mcp.host import McpSessionHost
from magnb.tools.mcp.servers import McpServerParams
from magnb.tools.mcp.workbench import McpWorkbench
from magnb.tools.workbench import ToolResult


class McpToolAdapter(Shared):
    """One tool of a server. The server checks the arguments, against its own schema."""

    requires_approval = False

    def __init__(self, session: McpWorkbench, schema: ToolSchema) -> None:
        self.session = session
        self.schema = schema
        self.name = schema["name"]
        self.description = schema.get("description", "")

    @classmethod
    async def from_server_params(cls, server_params: McpServerParams, tool_name: str) -> Self:
        session = McpWorkbench(server_params)
        schemas = {schema["name"]: schema for schema in await session.list_tools()}
        if tool_name not in schemas:
            await session.stop()
            raise ValueError(unknown("tool", tool_name, schemas))
        return cls(session, schemas[tool_name])

    async def run_json(
        self,
        args: Mapping[str, Any],
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        return await self.session.call_tool(self.name, args, cancellation_token, call_id)

    def return_value_as_string(self, value: ToolResult) -> str:
        return value.to_text()

    async def save_state_json(self) -> Mapping[str, Any]:
        return {}

    async def load_state_json(self, state: Mapping[str, Any]) -> None:
        """The state is the server's."""

    def __repr__(self) -> str:
        return f"<McpToolAdapter {self.name}>"


# AutoGen has a class for each transport.
StdioMcpToolAdapter = SseMcpToolAdapter = StreamableHttpMcpToolAdapter = McpToolAdapter


def create_mcp_server_session(
    server_params: McpServerParams, *, host: McpSessionHost | None = None
) -> McpWorkbench:
    """A session for `mcp_server_tools` that ends with an `async with` block."""
    return McpWorkbench(server_params, host=host)


async def mcp_server_tools(
    server_params: McpServerParams, session: McpWorkbench | None = None
) -> list[McpToolAdapter]:
    """The server's tools. They share one session, which closes when none of them is left."""
    session = session or McpWorkbench(server_params)
    return [McpToolAdapter(session, schema) for schema in await session.list_tools()]
