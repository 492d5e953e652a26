"""What a lesson's notebook needs: a model that one line switches, and checks that suit it."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Unpack

from magnb.core.errors import unknown
from magnb.models.asking import require_model
from magnb.models.client import ChatCompletionClient, ModelInfo
from magnb.models.recording import RecordedModel, RecordingModel
from magnb.models.scripted import Line, ReplayChatCompletionClient

MODE_VARIABLE = "MAGNB_LESSONS"
"""Set to "replay" or "record", this overrules `live` in every lesson. Tests and upkeep use it."""


def recording_of(name: str) -> Path:
    """Where a lesson's recording is, from its notebook's folder."""
    return Path("recordings", f"{name}.json")


class Lesson:
    """Gives a notebook recorded and scripted replies or, with `live`, a real model for both.

    Args:
        name: The notebook's name, without `.ipynb`.
        live: True for the default model, or a model client of your own.
    """

    def __init__(self, name: str, *, live: bool | ChatCompletionClient = False) -> None:
        self.name = name
        self._client = None if isinstance(live, bool) else require_model(live)
        forced = os.environ.get(MODE_VARIABLE, "").lower()
        if forced not in ("", "replay", "record"):
            raise ValueError(unknown(MODE_VARIABLE, forced, ["replay", "record"]))
        self.mode = forced or ("live" if live else "replay")

    @cached_property
    def model(self) -> ChatCompletionClient:
        path = recording_of(self.name)
        if self.mode == "replay":
            recorded = RecordedModel(path)
            recorded.go_live = "set live=True in the first cell and run the notebook again"
            return recorded
        from magnb.models.default import default_model

        live = self._client or default_model()
        return RecordingModel(live, path) if self.mode == "record" else live

    def model_with(self, **info: Unpack[ModelInfo]) -> ChatCompletionClient:
        """The same model, with part of its `model_info` changed."""
        variant = copy(self.model)
        variant._model_info = self.model.model_info | info
        return variant

    def script(self, *replies: Line) -> ChatCompletionClient:
        """A model that gives these replies in order. In a live lesson, the live model."""
        return self.model if self.mode == "live" else ReplayChatCompletionClient(replies)

    @contextmanager
    def check(self) -> Iterator[None]:
        """Assert what the lesson teaches. A live model may do otherwise, and is only reported."""
        try:
            yield
        except (AssertionError, LookupError) as error:
            if self.mode != "live":
                raise
            print(f"≠ The live model took another course. {_reason(error)}")
        else:
            print("✓ All of that holds.")

    @contextmanager
    def self_check(self) -> Iterator[None]:
        """Mark an exercise. A wrong answer gets a hint, and does not halt Run All."""
        try:
            yield
        except AssertionError as error:
            print(f"✗ Not yet. {_reason(error)}")
        else:
            print("✓ Solved.")

    def __repr__(self) -> str:
        return f"<Lesson {self.name}: {self.mode}>"


def _reason(error: Exception) -> str:
    """The assertion's message or, if it has none, its line."""
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    return f"This does not hold: {traceback.extract_tb(error.__traceback__)[-1].line}"
