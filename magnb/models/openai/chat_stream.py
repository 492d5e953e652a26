"""Putting a streamed chat completion back together."""

import json
from typing import Any

from magnb.models.openai.connection import END_OF_STREAM, Json
from magnb.models.openai.protocol import Stream

REASONING_FIELDS = ("reasoning_content", "reasoning")


class ChatStream(Stream):
    def __init__(self) -> None:
        self._pieces: dict[str, list[str]] = {}
        self._message: Json = {}
        self._calls: list[Json] = []
        self._totals: Json = {}
        self._begun = False
        self._ending: str | None = None

    def add(self, event: Json) -> str:
        if event is END_OF_STREAM and self._begun:
            self._ending = self._ending or "stop"
        for name in ("usage", "timings"):
            if event.get(name):
                self._totals[name] = event[name]
        if not (choices := event.get("choices")):
            return ""
        self._begun, self._ending = True, choices[0].get("finish_reason") or self._ending
        return self._add_delta(choices[0].get("delta") or {})

    def _add_delta(self, delta: Json) -> str:
        text, thinking = text_and_thinking(delta.get("content") or delta.get("refusal"))
        if text:
            self._pieces.setdefault("content", []).append(text)
        if thinking:
            self._pieces.setdefault("reasoning", []).append(thinking)
        for name in REASONING_FIELDS:
            if isinstance(delta.get(name), str):
                self._pieces.setdefault(name, []).append(delta[name])
        for detail in delta.get("reasoning_details") or ():
            _add_detail(self._message.setdefault("reasoning_details", []), detail)
        if delta.get("extra_content"):
            self._message["extra_content"] = delta["extra_content"]
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)
        return text

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._call_continued_by(piece, function.get("name"))
        if call is None:
            call = {"index": piece.get("index"), "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        call |= {name: piece[name] for name in ("id", "extra_content") if piece.get(name)}
        if function.get("name"):
            call["function"]["name"] = function["name"]
        if isinstance(arguments := function.get("arguments"), str):
            call["function"]["arguments"] += arguments
        elif arguments:
            call["function"]["arguments"] = arguments

    def _call_continued_by(self, piece: Json, name: str | None) -> Json | None:
        """Servers leave out ids and indexes, or repeat them, so neither alone marks a new call."""
        index = piece.get("index")
        earlier = (call for call in reversed(self._calls) if index in (None, call["index"]))
        if index is None and piece.get("id"):
            earlier = (call for call in reversed(self._calls) if call.get("id") == piece["id"])
        call = next(earlier, None)
        if call is None or not name or not call["function"]["name"]:
            return call
        # The name again: a new call, unless the server repeats it with every piece.
        so_far = call["function"]["arguments"]
        same_id = (piece.get("id") or None) in (None, call.get("id"))
        unfinished = isinstance(so_far, str) and not _is_json(so_far)
        unfinished |= bool(piece.get("id")) and not piece["function"].get("arguments")
        return call if same_id and name == call["function"]["name"] and unfinished else None

    def whole(self) -> Json | None:
        if self._ending in (None, "error"):
            return None
        texts = {name: "".join(pieces) for name, pieces in self._pieces.items()}
        message = {**self._message, **texts, "tool_calls": self._calls}
        return {"choices": [{"message": message, "finish_reason": self._ending}], **self._totals}


def text_and_thinking(content: Any) -> tuple[str, str]:
    """Content is usually text. Mistral's reasoning models send a list of parts."""
    if not isinstance(content, list):
        return content or "", ""
    text = "".join(part.get("text") or "" for part in content)
    return text, "".join(text_and_thinking(part.get("thinking"))[0] for part in content)


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
    last = details[-1] if details else {}
    field = next((name for name in ("text", "summary") if name in last), None)
    if field is None or any(last.get(name) != piece.get(name) for name in ("type", "index")):
        details.append(dict(piece))
        return
    text = (last[field] or "") + (piece.get(field) or "")
    last |= {name: value for name, value in piece.items() if value} | {field: text}


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
