"""Which model is used when none is given."""

import os

from magnb.models.client import ChatCompletionClient
from magnb.models.openai import OpenAIChatCompletionClient


def default_model(name: str | None = None) -> ChatCompletionClient:
    """The model called `name`, or else the one in MAGNB_MODEL, or else the embedded model.

    "local", "local:REPOSITORY_OR_PATH" and a .gguf file mean the embedded model. Any other name is
    looked for at OPENAI_BASE_URL, or at OpenAI. A key alone chooses nothing, so it costs nothing.
    """
    name = (name or "").strip() or os.environ.get("MAGNB_MODEL", "").strip() or "local"
    scheme, _, source = name.partition(":")
    if scheme.lower() != "local":
        if not name.lower().endswith(".gguf"):
            return OpenAIChatCompletionClient(name)
        source = name
    from magnb.models.local import LocalModel

    return LocalModel(source.strip()) if source.strip() else LocalModel()
