"""What a run may ask a person, and what the person may answer."""

from typing import Literal

from magnb.core.value import Value


class Question(Value):
    """`text` wants a reply; `approval` an approve or deny; `plan` an approve, edit or feedback."""

    kind: Literal["text", "approval", "plan"]
    source: str
    """Who is waiting."""
    prompt: str
    subject: str = ""
    """What is to be judged or answered: the code, the call, the plan or the last message."""
    language: str = ""
    """The subject's programming language, if it is code."""


class Answer(Value):
    action: Literal["reply", "approve", "deny", "edit", "feedback"]
    text: str = ""
