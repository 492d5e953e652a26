"""A person as a member of the team."""

import builtins
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from magnb.agents.base import Response, StreamingAgent
from magnb.core.messages import (
    BaseChatMessage,
    HandoffMessage,
    TextMessage,
    UserInputRequestedEvent,
    new_id,
)
from magnb.core.questions import Question
from magnb.runs.blocking import in_thread
from magnb.runs.cancellation import CancellationToken
from magnb.runs.participant import Say
from magnb.runs.people import ask_person


class UserProxyAgent(StreamingAgent):
    """Asks a person for each of its turns: in the live view, at the keyboard, or by `input_func`.

    `input_func` takes the prompt or, if it is async, the prompt and a cancellation token.
    """

    def __init__(
        self,
        name: str,
        *,
        description: str = "A person.",
        input_func: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__(name, description)
        # Lessons pass `input` to mean "ask the person", which the default does better.
        self.input_func = None if input_func is builtins.input else input_func

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage, HandoffMessage)

    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        last = messages[-1] if messages else None
        sender = (
            last.source if isinstance(last, HandoffMessage) and last.target == self.name else ""
        )
        question = Question(
            kind="text",
            source=self.name,
            prompt=f"{sender} has handed over to you. Your reply:" if sender else "Your reply:",
            subject=last.to_text() if last else "",
        )

        def through_input_func(question: Question) -> Any:
            assert self.input_func is not None
            if inspect.iscoroutinefunction(self.input_func):
                return self.input_func(f"{question.prompt} ", token)
            return in_thread(self.input_func, f"{question.prompt} ")

        say(UserInputRequestedEvent(source=self.name, request_id=new_id()))
        text = (await ask_person(question, through_input_func if self.input_func else None)).text
        if sender:
            return Response(
                chat_message=HandoffMessage(source=self.name, target=sender, content=text)
            )
        return Response(chat_message=TextMessage(source=self.name, content=text))

    async def on_reset(self, cancellation_token: CancellationToken | None = None) -> None:
        """A person's memory is their own."""
