"""The base of all agents. A custom agent implements `on_messages` and `on_reset`."""

from abc import abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from magnb.core.events import TurnEnded, TurnStarted
from magnb.core.messages import (
    BaseAgentEvent,
    BaseChatMessage,
    BaseMessage,
    ModelClientStreamingChunkEvent,
    TextMessage,
)
from magnb.core.state import BaseState
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import Run
from magnb.runs.participant import Finish, Participant, Say, Turn
from magnb.runs.relay import Relay


@dataclass(frozen=True, kw_only=True)
class Response:
    """An agent's message to the team, and what it did on the way."""

    chat_message: BaseChatMessage
    inner_messages: Sequence[BaseMessage] | None = None


class BaseChatAgent(Participant):
    def __init__(self, name: str, description: str) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f"An agent's name must be a Python identifier, unlike {name!r}.")
        super().__init__(name, description)

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage,)

    @abstractmethod
    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """Reply to the messages that are new since this agent last spoke."""

    async def on_messages_stream(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> AsyncGenerator[BaseMessage | Response]:
        """Yield events as they happen, and the response last."""
        response = await self.on_messages(messages, cancellation_token)
        if not isinstance(response, Response):
            raise TypeError(
                f"on_messages of {self.name} must return Response(chat_message=...), "
                f"not a {type(response).__name__}."
            )
        for message in response.inner_messages or ():
            yield message
        yield response

    @abstractmethod
    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        """Forget the conversation."""

    async def on_pause(self, cancellation_token: CancellationToken) -> None:
        """The team has been paused."""

    async def on_resume(self, cancellation_token: CancellationToken) -> None:
        """The team is going on."""

    async def close(self) -> None:
        """Release whatever the agent holds open."""

    async def load_state(self, state: Mapping[str, Any]) -> None:
        if (kind := BaseState.read(state).type) != "BaseState":
            raise ValueError(f"{self.name} keeps no state, so it cannot load a {kind}.")

    async def reset(self) -> None:
        await self._claim()
        await self.on_reset(CancellationToken())

    async def on_team_paused(self, paused: bool) -> None:
        await (self.on_pause if paused else self.on_resume)(CancellationToken())

    async def take_turn(
        self, messages: Sequence[BaseChatMessage], turn: Turn, say: Say, token: CancellationToken
    ) -> None:
        earlier = list(turn.said)
        async with aclosing(self.on_messages_stream(messages, token)) as stream:
            async for item in stream:
                if isinstance(item, Response):
                    say(item.chat_message)
                    turn.said = [*earlier, *(item.inner_messages or ()), item.chat_message]
                    turn.done = True
                    continue
                say(item)
                if self._is_own_event(item):  # It still happened, if the turn is interrupted.
                    turn.said.append(item)
        if not turn.done:
            raise RuntimeError(f"on_messages_stream of {self.name} ended without a Response.")

    def _is_own_event(self, message: BaseMessage) -> bool:
        if isinstance(message, ModelClientStreamingChunkEvent):
            return False
        return isinstance(message, BaseAgentEvent) and message.source == self.name

    def shared(self, turn: Turn) -> list[BaseChatMessage]:
        return [message for message in turn.said[-1:] if isinstance(message, BaseChatMessage)]

    async def _work(self, run: Run, task: list[BaseChatMessage]) -> Finish:
        run.emit(TurnStarted(source=self.name, turn=1))
        await self.take_turn(task, Turn(), run.say, run.relay.token)
        run.emit(TurnEnded(source=self.name, turn=1))
        return Finish(None)


class StreamingAgent(BaseChatAgent):
    """An agent that reports as it goes. It implements `respond`, a plain coroutine."""

    @abstractmethod
    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        """Reply to `messages`, and `say` each event on the way."""

    async def on_messages_stream(
        self,
        messages: Sequence[BaseChatMessage],
        cancellation_token: CancellationToken | None = None,
    ) -> AsyncGenerator[BaseMessage | Response]:
        relay: Relay[BaseMessage] = Relay()
        stream = relay.stream(
            lambda: self.respond(messages, relay.put, relay.token), cancellation_token
        )
        async with aclosing(stream):
            async for item in stream:
                yield item

    async def on_messages(
        self,
        messages: Sequence[BaseChatMessage],
        cancellation_token: CancellationToken | None = None,
    ) -> Response:
        async for item in self.on_messages_stream(messages, cancellation_token):
            last = item
        assert isinstance(last, Response)
        return last
