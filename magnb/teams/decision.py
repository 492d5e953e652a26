"""What `select_speaker` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from magnb.runs.participant import Finish


@dataclass(frozen=True)
class Speak:
    """Who speaks next, and why. Several members speak at once."""

    speakers: str | Sequence[str]
    _: KW_ONLY
    reason: str = ""
    instruction: str | None = None
    """Said to the whole team first, by its manager."""
    instruction_metadata: Mapping[str, str] | None = None
    candidates: Sequence[str] = ()
    replies: Sequence[str] = ()
    fallback: bool = False

    @property
    def names(self) -> list[str]:
        return [self.speakers] if isinstance(self.speakers, str) else list(self.speakers)


Decision = Speak | Finish | str | list[str]
"""A bare name, or a list of names, is short for `Speak`."""
