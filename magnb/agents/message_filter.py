"""An agent that hears only some of what is said."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any, Literal

from magnb.agents.base import BaseChatAgent, Response
from magnb.core.messages import BaseChatMessage, BaseMessage
from magnb.core.profile import Profile
from magnb.core.value import Value
from magnb.runs.cancellation import CancellationToken


class PerSourceFilter(Value):
    """Lets through the messages of `source`: all of them, or the first or last `count`."""

    source: str
    position: Literal["first", "last"] | None = None
    count: int | None = None

    def select(self, messages: Sequence[BaseChatMessage]) -> list[BaseChatMessage]:
        own = [message for message in messages if message.source == self.source]
        if not self.position or not self.count:
            return own
        return own[: self.count] if self.position == "first" else own[-self.count :]


class MessageFilterConfig(Value):
    per_source: list[PerSourceFilter]


class MessageFilterAgent(BaseChatAgent):
    """Stands in for `wrapped_agent`, and passes it only the messages that `filter` selects."""

    def __init__(self, name: str, wrapped_agent: BaseChatAgent, filter: MessageFilterConfig):
        super().__init__(name, wrapped_agent.description)
        self._agent = wrapped_agent
        self._filters = filter.per_source

    def _select(self, messages: Sequence[BaseChatMessage]) -> list[BaseChatMessage]:
        return [message for each in self._filters for message in each.select(messages)]

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        return await self._agent.on_messages(self._select(messages), cancellation_token)

    def on_messages_stream(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> AsyncGenerator[BaseMessage | Response]:
        return self._agent.on_messages_stream(self._select(messages), cancellation_token)

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return self._agent.produced_message_types

    def describe(self) -> Profile:
        heard = ", ".join(each.source for each in self._filters) or "nobody"
        description = f"{self.description} Hears only {heard}."
        return self._agent.describe().replace(name=self.name, description=description)

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await self._agent.on_reset(cancellation_token)

    async def _state(self) -> dict[str, Any]:
        return dict(await self._agent.snapshot())

    async def load_state(self, state: Mapping[str, Any]) -> None:
        if state.get("type") == "BaseState":  # AutoGen saves nothing of the wrapped agent.
            await self._agent.reset()
        else:
            await self._agent.load_state(state)
