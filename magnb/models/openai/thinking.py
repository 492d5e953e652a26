"""Reasoning that a model writes at the start of its reply, between <think> tags."""

from collections.abc import Callable

_OPEN, _CLOSE = "<think>", "</think>"


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning, and the reply proper. Tags anywhere but at the start are ordinary text."""
    if not text.lstrip().startswith(_OPEN):
        return "", text
    thought, _, rest = text.lstrip().removeprefix(_OPEN).partition(_CLOSE)
    return thought.strip(), rest.lstrip()


class WithoutThinking:
    """Passes on streamed text, once it is clear that the text is not reasoning."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._held: str | None = ""

    def __call__(self, text: str) -> None:
        if self._held is None:
            self._on_text(text)
            return
        self._held += text
        if not _OPEN.startswith(self._held.lstrip()):
            self.flush()

    def flush(self) -> None:
        if self._held and (rest := split_thinking(self._held)[1]):
            self._held = None
            self._on_text(rest)
