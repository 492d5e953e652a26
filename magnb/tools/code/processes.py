"""Starting a process that knows none of our secrets, and ending it with all its children."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO
from uuid import uuid4
from weakref import WeakKeyDictionary

# A list of what may pass, since no list of what may not could name every provider's key.
_INHERITED = (
    *("PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "LD_LIBRARY_PATH"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
)

# A daemon leaves both its group and its parent, but it keeps this variable.
_MARK = "MAGNB_EXECUTION"
_marks: WeakKeyDictionary[subprocess.Popen[bytes], str] = WeakKeyDictionary()


def clean_environment(python: str) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {
        "PATH": os.pathsep.join([str(Path(python).parent), inherited.get("PATH", os.defpath)]),
        "PYTHONUNBUFFERED": "1",  # Or what was printed before a timeout would be lost.
        "PYTHONUTF8": "1",
    }


def spawn(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], output: int | IO[bytes]
) -> subprocess.Popen[bytes]:
    mark = uuid4().hex
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**environment, _MARK: mark},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    _marks[process] = mark
    return process


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill the descendants, which may have left the group, and the group, which has the orphans."""
    if process.poll() is None:
        import psutil

        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            children, born = root.children(recursive=True), root.create_time()
            for other in psutil.process_iter():
                with suppress(psutil.Error, OSError):
                    younger = other.create_time() >= born
                    if other in children or (
                        younger and other.environ().get(_MARK) == _marks[process]
                    ):
                        other.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def exit_status(process: subprocess.Popen[bytes]) -> int:
    """As a shell gives it: 128 plus the number of the signal, if one ended the process."""
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
