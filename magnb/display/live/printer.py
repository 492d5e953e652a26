"""A run as text, for a terminal."""

import re
import sys
from textwrap import indent

from magnb.core import events
from magnb.core.llm import FunctionCall, FunctionExecutionResult
from magnb.core.messages import BaseMessage, HandoffMessage, ThoughtEvent
from magnb.runs.usage import Usage

# Escape sequences can rewrite a terminal's screen or clipboard, and the marks for right-to-left
# text can make it read backwards. Neither is for a model to do.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNPRINTED = ("SelectSpeakerEvent", "SelectorEvent", "UserInputRequestedEvent")
_QUESTIONS = {
    "is_request_satisfied": "Satisfied?",
    "is_in_loop": "In a loop?",
    "is_progress_being_made": "Progress?",
    "next_speaker": "Next",
    "instruction_or_question": "Instruction",
}


def printable(text: str) -> str:
    """`text` with its control characters spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


class Printer:
    """Call it with each event. Headings start at the margin, and what is said is indented."""

    def __init__(self, *, stats: bool = False) -> None:
        self._stats = stats
        self._calls: list[events.ModelCall] = []
        self._began = 0.0
        self._facts = self._status = ""
        self._replies: set[int] = set()
        self._streaming: events.Delta | None = None
        self._streamed = ""

    def __call__(self, event: events.Event) -> None:
        self._began = self._began or event.time
        match event:
            case events.RunStarted(path=()):
                profile = event.profile
                about = [profile.kind, ", ".join(member.name for member in profile.members)]
                about += [profile.model or "", "carrying on" if event.earlier_messages else ""]
                self._print(event, " | ".join(filter(None, about)))
            case events.ModelCallStarted(purpose="reply" | "reflection"):
                self._replies.add(event.call)
            case events.Delta() if event.call in self._replies:
                self._stream(event)
            case events.ModelCall():
                self._calls.append(event)
            case events.Said(role="task" | "turn" | "person" | "answer"):
                self._message(event)
            case events.FactsGathered():
                self._facts = event.facts
                self._print(event, "Task ledger: facts", event.facts)
            case events.Planned():
                if event.ledger.facts != self._facts:
                    self._print(event, "Task ledger: facts", event.ledger.facts)
                self._facts = event.ledger.facts
                cause = "" if event.cause == "task" else f" ({event.cause})"
                self._print(event, f"Task ledger: plan{cause}", event.ledger.plan)
            case events.ProgressJudged():
                self._ledger(event)
            case events.ReplanStarted():
                self._print(event, f"Replan {event.number}", event.reason)
            case events.SpeakerChosen() if event.candidates or event.fallback:
                self._print(event, f"Next: {', '.join(event.speakers)}", event.reason)
            case events.Shown():
                self._print(event, f"{event.source} made a {'picture' if event.image else 'table'}")
            case events.Notice():
                self._print(event, "Note", event.text)
            case events.Status() if event.text and event.text != self._status:
                self._status = event.text
                self._print(event, event.text)
            case events.RunEnded(path=()):
                self._print(event, f"Ended: {event.outcome}", event.reason or "")
                if self._stats:
                    self._print(event, "Summary", self._summary(event))

    def _message(self, event: events.Said) -> None:
        message = event.message
        if self._streaming and self._streaming.source == event.source:
            already = self._streamed.strip() == message.to_text().strip()
            self._end_stream()
            if already:
                return
        if message.type not in _UNPRINTED:
            heading = "Answer" if event.role == "answer" else _heading(message)
            self._print(event, heading, _text(message))

    def _ledger(self, event: events.ProgressJudged) -> None:
        lines = []
        for key, question in list(_QUESTIONS.items())[
            : 3 if event.ledger.is_request_satisfied.answer else 5
        ]:
            item = getattr(event.ledger, key)
            answer = {True: "yes", False: "no"}.get(item.answer, item.answer)
            answer += " [from code]" if key in event.computed_fields else ""
            lines.append(f"{question:<12}{answer}" + (f"  ({item.reason})" if item.reason else ""))
        stalls = f"stalls {event.stalls} of {event.max_stalls}"
        self._print(event, f"Progress ledger, round {event.round}: {stalls}", "\n".join(lines))

    def _summary(self, end: events.RunEnded) -> str:
        usage = Usage(tuple(self._calls))
        tokens = f"{usage.prompt_tokens} tokens in, {usage.completion_tokens} out"
        tokens = "tokens unknown" if usage.total_tokens is None else tokens
        return f"{len(usage.calls)} model calls, {tokens}, {end.time - self._began:.1f} s"

    def _stream(self, delta: events.Delta) -> None:
        if self._streaming is None or (
            self._streaming.source == delta.source and self._streaming.call != delta.call
        ):
            self._print(delta, delta.source)
            self._streaming, self._streamed = delta, ""
            _write("    ")
        if self._streaming.call == delta.call:  # Anyone speaking at once is printed when done.
            self._streamed += delta.text
            _write(printable(delta.text).replace("\n", "\n    "))

    def _end_stream(self) -> None:
        if self._streaming is not None:
            self._replies.discard(self._streaming.call)
            self._streaming = None
            _write("\n\n")

    def _print(self, event: events.Event, heading: str, text: str = "") -> None:
        self._end_stream()
        where = "".join(f"{name} > " for name in event.path)
        title = " ".join(printable(where + heading).split())
        body = indent(printable(text.strip()), "    ")
        _write(f"--- {title}\n" + (f"{body}\n\n" if body else ""))


def _heading(message: BaseMessage) -> str:
    if isinstance(message, HandoffMessage):
        return f"{message.source} hands off to {message.target}"
    return f"{message.source} thinks" if isinstance(message, ThoughtEvent) else message.source


def _text(message: BaseMessage) -> str:
    content = getattr(message, "content", None)
    if not isinstance(content, list):
        return message.to_text()
    lines = []
    for part in content:
        if isinstance(part, FunctionCall):
            lines.append(f"calls {part.name}({part.arguments})")
        elif isinstance(part, FunctionExecutionResult):
            lines.append(f"{part.name} {'failed' if part.is_error else 'returned'}: {part.content}")
    return "\n".join(lines) or message.to_text()


def _write(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # A Windows pipe has no emoji.
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
