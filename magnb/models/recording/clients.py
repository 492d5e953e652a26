"""The model that records, the model that replays, and the blocks that put them in for any other."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import cast

from magnb.core.errors import ModelError, unknown
from magnb.core.events import Notice
from magnb.core.llm import CreateResult, Origin
from magnb.models.asking import require_model
from magnb.models.client import (
    ChatCompletionClient,
    ModelInfo,
    ModelRequest,
    OnText,
    current_caller,
    current_stand_in,
)
from magnb.models.recording.lines import lines_of
from magnb.models.recording.tape import Tape, Voice
from magnb.runs.files import PathLike
from magnb.runs.log import current_speaker, emit, setting
from magnb.runs.people import has_keyboard

WORDS_PER_SECOND = 50.0
LONGEST_REPLY_SECONDS = 4.0


class NotRecordedError(ModelError):
    """A replayed model was asked something that is not in its recording."""


class RecordedModel(ChatCompletionClient):
    """Replays a recording, under the name and `model_info` of the model that made it.

    A request that was recorded several times gets its replies in turn, round and round.

    Args:
        path: The recording.
        model: Which model to be, if it holds several. By default, the first.
        words_per_second: The pace of streaming; 0 is instant. By default it is a reading pace
            where somebody is at the keyboard, and instant elsewhere.
    """

    origin: Origin = "recorded"
    go_live = "drop --replay, or give the agents a model such as LocalModel()"
    """How a reader goes live, for the error at a request that was not recorded."""

    def __init__(
        self,
        path: PathLike | Tape,
        model: str | Voice | None = None,
        *,
        words_per_second: float | None = None,
    ) -> None:
        self._tape = path if isinstance(path, Tape) else _recorded(path)
        self._voice = model if isinstance(model, Voice) else _named(self._tape, model)
        super().__init__(self._voice.name, cast(ModelInfo, self._voice.info))
        self._pace = words_per_second

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        lines = lines_of(request)
        self._tape.refresh()
        if not (replies := self._tape.replies(self._voice, lines)):
            sender = f" from {caller.source}" if (caller := current_caller.get()) else ""
            raise NotRecordedError(
                f"{self._tape.name} has no reply to this request{sender}. "
                f"{self._tape.difference(lines)}\n"
                "Undo the change or, if the team remembers an earlier run, build it again. "
                f"To ask something new, go live: {self.go_live}."
            )
        reply = replies[self._tape.count(self._voice, lines, "played") % len(replies)]
        if on_text is not None and isinstance(reply.content, str):
            await self._stream(reply.content, on_text)
        return reply

    async def _stream(self, text: str, on_text: OnText) -> None:
        pace = self._pace
        if pace is None:
            watched = has_keyboard() and "PYTEST_CURRENT_TEST" not in os.environ
            pace = WORDS_PER_SECOND if watched else 0
        words = re.findall(r"\S+\s*|\s+", text)
        for word in words:
            on_text(word)
            if pace:
                await asyncio.sleep(min(1 / pace, LONGEST_REPLY_SECONDS / len(words)))


class RecordingModel(ChatCompletionClient):
    """Wraps a model, and adds each of its replies to a recording as it arrives.

    Nothing in the file is ever replaced. What it already answers is replayed, so that all that was
    recorded on top of that answer stays valid. To start afresh, delete the file.
    """

    def __init__(self, model_client: ChatCompletionClient, path: PathLike | Tape) -> None:
        self._inner = require_model(model_client)
        super().__init__(model_client.model, model_client.model_info)
        self.origin = model_client.origin
        self._tape = path if isinstance(path, Tape) else Tape(path)
        self._voice = _voice_of(model_client)
        self._replayer = RecordedModel(self._tape, self._voice)
        self._has_replayed = False

    async def _logged(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        lines = lines_of(request)
        self._tape.refresh()
        turn = self._tape.count(self._voice, lines, "wanted")
        if turn >= len(self._tape.replies(self._voice, lines)):
            return await super()._logged(request, on_text)
        if not self._has_replayed:
            self._has_replayed = True
            text = f"What {self._tape.name} already holds is replayed. Delete it to start afresh."
            emit(Notice(source=current_speaker.get(), text=text))
        return await self._replayer._logged(request, on_text)

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        with setting(current_stand_in, None):  # A client that wraps another is recorded once.
            reply = await self._ask_inner(request, on_text)
        self._tape.add(self._voice, lines_of(request), reply)
        return reply

    async def _ask_inner(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        inner = self._inner
        if type(inner).complete is not ChatCompletionClient.complete:
            return inner._tally(await inner.complete(request, on_text))
        return await inner.create(  # A client written for AutoGen has only this.
            request.messages,
            tools=request.tools,
            tool_choice=request.tool_choice,
            json_output=request.response_format,
            extra_create_args=request.options,
        )

    async def close(self) -> None:
        await self._inner.close()


def recording(path: PathLike) -> AbstractContextManager[None]:
    """Record every model call in this block, whichever client it is made on."""
    tape = Tape(path)
    return _standing_in(lambda client: RecordingModel(client, tape))


def replaying(
    path: PathLike, *, words_per_second: float | None = None
) -> AbstractContextManager[None]:
    """Answer every model call in this block from a recording. No model is called or loaded."""
    tape = _recorded(path)

    def replayer(client: ChatCompletionClient) -> RecordedModel:
        # Another machine may have chosen another model, so the likest recorded one stands in.
        mine = _voice_of(client)
        voice = max(
            tape.voices, key=lambda v: (v.name == mine.name, v.client == mine.client, v == mine)
        )
        return RecordedModel(tape, voice, words_per_second=words_per_second)

    return _standing_in(replayer)


def _standing_in(
    make: Callable[[ChatCompletionClient], ChatCompletionClient],
) -> AbstractContextManager[None]:
    """Within the block, what `make` makes of a client answers in its place."""
    made: dict[ChatCompletionClient, ChatCompletionClient] = {}

    def stand_in(client: ChatCompletionClient) -> ChatCompletionClient:
        if client not in made:
            double = made[client] = make(client)
            made[double] = double
        return made[client]

    return setting(current_stand_in, stand_in)


def _voice_of(client: ChatCompletionClient) -> Voice:
    return Voice(name=client.model, client=type(client).__name__, info=dict(client.model_info))


def _recorded(path: PathLike) -> Tape:
    tape = Tape(path)
    if not tape.path.exists():
        raise FileNotFoundError(f"There is no recording {path}. Make one with --record {path}.")
    if not tape.voices:
        raise ValueError(f"The recording {path} holds no calls.")
    return tape


def _named(tape: Tape, name: str | None) -> Voice:
    for voice in tape.voices:
        if name in (None, voice.name):
            return voice
    raise ValueError(unknown("recorded model", str(name), [voice.name for voice in tape.voices]))
