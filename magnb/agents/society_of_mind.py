"""An agent with a whole team inside it."""

from collections.abc import Mapping, Sequence
from typing import Any

from magnb import prompts
from magnb.agents.base import Response, StreamingAgent
from magnb.core.llm import LLMMessage, SystemMessage, UserMessage
from magnb.core.messages import BaseChatMessage, HandoffMessage, TextMessage
from magnb.core.profile import Profile
from magnb.core.state import SocietyOfMindAgentState
from magnb.models.asking import ask, require_model, text_reply
from magnb.models.client import ChatCompletionClient
from magnb.models.context import ChatCompletionContext, UnboundedChatCompletionContext
from magnb.runs.cancellation import CancellationToken
from magnb.runs.participant import Participant, Say, Turn, all_or_nothing


class SocietyOfMindAgent(StreamingAgent):
    """Has its inner team work on what it hears, and tells the outer team only a summary.

    The inner team starts afresh at each turn, and is told what this agent has heard and answered.
    """

    def __init__(
        self,
        name: str,
        team: Participant,
        model_client: ChatCompletionClient,
        *,
        description: str = "An agent that consults a team of its own.",
        instruction: str = prompts.SOCIETY_INSTRUCTION,
        response_prompt: str = prompts.SOCIETY_RESPONSE,
        model_context: ChatCompletionContext | None = None,
    ) -> None:
        super().__init__(name, description)
        self.team = team
        self.model_client = require_model(model_client)
        self.model_context = model_context or UnboundedChatCompletionContext()
        self._instruction = instruction
        self._response_prompt = response_prompt
        self._discussion = Turn()

    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        history = await self.model_context.get_messages()
        if not self._discussion.done:
            task = [*self._recap(history), *messages]
            await self.team.take_turn(task, self._discussion, say, token)
        heard = [part for message in messages for part in message.to_model_messages()]
        request: list[LLMMessage] = [
            SystemMessage(content=self._instruction),
            *history,
            *heard,
            *(message.to_model_message() for message in self.team.shared(self._discussion)),
            UserMessage(content=self._response_prompt, source="user"),
        ]
        reply = await ask(self.model_client, request, source=self.name, purpose="summary")
        answer = TextMessage(source=self.name, content=text_reply(reply), models_usage=reply.usage)
        for part in [*heard, reply.to_message(self.name)]:
            await self.model_context.add_message(part)
        await self._start_afresh()
        return Response(chat_message=answer, inner_messages=[])

    def _recap(self, history: list[LLMMessage]) -> list[BaseChatMessage]:
        if not history:
            return []
        # After an interruption, the fixed id tells the inner team that it has heard this.
        recap = HandoffMessage(
            id=f"{self.name}-recap-{len(self.model_context)}",
            source=self.name,
            target="",
            content=prompts.SOCIETY_RECAP,
            context=history,
        )
        return [recap]

    async def _start_afresh(self) -> None:
        await self.team.reset()
        self._discussion = Turn()

    async def on_reset(self, cancellation_token: CancellationToken | None = None) -> None:
        await self._start_afresh()
        await self.model_context.clear()

    def describe(self) -> Profile:
        model = self.model_client.acting
        return (
            super()
            .describe()
            .replace(model=model.model, origin=model.origin, members=[self.team.describe()])
        )

    async def _state(self) -> dict[str, Any]:
        return await super()._state() | {
            "type": "SocietyOfMindAgentState",
            "inner_team_state": await self.team.snapshot(),
            "own_context": await self.model_context.snapshot(),
            "unfinished_turn": self._discussion.save(),
        }

    @all_or_nothing
    async def load_state(self, state: Mapping[str, Any]) -> None:
        saved = SocietyOfMindAgentState.read(state)
        await self.team.load_state(saved.inner_team_state)
        await self.model_context.load_state(saved.own_context)
        self._discussion = Turn.load(saved.unfinished_turn)
