"""The event log: everything that happens in a run. Every view is drawn from these alone."""

import time
from contextvars import ContextVar
from typing import Any, ClassVar, Literal

from pydantic import Field, SerializeAsAny, SkipValidation, field_validator

from magnb.core.ledgers import ProgressLedger, TaskLedger
from magnb.core.llm import CreateResult, LLMMessage, Origin, ResponseFormat, ToolSchema, text_of
from magnb.core.media import Image, Table
from magnb.core.messages import BaseMessage, load_message
from magnb.core.profile import Profile
from magnb.core.questions import Answer, Question
from magnb.core.value import Tagged

Outcome = Literal["complete", "stopped", "unfinished", "cancelled", "error"]
"""The team finished; a condition stopped it; it hit a limit; it was cancelled; it failed."""

Role = Literal["task", "turn", "ledger", "instruction", "answer", "person"]

current_path: ContextVar[tuple[str, ...]] = ContextVar("current_path", default=())


class Event(Tagged):
    transient: ClassVar[bool] = False
    """Watchers see a transient event, but the log does not keep it."""

    source: str
    path: tuple[str, ...] = Field(default_factory=current_path.get)
    """The members through which this run is nested. Empty for the outermost run."""
    time: float = Field(default_factory=lambda: round(time.time(), 3))


class RunStarted(Event):
    profile: Profile
    earlier_messages: int = 0
    """How many messages the conversation already held. Above zero, it is being carried on."""


class RunEnded(Event):
    outcome: Outcome
    reason: str | None


class Said(Event):
    """A message or agent event. `role` marks the task, and those that a team itself writes."""

    message: SerializeAsAny[BaseMessage]
    role: Role = "turn"

    @field_validator("message", mode="before")
    @classmethod
    def _load(cls, message: object) -> object:
        return message if isinstance(message, BaseMessage) else load_message(message, any_type=True)


class SpeakerChosen(Event):
    speakers: list[str]
    reason: str = ""
    instruction: str | None = None
    candidates: list[str] = Field(default_factory=list)
    replies: list[str] = Field(default_factory=list)
    """What a selecting model replied, attempt by attempt."""
    fallback: bool = False


class TurnStarted(Event):
    """Turns count from 1 in each run. Members who speak at once share a number."""

    turn: int


class TurnEnded(Event):
    turn: int


class ModelCallStarted(Event):
    transient = True

    call: int
    purpose: str


class Delta(Event):
    """A piece of the text of the model call numbered `call`."""

    transient = True

    call: int
    text: str


class ModelCall(Event):
    """One request to a model and its reply, or its `error`.

    A request mostly repeats the caller's previous one, so only the difference is kept: the first
    `kept` messages of the previous call with the same path and source, then `added`.
    `TaskResult.request` puts them together.
    """

    purpose: str
    """One of reply, reflection, facts, plan, progress, answer, selection, summary or sampling."""
    model: str
    origin: Origin
    kept: int = 0
    kept_text: int = 0
    """How many characters `added[0]` leaves out, as the message that it replaces began with them.

    A selector's request is one message that holds the whole history.
    """
    added: list[LLMMessage]
    tools: list[ToolSchema] = Field(default_factory=list)
    tool_choice: str = "auto"
    response_format: ResponseFormat | None = None
    reply: CreateResult | None = None
    error: str | None = None
    seconds: float

    def update(self, request: list[LLMMessage]) -> None:
        """Turn the caller's previous request into this one."""
        added = list(self.added)
        if self.kept_text:
            start = text_of(request[self.kept])[: self.kept_text]
            added[0] = added[0].replace(content=start + text_of(added[0]))
        request[self.kept :] = added


class FactsGathered(Event):
    facts: str


class Planned(Event):
    """A version of the task ledger."""

    ledger: TaskLedger
    cause: Literal["task", "replan", "edit", "feedback", "continued"]


class ProgressJudged(Event):
    round: int
    ledger: ProgressLedger
    stalls: int
    """The stall count after this round, and before any replan clears it."""
    max_stalls: int
    computed_fields: list[str] = Field(default_factory=list, exclude_if=lambda names: not names)
    """The fields of `ledger` that code filled in. The model wrote the others."""


class ReplanStarted(Event):
    number: int
    reason: str


class Shown(Event):
    """A picture or table for people, from the tool call `call_id` or from executed code."""

    call_id: str | None = None
    image: Image | None = None
    table: Table | None = None


class Asked(Event):
    question: Question


class Answered(Event):
    answer: Answer


class Notice(Event):
    """Something the reader should know, such as a retry or a dropped image."""

    text: str


class Status(Event):
    """What the run is waiting for, such as a download. Empty text clears it."""

    transient = True

    text: str
    fraction: float | None = None


class Held(Event):
    """The run is waiting at a turn boundary (`paused`), or has gone on."""

    transient = True

    paused: bool


class Checkpoint(Event):
    """The team's state after `turn`, as changes to the previous checkpoint."""

    turn: int
    changes: SkipValidation[list[Any]] = Field(repr=False)


EVENT_TYPES: dict[str, type[Event]] = {kind.__name__: kind for kind in Event.__subclasses__()}
