"""An agent's tool calls and their results: how far a turn has got, and what the team is told."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress

from pydantic import BaseModel, ConfigDict, Field

from magnb.agents.handoff import Handoff
from magnb.core.llm import (
    AssistantMessage,
    FunctionCall,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    LLMMessage,
)
from magnb.core.messages import HandoffMessage, ToolCallSummaryMessage

Exchange = list[tuple[FunctionCall, FunctionExecutionResult]]
Formatter = Callable[[FunctionCall, FunctionExecutionResult], str]


class Progress(BaseModel):
    """How far a turn has got, so that an interrupted one can go on instead of starting over."""

    model_config = ConfigDict(defer_build=True)

    heard: list[str] = Field(default_factory=list)
    tool_rounds: int = 0
    last_round: Exchange = Field(default_factory=list)
    salvaged: Exchange = Field(default_factory=list)
    """Calls that finished in a round that did not."""

    def salvage(self, call: FunctionCall) -> FunctionExecutionResult | None:
        """The result of the same call from before an interruption, so that it is not run twice."""
        for index, (earlier, result) in enumerate(self.salvaged):
            with suppress(ValueError):
                same_arguments = json.loads(earlier.arguments) == json.loads(call.arguments)
                if earlier.name == call.name and same_arguments:
                    del self.salvaged[index]
                    return result.replace(call_id=call.id)
        return None


def summary_message(
    source: str, exchange: Exchange, wording: str | Formatter
) -> ToolCallSummaryMessage:
    """The results, a line for each, worded by a format string or by a function."""
    lines = [
        wording.format(
            tool_name=call.name,
            arguments=call.arguments,
            result=result.content,
            is_error=result.is_error,
        )
        if isinstance(wording, str)
        else wording(call, result)
        for call, result in exchange
    ]
    return ToolCallSummaryMessage(
        source=source,
        content="\n".join(lines),
        tool_calls=[call for call, _ in exchange],
        results=[result for _, result in exchange],
    )


def handoff_message(
    handoff: Handoff, reply: AssistantMessage, exchange: Exchange, handoff_names: Collection[str]
) -> HandoffMessage:
    """The handoff, with any ordinary calls made beside it, for the next agent to see."""
    ordinary = [(call, result) for call, result in exchange if call.name not in handoff_names]
    context: list[LLMMessage] = []
    if ordinary:
        context.append(reply.replace(content=[call for call, _ in ordinary]))
        context.append(FunctionExecutionResultMessage(content=[result for _, result in ordinary]))
    elif reply.thought:
        context.append(AssistantMessage(content=reply.thought, source=reply.source))
    return HandoffMessage(
        source=reply.source, target=handoff.target, content=handoff.message, context=context
    )
