"""`Console`: show a stream as it happens, as a live view in a notebook or as text elsewhere."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Sequence
from contextlib import ExitStack, aclosing, nullcontext
from typing import Any, TypeVar

from magnb.agents.base import BaseChatAgent, Response, StreamingAgent
from magnb.core.events import Said
from magnb.core.messages import BaseChatMessage, BaseMessage, ModelClientStreamingChunkEvent
from magnb.core.profile import Profile
from magnb.display.live.hand import Hand
from magnb.display.live.printer import Printer
from magnb.display.live.slot import Slot
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import watching
from magnb.runs.participant import Say
from magnb.runs.result import TaskResult

EndT = TypeVar("EndT", bound=TaskResult | Response)


async def Console[EndT: TaskResult | Response](
    stream: AsyncIterable[BaseMessage | EndT],
    *,
    no_inline_images: bool = False,
    output_stats: bool = False,
    user_input_manager: object = None,
) -> EndT:
    """Show `run_stream` or `on_messages_stream`, and return its `TaskResult` or `Response`.

    Args:
        stream: What to show.
        no_inline_images: Not needed: a terminal is never sent images.
        output_stats: Whether text ends with calls, tokens and time. A notebook always has them.
        user_input_manager: Not needed: a question always comes after what led up to it.
    """
    try:
        with Slot() as slot:
            end: EndT = await follow(stream, slot, stats=output_stats)
            return end
    except asyncio.CancelledError as error:
        # In a notebook this is Interrupt, and a traceback through asyncio would tell nobody much.
        vars(error)["_render_traceback_"] = lambda: ["Interrupted. To carry on, run with no task."]
        raise


async def follow(
    stream: AsyncIterable[Any], slot: Slot, *, step: bool = False, stats: bool = False
) -> Any:
    """Read a stream to its end, showing it in `slot`. With `step`, the team starts paused."""
    if (agent := _agent_behind(stream)) is not None:
        turn = _LoneTurn(agent, stream)
        await follow(turn.run_stream(), slot, stats=stats)
        if turn.response is None:
            raise asyncio.CancelledError  # Stop was pressed, so there is no response to return.
        slot.already_shown(turn.response)
        return turn.response

    hand, printer, hears_clicks = Hand(), Printer(stats=stats), None
    try:
        with hand.holding(paused=step), ExitStack() as stack:
            if slot.is_watched:
                from magnb.display.live.view import LiveView

                view = LiveView(hand, slot.patience)
                hears_clicks = view.hears_clicks
                stack.enter_context(view.attached(slot.open_screen))
            elif slot.shell is None:
                stack.enter_context(watching(printer))
            if step:
                stack.enter_context(hand.prompting(hears_clicks))
            return await _read(stream, hand, printer)
        return hand.result  # Stop was pressed.
    finally:
        if slot.shell is not None and hand.result is not None:
            slot.finish(hand.result)


async def _read(stream: AsyncIterable[Any], hand: Hand, printer: Printer) -> Any:
    end = None
    async with aclosing(stream) if isinstance(stream, AsyncGenerator) else nullcontext():
        async for item in stream:
            if isinstance(item, TaskResult | Response):
                end, item = item, getattr(item, "chat_message", None)
            # A stream of the user's own making has no events, only these items.
            is_whole = not isinstance(item, ModelClientStreamingChunkEvent)
            if hand.team is None and isinstance(item, BaseMessage) and is_whole:
                printer(Said(source=item.source, message=item))
    if end is None:
        raise ValueError("The stream ended without a TaskResult or a Response.")
    return end


def _agent_behind(stream: object) -> BaseChatAgent | None:
    """The agent whose `on_messages_stream` this is, if it is one."""
    frame = getattr(stream, "ag_frame", None)
    if frame is None or frame.f_code.co_name != "on_messages_stream":
        return None
    agent = frame.f_locals.get("self")
    return agent if isinstance(agent, BaseChatAgent) else None


class _LoneTurn(StreamingAgent):
    """Makes a run of `on_messages_stream`, which by itself logs no events for a view to read."""

    def __init__(self, agent: BaseChatAgent, stream: Any) -> None:
        super().__init__(agent.name, agent.description)
        self.agent, self.stream = agent, stream
        self.response: Response | None = None

    def describe(self) -> Profile:
        return self.agent.describe()

    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        async with aclosing(self.stream):
            async for item in self.stream:
                if isinstance(item, Response):
                    self.response = item
                else:
                    say(item)
        if self.response is None:
            raise ValueError("The stream ended without a Response.")
        return self.response

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await self.agent.reset()
