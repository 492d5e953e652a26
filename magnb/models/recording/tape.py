"""The recording file.

Each request repeats most of an earlier one, so requests are kept as a tree of lines. A place in
the tree is named by a digest of all the lines that lead to it. A saved call holds the place that it
starts from (`after`), its new lines, and its reply. The file only ever grows at its end.
"""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from magnb.core.errors import explain
from magnb.core.llm import CreateResult, FunctionCall
from magnb.core.value import Shared, Value
from magnb.models.recording.lines import digest, whereabouts, without_keys
from magnb.runs.checkpoints import shared_prefix
from magnb.runs.files import PathLike, read_json, write_text

FORMAT = "magnb-recording"
VERSION = 1
START = "start"

_writing = threading.Lock()


class Voice(Value):
    """A recorded model. Its `info` decides which requests a team makes, so a replay needs it."""

    name: str
    client: str
    info: dict[str, Any]


class Call(Value):
    model_config = ConfigDict(extra="forbid")

    model: int
    after: str
    request: list[str]
    reply: CreateResult


class Tape(Shared):
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()
        self.name = self.path.name
        self._counts: Counter[str] = Counter()
        self._load()

    def replies(self, voice: Voice, lines: Sequence[str]) -> list[CreateResult]:
        """What a model replied to this request, each time that it was asked."""
        place, known = self._follow(lines)
        return self._replies.get((place, voice.name), []) if known == len(lines) else []

    def count(self, voice: Voice, lines: Sequence[str], tally: str) -> int:
        """Count a request under `tally`, and return how often it has been counted before."""
        key = digest("\n".join([tally, voice.name, *lines]))
        self._counts[key] += 1
        return self._counts[key] - 1

    def add(self, voice: Voice, lines: Sequence[str], reply: CreateResult) -> None:
        with _writing:
            self.refresh()
            if voice not in self.voices:
                self.voices.append(voice)
            place, known = self._follow(lines)
            call = Call(
                model=self.voices.index(voice),
                after=place,
                request=list(lines[known:]),
                reply=_portable(reply, digest("\n".join(lines))),
            )
            self._enter(call)
            self._save()

    def refresh(self) -> None:
        """Read the file again if somebody else has added to it."""
        if self._stamp != self._stamp_now():
            self._load()

    def difference(self, lines: Sequence[str]) -> str:
        """Where a request parts from the recorded one that is most like it."""
        place, known = self._follow(lines)
        if known == len(lines):
            return "This request was recorded, but from another model."
        mine = lines[known]
        theirs = max(
            self._next[place],
            key=lambda line: SequenceMatcher(None, line[:300], mine[:300]).ratio(),
            default="",
        )
        start = max(0, shared_prefix(list(mine), list(theirs)) - 60)
        return (
            f"It parts from the nearest recorded one {whereabouts(lines[: known + 1])}:\n"
            f"  recorded: {_excerpt(theirs, start)}\n"
            f"  now:      {_excerpt(mine, start)}"
        )

    def _follow(self, lines: Sequence[str]) -> tuple[str, int]:
        """The furthest place that `lines` lead to, and how many of them it took."""
        place = START
        for known, line in enumerate(lines):
            if line not in self._next[place]:
                return place, known
            place = self._next[place][line]
        return place, len(lines)

    def _enter(self, call: Call) -> None:
        if call.after not in self._next:
            raise ValueError("it follows on from a request that was edited or removed")
        if not 0 <= call.model < len(self.voices):
            raise ValueError(f"there is no model number {call.model}")
        place = call.after
        for line in call.request:
            place = self._next[place].setdefault(line, digest(place + line))
            self._next.setdefault(place, {})
        self._replies.setdefault((place, self.voices[call.model].name), []).append(call.reply)
        self._saved.append(_json(call.model_dump(mode="json", exclude_defaults=True)))

    def _load(self) -> None:
        stamp = self._stamp_now()
        file = self._read() if stamp else {"models": [], "calls": []}
        self._next: dict[str, dict[str, str]] = {START: {}}
        self._replies: dict[tuple[str, str], list[CreateResult]] = {}
        self._saved: list[str] = []
        where = "in its list of models"
        try:
            self.voices = [Voice.model_validate(voice) for voice in file["models"]]
            for number, call in enumerate(file["calls"], 1):
                where = f"at call {number}"
                self._enter(Call.model_validate(call))
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"{self.name} is damaged, {where}: {explain(error)}.") from None
        self._stamp = stamp

    def _read(self) -> dict[str, Any]:
        file = read_json(self.path)
        if file.get("format") != FORMAT:
            raise ValueError(f"{self.name} is not a recording. It has been left as it is.")
        if file.get("version") != VERSION:
            raise ValueError(
                f"{self.name} is a recording of version {file.get('version')!r}, and this magnb "
                f"reads version {VERSION}. Upgrade magnb to open it."
            )
        return file

    def _save(self) -> None:
        models = ",\n".join(_json(voice.model_dump()) for voice in self.voices)
        calls = ",\n".join(self._saved)
        head = f'"format": "{FORMAT}", "version": {VERSION}'
        write_text(self.path, f'{{{head},\n"models": [\n{models}\n],\n"calls": [\n{calls}\n]}}\n')
        self._stamp = self._stamp_now()

    def _stamp_now(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size


def _portable(reply: CreateResult, request: str) -> CreateResult:
    """The reply without what only its provider can use, and with ids that are not random."""
    content = reply.content
    if isinstance(content, str):
        content = without_keys(content)
    else:
        content = [
            FunctionCall(f"call_{request[:8]}_{index}", without_keys(call.arguments), call.name)
            for index, call in enumerate(content)
        ]
    thought = reply.thought and without_keys(reply.thought)
    return reply.replace(content=content, thought=thought, provider_data=None)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1)


def _excerpt(line: str, start: int) -> str:
    text = line[start : start + 160].strip() or "(a blank line)"
    return ("…" if start else "") + text + ("…" if len(line) > start + 160 else "")
