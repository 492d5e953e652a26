"""A sandbox on bubblewrap. It starts empty, and is given only what Python needs to run."""

import shutil
import site
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from magnb.tools.code.processes import clean_environment

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/var/cache/fontconfig"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/matplotlibrc"),
)
# Not the whole of a Python installation's folder, which may be the user's home or project.
_OF_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo")


def sandboxed_command(command: Sequence[str], python: str, writable: Sequence[Path]) -> list[str]:
    """`command` with no network, no sight of other processes, and only `writable` to change."""
    wrapped = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    wrapped += ["--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in writable:
        wrapped += ["--bind", str(folder), str(folder)]
    for path in (*_SYSTEM, *_python_paths(python)):  # Last, as a work folder may hold a venv.
        wrapped += ["--ro-bind-try", path, path]
    wrapped += ["--setenv", "PYTHONUSERBASE", site.getuserbase(), "--setenv", "TMPDIR", "/tmp"]
    return [*wrapped, "--remount-ro", "/", "--", *command]


def _python_paths(python: str) -> list[str]:
    program = Path(python)
    link = program.parent / program.readlink() if program.is_symlink() else program
    prefixes = {Path(sys.base_prefix), *(p.parent.parent for p in (program, link, link.resolve()))}
    parts = [str(prefix / part) for prefix in sorted(prefixes) for part in _OF_PYTHON]
    return [*parts, site.getusersitepackages()]


def sandbox_problem(python: str, work_dir: Path) -> str | None:
    """Why code cannot be sandboxed, if it cannot."""
    if Path.home().resolve().is_relative_to(work_dir):
        return "the work folder holds the whole home folder"
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)"
    return _trial(python)


@cache
def _trial(python: str) -> str | None:
    """Many containers have bubblewrap, but forbid the namespaces that it needs."""
    command = sandboxed_command([python, "-S", "-c", ""], python, [])
    trial = subprocess.run(command, capture_output=True, text=True, env=clean_environment(python))
    return f"bubblewrap does not work here ({trial.stderr.strip()})" if trial.returncode else None
