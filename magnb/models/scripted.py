"""A model that says what it was told to, for tests and for lessons that need an exact plot."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from magnb.core.errors import ModelError
from magnb.core.ledgers import ProgressLedger
from magnb.core.llm import CreateResult, FunctionCall, Origin, RequestUsage, text_of
from magnb.models.client import ChatCompletionClient, ModelInfo, ModelRequest, OnText

Line = str | CreateResult | FunctionCall | Sequence[FunctionCall] | ProgressLedger | Exception


class ReplayChatCompletionClient(ChatCompletionClient):
    """Gives the replies in `chat_completions`, one for each call. Views label them as scripted.

    A reply is text, a tool call or a list of them, a progress ledger, a whole `CreateResult`, or an
    exception to raise. Words stand in for tokens.
    """

    origin: Origin = "scripted"

    def __init__(self, chat_completions: Sequence[Line], model_info: ModelInfo | None = None):
        super().__init__("scripted replies", model_info)
        if isinstance(chat_completions, str):
            raise TypeError("Give a list of replies, not one string.")
        self.chat_completions = list(chat_completions)
        self.requests: list[ModelRequest] = []
        """Every request that has been answered."""

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        if len(self.requests) == len(self.chat_completions):
            raise ModelError(
                f"The script has run out after {len(self.requests)} replies. "
                "Add more, or reset() the client to start it again."
            )
        line = self.chat_completions[len(self.requests)]
        self.requests.append(request)
        if isinstance(line, Exception):
            raise line
        reply = line if isinstance(line, CreateResult) else self._reply(line, request)
        if on_text is not None and isinstance(reply.content, str):
            for word in re.findall(r"\S+\s*|\s+", reply.content):
                on_text(word)
        return reply

    def _reply(self, line: Any, request: ModelRequest) -> CreateResult:
        if isinstance(line, ProgressLedger):
            line = line.model_dump_json()
        if isinstance(line, str):
            reply = CreateResult(content=line)
        else:
            calls = [
                FunctionCall(call.id or f"call_{len(self.requests)}_{n}", call.arguments, call.name)
                for n, call in enumerate([line] if isinstance(line, FunctionCall) else line)
            ]
            reply = CreateResult(content=calls, finish_reason="function_calls")
        sent = sum(map(_words, map(text_of, request.messages)))
        received = _words(text_of(reply.to_message("")))
        return reply.replace(usage=RequestUsage(sent, received))

    def reset(self) -> None:
        """Go back to the first reply."""
        self.requests = []


@lru_cache(maxsize=2**15)  # Every request repeats the whole history.
def _words(text: str) -> int:
    return len(text.split())


def scripted_call(tool: str, /, **arguments: Any) -> FunctionCall:
    """A tool call, as a line of a script."""
    return FunctionCall(id="", arguments=json.dumps(arguments), name=tool)


def scripted_ledger(
    speaker: str = "",
    instruction: str = "",
    *,
    satisfied: bool = False,
    progress: bool = True,
    loop: bool = False,
    why: str = "",
) -> ProgressLedger:
    """A progress ledger, as a line of a script. `why` explains the answer that decides it."""
    answers: Mapping[str, Any] = {
        "is_request_satisfied": satisfied,
        "is_in_loop": loop,
        "is_progress_being_made": progress,
        "next_speaker": speaker,
        "instruction_or_question": instruction,
    }
    deciding = [satisfied, loop, not progress, True].index(True)
    return ProgressLedger.model_validate(
        {
            key: {"answer": answer, "reason": why if index == deciding else ""}
            for index, (key, answer) in enumerate(answers.items())
        }
    )
