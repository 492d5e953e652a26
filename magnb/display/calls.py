"""Inspect: what each model call was sent and what it replied, with every long text shown once."""

import json
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from magnb.core.events import ModelCall
from magnb.core.llm import LLMMessage, text_of
from magnb.core.text import shorten
from magnb.display.budget import budget

SHORT = 60
"""A text of up to this many characters is repeated, since pointing to it would save nothing."""

_ROLES = {
    "SystemMessage": "system",
    "UserMessage": "user",
    "AssistantMessage": "assistant",
    "FunctionExecutionResultMessage": "tool",
}


class Line(NamedTuple):
    """One part of a request or reply. `note` says where to find whatever `text` leaves out."""

    label: str
    text: str = ""
    note: str = ""


@dataclass(eq=False)
class Call:
    event: ModelCall
    caller: str
    number: int
    """Each caller's calls count from 1, so members who speak at once cannot change the order."""
    replaced: LLMMessage | None
    """What the caller's previous request had in the place of the first new message."""
    log: Calls
    reply_is: str = ""
    """What else shows the whole of its reply, such as "the message above"."""

    @property
    def reply(self) -> str:
        return _text(self.event.reply.to_message("")) if self.event.reply else ""

    def texts(self) -> list[tuple[str, str]]:
        """All that is new in this call, as labels and texts."""
        event = self.event
        texts = [
            (f"{number}. {_role(message)}", _text(message))
            for number, message in enumerate(event.added, event.kept + 1)
        ]
        if event.tools:
            label = "tools" if event.tool_choice == "auto" else f"tools ({event.tool_choice})"
            texts.append((label, json.dumps(event.tools, ensure_ascii=False)))
        if form := event.response_format:
            schema = form.json_schema or {"type": "object"}
            texts.append(("reply schema", json.dumps(schema, ensure_ascii=False)))
        if event.reply:
            texts.append(("reply", self.reply))
        return texts

    def lines(self) -> list[Line]:
        lines = [self._line(label, text) for label, text in self.texts()]
        before = f"call {self.number - 1}"
        if same := self.event.kept_text:
            note = f"The first {same:,} characters are as in {before}. Then:"
            lines[0] = Line(*self.texts()[0], note)
        elif self.replaced and lines and self.event.added and not lines[0].note:
            # A selector's prompt is one message that holds the whole history.
            same = _shared_lines(_text(self.replaced), lines[0].text)
            if same > budget.get().repeat:
                note = f"The first {same:,} characters are as in {before}. Then:"
                lines[0] = Line(lines[0].label, lines[0].text[same:], note)
        if kept := self.event.kept:
            lines.insert(0, Line("1." if kept == 1 else f"1–{kept}.", note=f"as in {before}"))
        if self.event.error:
            lines.append(Line("failed", self.event.error))
        elif self.event.reply and self.event.reply.finish_reason in ("length", "content_filter"):
            lines.append(Line("cut short", self.event.reply.finish_reason))
        return lines

    def _line(self, label: str, text: str) -> Line:
        call, where = self.log.first_seen(text, self.caller) or (self, label)
        if label == "reply" and self.reply_is and len(text) > SHORT and not budget.get().echo:
            return Line(label, note=self.reply_is)
        if label == "reply" or (call, where) == (self, label) or len(text) <= budget.get().repeat:
            return Line(label, text)
        whose = "" if call.caller == self.caller else f"{call.caller}’s "
        return Line(label, note=f"{shorten(text, 28)} (see {whose}call {call.number})")


class Calls:
    """Numbers the calls of a run, and remembers where each long text first appears."""

    def __init__(self) -> None:
        self.events: list[ModelCall] = []
        self._first: dict[str, tuple[Call, str]] = {}
        self._callers_first: dict[tuple[str, str], tuple[Call, str]] = {}
        self._latest: dict[tuple[str, ...], tuple[int, list[LLMMessage]]] = {}

    def add(self, event: ModelCall, caller: str) -> Call:
        number, request = self._latest.get(key := (*event.path, event.source), (0, []))
        replaced = request[event.kept] if event.kept < len(request) else None
        event.update(request)
        self._latest[key] = (number + 1, request)
        call = Call(event, caller, number + 1, replaced, self)
        self.events.append(event)
        for label, text in call.texts():
            if len(text) > SHORT:
                self._first.setdefault(text, (call, label))
                if self.are_few:
                    self._callers_first.setdefault((caller, text), (call, label))
        return call

    @property
    def are_few(self) -> bool:
        return len(self.events) <= 16

    def first_seen(self, text: str, caller: str) -> tuple[Call, str] | None:
        """The call and label that show `text` in full. A short run shows it once to each caller."""
        return self._callers_first.get((caller, text)) if self.are_few else self._first.get(text)


def _shared_lines(old: str, new: str) -> int:
    """How many characters the lines hold that both texts start with."""
    pairs = zip(old.splitlines(keepends=True), new.splitlines(keepends=True), strict=False)
    return sum(len(line) for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _role(message: LLMMessage) -> str:
    if message.type == "UserMessage" and message.source != "user":
        return f"user ({message.source.removeprefix('MagenticOne')})"
    return _ROLES[message.type]


def _text(message: LLMMessage) -> str:
    thought = message.thought if message.type == "AssistantMessage" else None
    return f"[thought] {thought}\n{text_of(message)}" if thought else text_of(message)
