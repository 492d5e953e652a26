"""Real models for tests, downloaded and converted once."""

import subprocess
import sys
from functools import cache

from magnb.models.local.machine import DEFAULT_MODEL
from tests.support.needs import missing


@cache
def prepared(size):
    """The name of a model that is ready on this disk: SmolLM3 for "3B", or else SmolLM2."""
    name = DEFAULT_MODEL if size == "3B" else f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    command = [sys.executable, "-m", "magnb.models.local", name]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        missing(f"{name} ({done.stderr.strip()[-200:]})")
    return name
