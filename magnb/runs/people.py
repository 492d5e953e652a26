"""The one way to ask a person something: for a reply, an approval, or a view on a plan."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from magnb.core.errors import OneLineError
from magnb.core.events import Answered, Asked
from magnb.core.questions import Answer, Question
from magnb.runs.blocking import awaited, on_interrupt
from magnb.runs.log import emit, setting

Reply = Answer | str | bool
Answerer = Callable[[Question], Reply | Awaitable[Reply]]

current_answerer: ContextVar[Answerer | None] = ContextVar("current_answerer", default=None)

_YES = {"y", "yes", "ok", "approve", "approved"}
_HINTS = {
    "text": "",
    "approval": " [y/N, or a reason to refuse]",
    "plan": " [Enter approves; 'edit: <plan>' replaces it; anything else is feedback]",
}


class NobodyToAskError(OneLineError):
    """A run needs a person's answer, and there is no way to get one. The team can resume."""


def answering(answerer: Answerer) -> AbstractContextManager[None]:
    """Have `answerer` answer every question that runs in this block put to a person."""
    return setting(current_answerer, answerer)


async def ask_person(question: Question, answerer: Answerer | None = None) -> Answer:
    """Ask through `answerer`, else whoever is `answering`, else at the keyboard."""
    answerer = answerer or current_answerer.get() or ask_at_keyboard
    emit(Asked(source=question.source, question=question))
    answer = _as_answer(question, await awaited(answerer(question)))
    emit(Answered(source=question.source, answer=answer))
    return answer


def ask_at_keyboard(question: Question) -> str:
    if not has_keyboard():
        raise NobodyToAskError(
            f"{question.source} is waiting for a person ({question.prompt}), but nobody can type "
            "here. Run it in a notebook or a terminal, or inside `with magnb.answering(function):`."
        )
    subject = "".join(c if c.isprintable() or c in "\n\t" else ascii(c) for c in question.subject)
    prompt = f"{subject}\n{question.source}: {question.prompt}{_HINTS[question.kind]} ".lstrip()
    return typed(lambda: input(prompt))


def typed(read: Callable[[], str]) -> str:
    """Wait for typed input in such a way that Interrupt cancels the run."""
    # In a thread, a prompt that was interrupted would stay open and swallow the next answer.
    try:
        with on_interrupt(signal.default_int_handler):
            return read()
    except KeyboardInterrupt:
        raise asyncio.CancelledError from None
    except EOFError:
        raise NobodyToAskError("A person's answer is needed, but the input has ended.") from None


def has_keyboard() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        return bool(kernel._allow_stdin)
    return sys.stdin is not None and sys.stdin.isatty()


def _as_answer(question: Question, reply: Reply) -> Answer:
    if isinstance(reply, Answer):
        return reply
    if question.kind == "text":
        if not isinstance(reply, str):
            raise TypeError(f"{question.source} asked for text, and the answer was {reply!r}.")
        return Answer(action="reply", text=reply)
    text = reply.strip() if isinstance(reply, str) else ""
    if reply is True or text.lower() in _YES:
        return Answer(action="approve")
    if question.kind == "approval":
        return Answer(action="deny", text="" if text.lower() in ("n", "no") else text)
    if not isinstance(reply, str):
        return Answer(action="feedback", text="Not this plan. Try another way.")
    if text.lower().startswith("edit:"):
        return Answer(action="edit", text=text[len("edit:") :].strip())
    return Answer(action="feedback", text=text) if text else Answer(action="approve")
