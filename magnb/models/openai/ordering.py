"""Puts a history in an order that the server's chat template takes."""

from collections.abc import Sequence

from magnb import prompts
from magnb.core.llm import AssistantMessage, LLMMessage, SystemMessage, UserMessage

_GO_ON = UserMessage(content=prompts.GO_ON, source="user")
_NOTED = AssistantMessage(content=prompts.NOTED, source="")


def in_order(messages: Sequence[LLMMessage], late_system_messages: bool) -> list[LLMMessage]:
    """One system message at the front, and a question before each reply, the next one too.

    Without that question, servers refuse the request or carry on the model's last sentence.
    """
    ordered: list[LLMMessage] = []
    asked = False
    for message in messages:
        kind = message.type
        if kind == "AssistantMessage" and not asked:
            ordered.append(_GO_ON)
        elif kind == "SystemMessage" and ordered and not late_system_messages:
            if isinstance(last := ordered[-1], SystemMessage):
                ordered[-1] = SystemMessage(content=f"{last.content}\n\n{message.content}")
                continue
            # Moving it to the front would spoil the server's prefix cache.
            message, kind = as_user(message), "UserMessage"
        ordered.append(message)
        if kind != "SystemMessage":
            asked = kind != "AssistantMessage"
    return ordered if asked else [*ordered, _GO_ON]


def with_results_noted(messages: Sequence[LLMMessage]) -> list[LLMMessage]:
    """Mistral lets nobody speak after a tool's result until the model itself has."""
    noted: list[LLMMessage] = []
    for message in messages:
        after_result = noted and noted[-1].type == "FunctionExecutionResultMessage"
        noted += [_NOTED, message] if after_result and message.type == "UserMessage" else [message]
    return noted


def as_user(message: LLMMessage) -> LLMMessage:
    if isinstance(message, SystemMessage):
        return UserMessage(content=message.content, source="user")
    return message
