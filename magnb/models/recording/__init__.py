"""Recording a model's calls to a file, and replaying them with no key, network or model."""

from magnb.models.recording.clients import (
    NotRecordedError,
    RecordedModel,
    RecordingModel,
    recording,
    replaying,
)

__all__ = ["NotRecordedError", "RecordedModel", "RecordingModel", "recording", "replaying"]
