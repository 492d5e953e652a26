"""An MCP server with one of everything. Run it as `server.py stdio|sse|streamable-http [port]`."""

import asyncio
import os
import sys
import time
from typing import Annotated, Literal

from mcp.server.mcpserver import Context, Elicit, Image, ListRoots, MCPServer, Resolve, Sample
from mcp.types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel

server = MCPServer("everything", log_level="ERROR")
notes = []


@server.tool(name="notes.add")
def add_note(text: str) -> str:
    """Remember something."""
    notes.append(text)
    return " ".join(notes)


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.headers[name]


@server.tool()
def picture(path: str) -> Image:
    return Image(path=path)


@server.tool()
def repeat(times: int) -> str:
    return "x" * times


@server.tool()
def die() -> str:
    print("Bad token", os.environ.get("TOKEN"), file=sys.stderr, flush=True)
    os._exit(1)


@server.tool()
async def slow(marker: str = os.devnull) -> str:
    os.close(os.open(marker, os.O_CREAT | os.O_WRONLY))
    await asyncio.sleep(600)


@server.tool()
async def freeze() -> str:
    time.sleep(600)


def ask_model(topic: str):
    message = SamplingMessage(role="user", content=TextContent(type="text", text=topic))
    return Sample([message], max_tokens=1_000_000, system_prompt="Be brief.")


@server.tool()
def poem(topic: str, reply: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
    return reply.content.text


@server.tool()
async def chatter(context: Context) -> str:
    message = SamplingMessage(role="user", content=TextContent(type="text", text="More"))
    while True:
        await context.session.create_message(
            [message], max_tokens=5, related_request_id=context.request_id
        )


def ask_roots():
    return ListRoots()


@server.tool()
def roots(reply: Annotated[ListRootsResult, Resolve(ask_roots)]) -> str:
    return " ".join(str(root.uri) for root in reply.roots)


class Booking(BaseModel):
    guests: int
    seat: Literal["inside", "outside"] = "inside"


def ask_person():
    return Elicit("About your booking", Booking)


@server.tool()
def book(booking: Annotated[Booking, Resolve(ask_person)]) -> str:
    return f"{booking.guests} {booking.seat}"


@server.resource("notes://readme")
def readme() -> str:
    return "Read me."


@server.resource("notes://{number}")
def note(number: str) -> str:
    return f"Note {number}"


@server.prompt()
def review(code: str) -> str:
    return f"Review {code}"


if __name__ == "__main__":
    server.run(sys.argv[1], **({"port": int(sys.argv[2])} if sys.argv[2:] else {}))
