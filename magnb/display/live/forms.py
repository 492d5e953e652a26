"""The questions that are waiting for a person. They are shown one at a time, oldest first."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from functools import lru_cache
from itertools import count

from magnb.core.questions import Answer, Question
from magnb.display.budget import Budget, budget
from magnb.display.live.printer import printable
from magnb.display.templating import encodable, macros
from magnb.runs.log import setting

_numbers = count(1)


class Forms:
    def __init__(self) -> None:
        # Not asyncio's futures, because a tool may run a team of its own in another thread.
        self._waiting: dict[str, tuple[Question, Future[Answer]]] = {}

    async def ask(self, question: Question) -> Answer:
        number = str(next(_numbers))
        _, answer = self._waiting[number] = (question, Future())
        try:
            return await asyncio.wrap_future(answer)
        finally:
            self._waiting.pop(number, None)

    def html(self) -> str:
        if not (waiting := list(self._waiting.items())):
            return ""
        number, (question, _) = waiting[0]
        return _form(question, number, len(waiting) - 1)

    def submit(self, action: str, fields: Mapping[str, str]) -> None:
        """Take a form's answer. Each names its question, so a double click cannot answer two."""
        if (number := fields["question"]) not in self._waiting:
            return
        question, future = self._waiting[number]
        if (answer := _answer(question, action, fields)) and not future.done():
            del self._waiting[number]
            future.set_result(answer)


@lru_cache(maxsize=4)  # It is asked for at every tick, and highlighting long code is slow.
def _form(question: Question, number: str, behind: int) -> str:
    # Nobody should approve code of which a part is cut off or disguised.
    with setting(budget, Budget(limited=False)):
        subject = printable(question.subject)
        return encodable(macros("controls").question(question, subject, number, behind))


def edited(before: str, after: str) -> str | None:
    """The text of a box, if the person changed it. A browser alters line endings by itself."""
    return None if after.strip().splitlines() == before.strip().splitlines() else after.strip()


def _answer(question: Question, action: str, fields: Mapping[str, str]) -> Answer | None:
    text = fields.get("text", "").strip()
    match question.kind, action:
        case "text", "reply":
            return Answer(action="reply", text=text)
        case "approval", "approve":
            return Answer(action="approve")
        case "approval", "deny":
            return Answer(action="deny", text=text)
        case "plan", "approve" if fields["plan"].strip():
            plan = edited(question.subject, fields["plan"])
            return Answer(action="edit", text=plan) if plan else Answer(action="approve")
        case "plan", "feedback" if text:
            return Answer(action="feedback", text=text)
    return None
