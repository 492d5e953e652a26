"""The kernel's side of a model's process: start it once, wait for it, and stop it.

llama.cpp could run in the kernel itself. In a process of its own, loading can be interrupted, a
crash or a lack of memory costs nobody their variables, and its log stays out of the notebook.
"""

import asyncio
import atexit
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from magnb.core.errors import ModelError
from magnb.core.events import Status
from magnb.core.text import shorten

# Idle threads spin for a moment before they sleep. By default they spin so long that two busy
# programs on the same cores slow each other several times over.
# Huge pages, which Linux otherwise leaves unused, speed up both loading and decoding.
_ENVIRONMENT = {"GOMP_SPINCOUNT": "5000", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_POLL_SECONDS = 0.05


class Settings(NamedTuple):
    name: str
    context_tokens: int | None
    threads: int | None


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    context_tokens: int
    knows_tools: bool


class ModelProcess:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.name
        self.endpoint: Endpoint | None = None
        self._status: Status | None = None
        self._failure: str | None = None
        self._stopped = False
        self._waiting = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`_listen` closes it)
        path = os.pathsep.join(filter(None, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "magnb.models.local.worker", json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_ENVIRONMENT | os.environ | {"PYTHONPATH": path},
            # Jupyter interrupts the kernel's whole process group. The model should outlive that.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._stopped and self._child.poll() is None

    async def ready(self, on_status: Callable[[Status], None]) -> Endpoint:
        """Wait until the model is loaded. If the last who waits gives up, the loading stops."""
        self._waiting += 1
        shown = None
        try:
            while self.endpoint is None:
                if self._failure:
                    raise ModelError(self._failure)
                if (status := self._status) and status is not shown:
                    on_status(shown := status)
                await asyncio.sleep(_POLL_SECONDS)
            return self.endpoint
        finally:
            self._waiting -= 1
            if self.endpoint is None and not self._waiting:
                self.stop()
            if shown:
                on_status(Status(source="", text=""))

    def stop(self) -> None:
        self._stopped = True
        assert self._child.stdin
        self._child.stdin.close()

    def _listen(self) -> None:
        news = {}
        assert self._child.stdout
        with self._child.stdout as lines, self._log as log:
            for news in map(json.loads, lines):
                if "ready" in news:
                    self.endpoint = Endpoint(**news["ready"])
                elif "status" in news:
                    text, fraction = news["status"], news["fraction"]
                    self._status = Status(source="", text=text, fraction=fraction)
            code = self._child.wait()
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()
        self._failure = news.get("error") or self._diagnosis(code, news.get("problem", ""), said)

    def _diagnosis(self, code: int, problem: str, log: list[str]) -> str:
        if self._stopped:
            cause = "it was unloaded. Run again to load it."
        elif code == -9:
            cause = "it was killed, probably for lack of memory. Try a smaller context_tokens."
        elif code == -4:
            cause = "this processor is too old for llama.cpp's ready-made build, which needs AVX2."
        elif "libgomp" in problem:
            cause = "OpenMP is missing. Install it with: sudo apt install libgomp1"
        else:
            errors = [line for line in log if "error" in line.lower()]
            cause = shorten(" ".join([problem, *(errors[:1] or log[-1:])]), 400) or f"exit {code}"
        return f"{self.name} could not be loaded: {cause}"


_processes: dict[Settings, ModelProcess] = {}
_lock = threading.Lock()


def is_running(settings: Settings) -> bool:
    return settings in _processes and _processes[settings].alive


def process_for(settings: Settings) -> ModelProcess:
    """The process with these settings, started now if there is none or it has died."""
    with _lock:
        if not is_running(settings):
            stop(settings)
            _processes[settings] = ModelProcess(settings)
        return _processes[settings]


def stop(settings: Settings) -> None:
    if process := _processes.pop(settings, None):
        process.stop()


@atexit.register
def _stop_all() -> None:
    for settings in list(_processes):
        stop(settings)
