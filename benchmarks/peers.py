"""The peers' environment, and running a job in a contestant's own process."""

import json
import os
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
PEERS = ["AutoGen", "Agent Framework", "LangGraph"]
REQUIREMENTS = [
    "autogen-agentchat==0.7.5",
    "autogen-ext[openai]==0.7.5",
    "agent-framework-core==1.29.0",
    "agent-framework-openai==1.19.1",
    "agent-framework-orchestrations==1.4.2",
    "langgraph==1.3.7",
    "langchain-openai==1.8.11",
    "smolagents[openai]==1.26.2",
    "pyyaml==6.0.5",
]


@cache
def get_peer_python() -> str:
    """The Python that has the peers. They are installed on first use, in the user's cache."""
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    directory = cache_home / "magnb-benchmarks" / f"peers-{sys.implementation.cache_tag}"
    python = str(directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    installed, expected = directory / "installed.txt", "\n".join(REQUIREMENTS)
    if not installed.exists() or installed.read_text() != expected:
        print(f"Installing the peers in {directory} ...", file=sys.stderr)
        venv.create(directory, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS], check=True)
        installed.write_text(expected)
    return python


def get_peer_environment() -> dict[str, str]:
    """Return `os.environ` without the user's API keys, gateways and tracing services."""
    prefixes = ("OPENAI_", "AZURE_", "MAGNB_MODEL", "LANGSMITH_", "LANGCHAIN_", "OTEL_")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


def run_job(framework: str, job: str, **arguments: Any) -> Any:
    python = sys.executable if framework == "magnb" else get_peer_python()
    module = "with_" + framework.lower().replace(" ", "_")
    command = [python, "-m", "benchmarks.contestants", module, job, json.dumps(arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=get_peer_environment(), capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{framework} failed at {job}:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])
