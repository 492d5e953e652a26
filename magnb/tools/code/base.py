"""What every code executor does: one job at a time, a time limit, and bounded output."""

import asyncio
import inspect
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent
from typing import Any, Self
from zlib import crc32

from magnb.core.contents import CodeBlock, CodeResult
from magnb.core.media import Image, Table
from magnb.core.value import Shared
from magnb.runs.cancellation import CancellationToken, linked
from magnb.tools.code import products
from magnb.tools.code.blocks import LANGUAGES, file_named_in, language_of
from magnb.tools.folders import inside
from magnb.tools.outputs import PICTURE_SHOWN, Clipped

TIMED_OUT, CANCELLED = 124, 125
MAX_SHOWN = 20


@dataclass(frozen=True)
class ExecutionResult(CodeResult):
    media: list[Image | Table] = field(default_factory=list)
    """The plots and tables that the code displayed or saved."""
    output_files: list[Path] = field(default_factory=list)
    """The files that it wrote."""
    code_file: str | None = None


def report_of(result: CodeResult) -> str:
    """The result, as a model is told it."""
    if result.exit_code:
        return (
            f"Error: the code failed with exit code {result.exit_code}.\n{result.output}".rstrip()
        )
    return result.output if result.output.strip() else "The code ran, and printed nothing."


class CodeExecutor(Shared, ABC):
    """Runs code. A forked team shares its executor, because a process cannot be copied."""

    sandboxed = False
    """Whether the code is kept from the network and the user's files. If not, it needs approval."""

    @abstractmethod
    async def execute_code_blocks(
        self, code_blocks: list[CodeBlock], cancellation_token: CancellationToken
    ) -> CodeResult:
        """Run the blocks in order, up to the first that fails."""

    async def start(self) -> None:
        """Get ready. Our executors do that by themselves, on first use."""

    async def stop(self) -> None:
        """End every process. The executor can be used again."""

    async def restart(self) -> None:
        await self.stop()
        await self.start()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.stop()


