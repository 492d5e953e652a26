"""Asking for a progress ledger in a form that a server can enforce, and reading what comes back."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from magnb.core.errors import explain, unknown
from magnb.core.ledgers import BoolAnswer, ProgressLedger
from magnb.core.llm import ResponseFormat
from magnb.core.text import json_objects
from magnb.models.signatures import exactly


def ledger_format(names: Sequence[str]) -> ResponseFormat:
    """The ledger's schema. Each reason comes before its answer, so that the model thinks first."""
    answers: dict[str, dict[str, Any]] = {
        key: {"type": "boolean" if field.annotation is BoolAnswer else "string"}
        for key, field in ProgressLedger.model_fields.items()
    }
    answers["next_speaker"]["enum"] = list(names)
    entries = {key: exactly(reason={"type": "string"}, answer=a) for key, a in answers.items()}
    return ResponseFormat(name="progress_ledger", json_schema=exactly(**entries))


def read_ledger(reply: str, names: Sequence[str]) -> ProgressLedger:
    """The ledger in a reply. If there is none, a ValueError tells the model what was wrong."""
    found = [each for each in json_objects(reply) if each.keys() & ProgressLedger.model_fields]
    if not found:
        raise ValueError("it holds no complete JSON object with the five keys.")
    # Of several, the fullest is the ledger; and of equally full ones, the model's last word.
    entries = max(reversed(found), key=lambda each: len(each.keys() & ProgressLedger.model_fields))
    try:
        ledger = ProgressLedger.model_validate({key: _entry(e) for key, e in entries.items()})
    except ValidationError as error:
        raise ValueError(f"{explain(error)}.") from None
    speaker = _member_meant(ledger.next_speaker.answer, names)
    if speaker is not None:
        return ledger.replace(next_speaker=ledger.next_speaker.replace(answer=speaker))
    if ledger.is_request_satisfied.answer:  # Nobody will speak, so the name does not matter.
        return ledger
    raise ValueError(
        f"{unknown('next_speaker', ledger.next_speaker.answer, ())} "
        f"It must be one of: {', '.join(names)}."
    )


def _entry(entry: Any) -> dict[str, Any]:
    """Models give a bare answer for `{"answer": ...}`, and null for empty text."""
    fields = entry if isinstance(entry, dict) else {"answer": entry}
    return {name: "" if value is None else value for name, value in fields.items()}


def _member_meant(written: str, names: Sequence[str]) -> str | None:
    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name).casefold()

    if written in names:
        return written
    alike = [name for name in names if len(names) == 1 or bare(name) == bare(written)]
    return alike[0] if len(alike) == 1 else None
