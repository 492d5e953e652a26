"""The parts of a run's view: transcript entries, ledger versions and rounds."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, ClassVar

from magnb.core.events import Answered, Planned, ProgressJudged, ReplanStarted, Shown, SpeakerChosen
from magnb.core.llm import FunctionCall, FunctionExecutionResult
from magnb.core.messages import BaseChatMessage, TextMessage, ToolCallSummaryMessage
from magnb.core.text import shorten
from magnb.display.calls import Call
from magnb.display.cast import Lane

LEDGER_TITLES = {
    "is_request_satisfied": "Done",
    "is_progress_being_made": "Progress",
    "is_in_loop": "Loop",
    "next_speaker": "Next speaker",
    "instruction_or_question": "Instruction",
}


@dataclass
class ToolUse:
    """A tool call, with its result and pictures once they have come."""

    type: ClassVar[str] = "ToolUse"

    call: FunctionCall
    result: FunctionExecutionResult | None = None
    shown: list[Shown] = field(default_factory=list)

    @property
    def signature(self) -> str:
        """The call as Python would write it."""
        arguments = self.call.arguments
        with suppress(ValueError, AttributeError, RecursionError):
            arguments = ", ".join(f"{k}={v!r}" for k, v in json.loads(arguments).items())
        return f"{self.call.name}({arguments})"


@dataclass(eq=False)
class Entry:
    """A block of the transcript. A turn that runs a team inside it goes on in a second entry."""

    index: int
    lane: Lane
    label: str = ""
    turn: int = 0
    """The turn of the outermost run that it is part of, if any."""
    choice: SpeakerChosen | None = None
    choice_calls: list[Call] = field(default_factory=list)
    parts: list[Any] = field(default_factory=list)
    """Messages, tool uses and events, in order. Each has a `type`."""
    calls: list[Call] = field(default_factory=list)
    interrupted: bool = False
    is_terminal: bool = False
    """Whether its messages are a program's output, which is not Markdown."""

    @property
    def visible_parts(self) -> list[Any]:
        """Leaves out a last message that only repeats short tool results, or a person's reply."""
        results = [p.result.content for p in self.parts if isinstance(p, ToolUse) and p.result]
        match self.parts:
            case [*_, Answered(answer=answer), TextMessage(content=text)] if text == answer.text:
                return self.parts[:-1]
            case [_, *_, ToolCallSummaryMessage(content=text)] if text == "\n".join(results):
                if all(result == shorten(result, 60) for result in results):
                    return self.parts[:-1]
        return self.parts

    @property
    def text(self) -> str:
        return "\n".join(part.to_text() for part in self.parts if isinstance(part, BaseChatMessage))


@dataclass
class Plan:
    """A version of a task ledger."""

    event: Planned
    team: str
    """The name of the nested team that it belongs to, if any."""
    calls: list[Call]
    previous: Plan | None
    version: int

    def changes(self, part: str) -> list[tuple[str, str]]:
        """The lines of "facts" or "plan", each marked "+", "−" or "" against the last version."""
        old, new = (
            _lines(getattr(plan.event.ledger, part)) for plan in (self.previous or self, self)
        )
        lines: list[tuple[str, str]] = []
        for verb, old_from, old_to, start, stop in SequenceMatcher(None, old, new).get_opcodes():
            if verb != "equal":
                lines += [("−", line) for line in old[old_from:old_to]]
            lines += [("" if verb == "equal" else "+", line) for line in new[start:stop]]
        return lines


@dataclass
class Round:
    """A progress ledger, and the replan that it set off, if it did."""

    index: int
    event: ProgressJudged
    team: str
    calls: list[Call]
    colour: str | None
    """That of the next speaker. None if the ledger names no member."""
    replan: ReplanStarted | None = None

    @property
    def authorship(self) -> str:
        """Which fields the model wrote, as a sentence. Empty if it wrote all of them."""
        computed = [
            title for key, title in LEDGER_TITLES.items() if key in self.event.computed_fields
        ]
        written = [title for title in LEDGER_TITLES.values() if title not in computed]
        if not computed:
            return ""
        return (
            f"From the model: {', '.join(written)}. "
            f"From code, which counts errors and exact repeats: {', '.join(computed)}."
        )

    def __post_init__(self) -> None:
        with suppress(IndexError, ValueError, RecursionError):
            if json.loads(self.calls[-1].reply) == self.event.ledger.model_dump():
                self.calls[-1].reply_is = "the JSON above"


@dataclass
class Activity:
    """A model call in progress."""

    lane: Lane
    purpose: str
    text: str = ""


def _lines(text: str) -> list[str]:
    """With real bullets, since a dash would look like the sign of a removed line."""
    return [re.sub(r"^\s*[-*+] ", "• ", line) for line in text.splitlines() if line.strip()]
