"""A whole MCP server. It talks to its client over standard input and output."""

from mcp.server import MCPServer

server = MCPServer("library", log_level="WARNING")
SHELVES = {"middlemarch": "C4", "frankenstein": "A2", "moby-dick": "F7"}


@server.tool()
def find_shelf(title: str) -> str:
    """Find the shelf that a book is on."""
    shelf = SHELVES.get(title.lower())
    return f"{title} is on shelf {shelf}." if shelf else f"We do not have {title}."


@server.tool()
def opening_hours() -> str:
    """Say when the library is open."""
    return "From 9:00 to 17:00, Monday to Saturday."


server.run()
