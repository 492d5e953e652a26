"""Each block of code as a script, in a new process on this machine."""

import codecs
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import IO, Any

from magnb.core.contents import CodeBlock
from magnb.core.errors import OneLineError
from magnb.tools.code.base import FolderExecutor, Job
from magnb.tools.code.blocks import language_of
from magnb.tools.code.processes import clean_environment, exit_status, kill_tree, spawn
from magnb.tools.code.sandbox import sandbox_problem, sandboxed_command
from magnb.tools.outputs import MAX_OUTPUT


class LocalCommandLineCodeExecutor(FolderExecutor):
    """Runs Python and shell scripts. Only files last from one block to the next.

    Args:
        timeout: How many seconds each block may take.
        work_dir: Where the code runs, and what it may change. By default, a temporary folder.
        functions: Functions that the code can import from `functions_module`.
        functions_module: That module's name.
        cleanup_temp_files: Whether each script is deleted once it has run.
        virtual_env_context: Another Python, as `venv.EnvBuilder.ensure_directories` describes it.
        sandbox: True insists on the sandbox and False does without. None uses it where it works.
        output_dir: Where to keep a copy of each file that the code writes.
        max_output: How many characters of output are kept.
    """

    def __init__(
        self,
        timeout: float = 60,
        work_dir: Path | str | None = None,
        functions: Sequence[Callable[..., Any]] = (),
        functions_module: str = "functions",
        cleanup_temp_files: bool = True,
        virtual_env_context: SimpleNamespace | None = None,
        *,
        sandbox: bool | None = None,
        output_dir: Path | str | None = None,
        max_output: int = MAX_OUTPUT,
    ) -> None:
        super().__init__(
            timeout,
            work_dir,
            output_dir,
            max_output,
            functions,
            functions_module,
            cleanup_temp_files,
        )
        python = virtual_env_context.env_exe if virtual_env_context else sys.executable
        self._python = str(Path(python).absolute())
        # The sandbox's stand-in for a home folder, where libraries keep their caches.
        # It also holds sockets, whose paths must be short, and TMPDIR may be long.
        parent = "/tmp" if os.access("/tmp", os.W_OK) else None
        self._scratch = TemporaryDirectory(prefix="magnb-", dir=parent, ignore_cleanup_errors=True)
        if sandbox is not False:
            problem = sandbox_problem(self._python, self.work_dir)
            if problem and sandbox:
                raise OneLineError(f"Code cannot be sandboxed: {problem}.")
            self.sandboxed = problem is None

    def _spawn(
        self, command: Sequence[str], output: int | IO[bytes], **variables: str
    ) -> subprocess.Popen[bytes]:
        environment = clean_environment(self._python) | variables
        if self.sandboxed:
            environment["HOME"] = self._scratch.name
            writable = [self.work_dir, Path(self._scratch.name)]
            command = sandboxed_command(command, self._python, writable)
        return spawn(command, self.work_dir, environment, output)

    def _run(self, block: CodeBlock, job: Job) -> int:
        programs = {"python": [self._python], "sh": ["bash", "sh"], "pwsh": ["pwsh", "powershell"]}
        program = next(filter(None, map(shutil.which, programs[language_of(block)])), None)
        if program is None:
            job.output.write(f"This machine cannot run {block.language}. Use python.")
            return 127
        with self._script(block, job) as script:
            # Agg draws into files. Any other backend might open a window, and wait there.
            process = self._spawn([program, f"./{script}"], subprocess.PIPE, MPLBACKEND="Agg")
            reader = pump(_chunks_of(process), job)
            job.start_clock(self.timeout)
            stopped = None
            while process.poll() is None and not (stopped := job.must_stop()):
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.01)
            kill_tree(process)
            reader.join(1)
        return stopped or exit_status(process)


def _chunks_of(process: subprocess.Popen[bytes]) -> Iterable[bytes]:
    assert process.stdout is not None
    with process.stdout as pipe:
        while chunk := pipe.read(1 << 16):
            yield chunk


def pump(chunks: Iterable[bytes], job: Job) -> threading.Thread:
    """Copy a process's output to the job, as it comes."""

    def copy() -> None:
        for text in codecs.iterdecode(chunks, "utf-8", errors="replace"):
            job.output.write(text)

    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    return thread
