"""What this machine can hold, and the settings that follow from it."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

GB = 10**9
DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
DEFAULT_MODEL_BYTES = 1.92 * GB
DEFAULT_MODEL_NEEDS = 3.4 * GB
"""The weights, a context of 4,096 tokens, and Jupyter."""
SMOLLM3_TOKEN_BYTES = 73_728
"""The KV cache for one token: 36 layers, with a key and a value of 512 two-byte floats in each."""

_KEPT_FOR_JUPYTER = 0.8 * GB
_MAX_THREADS = 8  # Beyond this, memory is the bottleneck and more threads only wait for it.


@dataclass(frozen=True)
class Room:
    context_tokens: int
    cache_mib: int
    """Memory for the prompts of those who are not speaking, so that they need not be reread."""


def room_for(weights_bytes: float, memory: float, token_bytes: float | None = None) -> Room:
    """The longest context that fits in half of the spare memory, and a cache from the rest."""
    spare = memory - weights_bytes - _KEPT_FOR_JUPYTER
    # A token of context takes 197 KB in SmolLM2-1.7B. Few others need as much for their size.
    token_bytes = token_bytes or min(weights_bytes / 5500, 200_000)
    tokens = next((n for n in (8192, 4096) if n * token_bytes <= spare / 2), 2048)
    cache = (spare - tokens * token_bytes) / 2
    return Room(tokens, int(min(max(cache / 2**20, 0), 2048)))


def memory_limit(root: Path = Path("/")) -> int:
    """Bytes of memory: the machine's, or less in a container such as Binder's."""
    limits = _cgroup_values(root, "", "memory.max")
    limits += _cgroup_values(root, "memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(n) for n in limits if n.isdigit())])


def threads(root: Path = Path("/")) -> int:
    """One for each real core that we may use. With more, they spend their time on each other."""
    if (chosen := os.environ.get("MAGNB_THREADS", "")).isdecimal() and int(chosen):
        return int(chosen)
    limits = [_MAX_THREADS, psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quotas = [line.split() for line in _cgroup_values(root, "", "cpu.max")]
    old_style = (_cgroup_values(root, "cpu", f"cpu.cfs_{what}_us") for what in ("quota", "period"))
    quotas += map(list, zip(*old_style, strict=False))
    limits += [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit()]
    return min(limits)


def _cgroup_values(root: Path, controller: str, name: str) -> list[str]:
    """A setting of this process's control group and of each one above it. None outside Linux."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    values = []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError):
                    file = root / "sys/fs/cgroup" / controller / folder / name
                    values.append(file.read_text().strip())
    return values
