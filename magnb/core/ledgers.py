"""Magentic-One's two ledgers."""

from collections.abc import Sequence
from typing import Any, Self

from magnb.core.text import shorten
from magnb.core.value import Displayable, Value


class TaskLedger(Displayable, Value):
    """What the team knows and intends. The outer loop writes it."""

    task: str
    facts: str
    plan: str

    def __repr__(self) -> str:
        return f"<TaskLedger: {shorten(self.plan)}>"


class BoolAnswer(Value):
    reason: str = ""
    answer: bool


class TextAnswer(Value):
    reason: str = ""
    answer: str


class ProgressLedger(Displayable, Value):
    """Five answers about how the work stands. The inner loop fills one in every round."""

    is_request_satisfied: BoolAnswer
    is_in_loop: BoolAnswer
    is_progress_being_made: BoolAnswer
    next_speaker: TextAnswer
    instruction_or_question: TextAnswer

    @property
    def stalled(self) -> bool:
        """Whether this round counts as a stall."""
        if self.is_request_satisfied.answer:
            return False
        return self.is_in_loop.answer or not self.is_progress_being_made.answer

    def __repr__(self) -> str:
        if self.is_request_satisfied.answer:
            return "<ProgressLedger: satisfied>"
        standing = "stalled" if self.stalled else "progressing"
        return f"<ProgressLedger: {standing}, next {self.next_speaker.answer}>"


class LedgerStep(Value):
    """One round of a compact progress ledger and, once a member has taken it, its result."""

    reasoning: str | None = None
    missing: list[str]
    """The steps still to take, this one first."""
    name: str
    """Such as "weekday" (a tool), "ask writer" or "answer"."""
    value: Any
    result: str = ""
    report_id: str = ""
    failed: bool = False

    @classmethod
    def from_reply(cls, reply: dict[str, Any], plan: list[str]) -> Self:
        """Read a model's reply. In the first round it has only the step, and `plan` is missing."""
        fields = {"reasoning": reply.get("reasoning"), "missing": reply.get("missing", plan)}
        if (name := next((key for key in reply if key not in fields), None)) is None:
            raise ValueError("it must be a JSON object with a step.")
        return cls(name=name, value=reply[name], **fields)

    def to_reply(self) -> dict[str, Any]:
        fields = {"reasoning": self.reasoning, "missing": self.missing} if self.reasoning else {}
        return fields | {self.name: self.value}

    @property
    def is_call(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_answer(self) -> bool:
        return self.name in ("answer", "answer_from")

    def repeats(self, other: Self) -> bool:
        return (self.name, self.value) == (other.name, other.value)

    def find_duplicate(self, history: Sequence[Self]) -> Self | None:
        """The earlier call that makes this one pointless or harmful, if there is one.

        A call that succeeded may be made again if the model listed it in advance, as for two rolls
        of a die, or if a new call since then may have changed its result.
        """
        for index, earlier in reversed(list(enumerate(history))):
            if self.is_call and self.repeats(earlier):
                was_planned = bool(self.missing) and self.missing == earlier.missing[1:]
                may_differ = any(
                    not later.failed and not any(map(later.repeats, history[:index]))
                    for later in history[index + 1 :]
                )
                return earlier if earlier.failed or not (was_planned or may_differ) else None
        return None