@dataclass
class Job:
    """Code that is running: what it has put out so far, and whether it may go on."""

    output: Clipped
    media: list[Image | Table] = field(default_factory=list)
    cancelled: threading.Event = field(default_factory=threading.Event)
    deadline: float = 0
    code_file: str | None = None

    def start_clock(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    def must_stop(self) -> int | None:
        """The exit code to stop with, if it is time to."""
        if self.cancelled.is_set():
            return CANCELLED
        return TIMED_OUT if time.monotonic() > self.deadline else None

    def show(self, media: Image | Table) -> None:
        if len(self.media) == MAX_SHOWN:
            self.output.write(f"[Not shown: the limit is {MAX_SHOWN} pictures and tables.]\n")
        elif isinstance(media, Table):
            self.media.append(media)
        elif len(media.data) * 3 / 4 > products.MAX_PICTURE_BYTES:
            self.output.write("[Not shown: the picture is too large.]\n")
        else:
            self.media.append(media)
            self.output.write(PICTURE_SHOWN + "\n")


class FolderExecutor(CodeExecutor):
    """An executor with a work folder. A subclass implements `_run`, which may block.

    All the work is done in one thread that lives as long as the executor. So jobs queue up, any
    event loop may submit them, and a sandbox, which dies with the thread that made it, lasts.
    """

    def __init__(
        self,
        timeout: float,
        work_dir: Path | str | None,
        output_dir: Path | str | None,
        max_output: int,
        functions: Sequence[Callable[..., Any]] = (),
        functions_module: str = "functions",
        delete_scripts: bool = True,
    ) -> None:
        if timeout <= 0 or max_output < 1:
            raise ValueError(f"timeout ({timeout}) and max_output ({max_output}) must be positive.")
        if work_dir is None:
            self._temporary = TemporaryDirectory(prefix="magnb-", ignore_cleanup_errors=True)
            work_dir = self._temporary.name
        self.timeout = timeout
        self.max_output = max_output
        self.work_dir = Path(work_dir).expanduser().resolve()
        self.work_dir.mkdir(parents=True, exist_ok=True)
        self.output_dir = None if output_dir is None else Path(output_dir).expanduser().resolve()
        self._delete_scripts = delete_scripts
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._jobs: list[Job] = []
        if functions:
            source = "\n\n".join(dedent(inspect.getsource(function)) for function in functions)
            inside(self.work_dir, f"{functions_module}.py").write_text(source, encoding="utf-8")

    @abstractmethod
    def _run(self, block: CodeBlock, job: Job) -> int:
        """Run one block until it ends or `job.must_stop()`, and return its exit code."""

    def _start(self) -> None:
        """Start whatever `_run` needs, unless it is running."""

    def _stop(self) -> None:
        """Undo `_start`."""

    async def start(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._start))

    async def stop(self) -> None:
        for job in self._jobs:
            job.cancelled.set()
        await asyncio.wrap_future(self._thread.submit(self._stop))

    async def execute_code_blocks(
        self, code_blocks: list[CodeBlock], cancellation_token: CancellationToken | None = None
    ) -> ExecutionResult:
        """If the task is cancelled, the `CancelledError` carries the result so far."""
        job = Job(Clipped(self.max_output))
        self._jobs.append(job)
        submitted = self._thread.submit(self._execute, code_blocks, job)
        work = asyncio.wrap_future(submitted)
        try:
            with linked(cancellation_token, job.cancelled.set):
                return await asyncio.shield(work)
        except asyncio.CancelledError:
            job.cancelled.set()
            if submitted.cancel():  # It was still in the queue.
                raise
            raise asyncio.CancelledError(await work) from None
        finally:
            self._jobs.remove(job)

    def _execute(self, blocks: list[CodeBlock], job: Job) -> ExecutionResult:
        before = products.survey(self.work_dir)
        exit_code = 0
        for block in blocks:
            if exit_code := self._attempt(block, job):
                break
        written = products.changed(self.work_dir, before)
        # A plot that is both displayed and saved should not appear twice.
        if not any(isinstance(each, Image) for each in job.media):
            for picture in islice(products.pictures(written), MAX_SHOWN + 1):
                job.show(picture)
        if self.output_dir is not None:
            written = products.keep(written, self.work_dir, self.output_dir, job.output.write)
        # Without the temporary folder's name, a traceback is the same on every run.
        output = str(job.output).replace(f'File "{self.work_dir}{os.sep}', 'File "')
        return ExecutionResult(exit_code, output, job.media, written, job.code_file)

    def _attempt(self, block: CodeBlock, job: Job) -> int:
        try:
            if language_of(block) not in LANGUAGES:
                raise ValueError(f"{block.language!r} cannot be run here. Use python or sh.")
            file_named_in(block, self.work_dir)
        except ValueError as error:
            job.output.write(str(error))
            return 1
        exit_code = CANCELLED if job.cancelled.is_set() else self._run(block, job)
        if exit_code and exit_code == job.must_stop():
            why = "Cancelled" if exit_code == CANCELLED else f"Timed out after {self.timeout:g} s"
            job.output.write(f"\n[{why}. The code was stopped.]")
        return exit_code

    @contextmanager
    def _script(self, block: CodeBlock, job: Job) -> Iterator[Path]:
        """The block as a file in the work folder. The path is relative to that folder."""
        named = file_named_in(block, self.work_dir)
        code = block.code.encode(errors="replace")
        path = named or self.work_dir / f".code_{crc32(code):08x}{LANGUAGES[language_of(block)]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # Earlier code may have left a link by this name.
        with path.open("xb") as file:
            file.write(code)
        job.code_file = job.code_file or str(path)
        try:
            yield path.relative_to(self.work_dir)
        finally:
            if self._delete_scripts and not named:
                path.unlink(missing_ok=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}, {'' if self.sandboxed else 'not '}sandboxed>"
