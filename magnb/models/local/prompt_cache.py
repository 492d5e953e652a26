"""Keeps the KV cache of the orchestrator's fixed prompt on disk.

Two cores take over a minute to prefill that prompt, and a fraction of a second to restore it. The
file holds only magnb's own text: the examples, and the description of the starter team.
"""

import asyncio
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from magnb.core.llm import text_of
from magnb.models.client import ChatCompletionClient

type Post = Callable[[str, dict[str, Any]], Any]
"""Sends a JSON body to a path of the llama.cpp server."""

_STATUS = "Caching the orchestrator's examples (first use only)"


def load_prompt_cache(
    post: Post, directory: Path, server_key: str, report: Callable[[str, float], None]
) -> None:
    """Restore the prompt's KV cache into the server, or compute and save it.

    Args:
        post: Calls a server whose `slot_save_path` is `directory`.
        directory: Where the cache file is.
        server_key: Everything besides the prompt that the KV cache depends on.
        report: Takes a status text and the fraction done.
    """
    messages = _build_messages()
    digest = hashlib.sha256(json.dumps([server_key, messages]).encode()).hexdigest()[:16]
    name = f"prompt-{digest}.bin"
    with suppress(HTTPError):  # The file is missing or damaged.
        post("/slots/0?action=restore", {"filename": name})
        return
    for count in range(2, len(messages) + 1, 2):  # A turn at a time, to report progress.
        report(_STATUS, count / len(messages))
        post("/v1/chat/completions", {"messages": messages[:count], "max_tokens": 1})
    partial = directory / f"prompt-{os.getpid()}.partial"
    with suppress(OSError):  # On a full or read-only disk, the next load prefills again.
        for outdated in directory.glob("prompt-*"):
            outdated.unlink()
        post("/slots/0?action=save", {"filename": partial.name})
        partial.replace(directory / name)


def _build_messages() -> list[dict[str, str]]:
    # Only the worker process runs this module, so it may import from the higher layers.
    from magnb.agents.starter import starter_agents
    from magnb.teams.magentic_one.compact_request import build_prefix

    return [
        {"role": message.type.removesuffix("Message").lower(), "content": text_of(message)}
        for message in asyncio.run(build_prefix(starter_agents(ChatCompletionClient()), ""))
    ]
