"""A model reads the conversation and chooses who speaks."""

import re
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from typing import Any

from magnb import prompts
from magnb.core.llm import AssistantMessage, LLMMessage, ResponseFormat, UserMessage, text_of
from magnb.core.messages import (
    BaseChatMessage,
    BaseMessage,
    ModelClientStreamingChunkEvent,
    SelectorEvent,
)
from magnb.core.state import SelectorManagerState
from magnb.core.text import fill
from magnb.models.asking import ask_text, require_model
from magnb.models.client import ChatCompletionClient
from magnb.models.context import ChatCompletionContext, UnboundedChatCompletionContext
from magnb.runs.blocking import awaited
from magnb.runs.participant import Participant
from magnb.teams import guided_selection
from magnb.teams.base import BaseGroupChat
from magnb.teams.decision import Decision, Speak

Thread = Sequence[BaseMessage]


class SelectorGroupChat(BaseGroupChat):
    """`selector_func` has the first say. Then `candidate_func` narrows the field for the model.

    Args:
        participants: At least two agents or teams. The model chooses by their descriptions.
        model_client: The model that chooses.
        selector_prompt: It may use `{roles}`, `{participants}` and `{history}`.
        allow_repeated_speaker: Whether a member may speak twice running.
        max_selector_attempts: How often the model is asked before the team falls back.
        selector_func: Takes the thread. Returns a name, or None to leave it to the model.
        candidate_func: Takes the thread. Returns the names that the model may choose from.
        model_client_streaming: With `emit_team_events`, yield the model's reply as it arrives.
        model_context: How much of the conversation the model is shown. By default, all.
        **options: Those of every team, such as `termination_condition` and `max_turns`.
    """

    kind = "selector"
    manager_name = "SelectorGroupChatManager"
    state_type = SelectorManagerState
    state: SelectorManagerState

    def __init__(
        self,
        participants: Sequence[Participant],
        model_client: ChatCompletionClient,
        *,
        selector_prompt: str = prompts.SELECTOR,
        allow_repeated_speaker: bool = False,
        max_selector_attempts: int = 3,
        selector_func: Callable[[Thread], str | Awaitable[str | None] | None] | None = None,
        candidate_func: Callable[[Thread], list[str] | Awaitable[list[str]]] | None = None,
        model_client_streaming: bool = False,
        model_context: ChatCompletionContext | None = None,
        **options: Any,
    ) -> None:
        super().__init__(participants, **options)
        if len(participants) < 2:
            raise ValueError("A selector team needs at least two participants to choose between.")
        self.model_client = require_model(model_client)
        self._prompt = selector_prompt
        self._allow_repeats = allow_repeated_speaker
        self._max_attempts = max_selector_attempts
        self._selector_func = selector_func
        self._candidate_func = candidate_func
        self._streams = model_client_streaming and self.emit_team_events
        self._empty_context = model_context or UnboundedChatCompletionContext()

    async def select_speaker(self, thread: Thread) -> Speak:
        if self._selector_func and (name := await awaited(self._selector_func(thread))) is not None:
            return Speak(name, reason="Chosen by selector_func.")
        candidates = await self._candidates(thread)
        if len(candidates) == 1:
            choice = Speak(candidates, reason="The only candidate.", candidates=candidates)
        else:
            choice = await self._ask_model(thread, candidates)
        self.state.previous_speaker = choice.names[0]
        return choice

    async def obey(self, name: str) -> Decision:
        self.state.previous_speaker = name
        return await super().obey(name)

    async def _candidates(self, thread: Thread) -> list[str]:
        if self._candidate_func is None:
            barred = None if self._allow_repeats else self.state.previous_speaker
            return [name for name in self.names if name != barred]
        candidates: list[str] = await awaited(self._candidate_func(thread))
        if not candidates or isinstance(candidates, str):
            raise ValueError(f"candidate_func must return a list of names, not {candidates!r}.")
        self.check_names(candidates)
        return list(candidates)

    async def _ask_model(self, thread: Thread, candidates: list[str]) -> Speak:
        history = await self._history(thread)
        small = self.model_client.acting.model_info.get("guided_ledger")
        if guided := small and self._prompt == prompts.SELECTOR:
            request = guided_selection.request(self.roles(candidates), history)
        else:
            prompt = fill(
                self._prompt, roles=self.roles(), participants=candidates, history=history
            )
            request = [UserMessage(content=prompt, source="user")]
        form = guided_selection.reply_format(candidates) if guided else None
        replies: list[str] = []
        while len(replies) < self._max_attempts:
            replies.append(reply := await self._ask(list(request), form))
            named = _mentioned(guided_selection.member_in(reply) if guided else reply, candidates)
            if len(named) == 1:
                reason = "Chosen by the model."
                return Speak(named, reason=reason, candidates=candidates, replies=replies)
            problem = "That names several members." if named else "That names no candidate."
            retry = fill(prompts.SELECTOR_RETRY, problem=problem, participants=candidates)
            request.append(AssistantMessage(content=reply, source=self.manager_name))
            request.append(UserMessage(content=retry, source="user"))
        previous = self.state.previous_speaker
        name = previous if previous is not None and previous in candidates else candidates[0]
        reason = (
            f"The model chose no candidate in {len(replies)} tries, so the turn goes to {name}."
        )
        return Speak(name, reason=reason, candidates=candidates, replies=replies, fallback=True)

    async def _ask(self, request: list[LLMMessage], form: ResponseFormat | None) -> str:
        def on_text(text: str) -> None:
            self.say(ModelClientStreamingChunkEvent(source=self.manager_name, content=text))

        reply = await ask_text(
            self.model_client,
            request,
            source=self.manager_name,
            purpose="selection",
            on_text=on_text if self._streams else None,
            cut_ok=True,
            json_output=form,
        )
        if self._streams:
            self.say(SelectorEvent(source=self.manager_name, content=reply))
        return reply

    async def _history(self, thread: Thread) -> str:
        context = deepcopy(self._empty_context)
        for message in thread:
            for part in message.to_model_messages() if isinstance(message, BaseChatMessage) else ():
                await context.add_message(part)
        return "\n\n".join(
            f"{part.source}: {text_of(part)}"
            for part in await context.get_messages()
            if isinstance(part, (UserMessage, AssistantMessage))
        )


def _mentioned(reply: str, names: Sequence[str]) -> list[str]:
    """The names in a reply. An underscore may be a space or escaped, and case is a last resort."""
    reply = reply.split("</think>")[-1]
    longest_first = sorted(names, key=len, reverse=True)  # "web surfer" does not mention "web".
    spellings = [re.escape(name).replace("_", r"(?:\\?_| )") for name in longest_first]
    pattern = rf"(?<!\w)(?:({')|('.join(spellings)}))(?!\w)"
    matches = list(re.finditer(pattern, reply)) or re.finditer(pattern, reply, re.IGNORECASE)
    return list({longest_first[(match.lastindex or 1) - 1] for match in matches})
