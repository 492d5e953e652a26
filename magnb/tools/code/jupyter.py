"""Python in a Jupyter kernel of its own, which keeps its variables from one block to the next."""

import inspect
import os
import re
import shutil
import sys
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty
from tempfile import TemporaryFile, mkdtemp
from types import SimpleNamespace
from typing import Any

from magnb.core.contents import CodeBlock
from magnb.core.errors import OneLineError, unknown
from magnb.core.media import Image, Table
from magnb.tools import tables
from magnb.tools.code.base import Job
from magnb.tools.code.blocks import language_of
from magnb.tools.code.local import LocalCommandLineCodeExecutor
from magnb.tools.code.processes import exit_status, kill_tree
from magnb.tools.extras import needing
from magnb.tools.outputs import MAX_OUTPUT, Clipped, table_text

START_SECONDS = 60
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_IN_LIBRARY = re.compile(r"\s*File .*(-packages|\.pyx:|\.pxi:)")
# Tables as data, short tracebacks, an exit() that spares the kernel, and prompt output. The work
# folder comes last on the path, or a file such as json.py could break the kernel itself.
_SETUP = f"""\
exec({inspect.getsource(tables) + "show_tables_in(shell)"!r}, dict(shell=get_ipython()))
get_ipython().InteractiveTB.set_mode("Plain")
import sys, warnings
exit = quit = sys.exit
warnings.filterwarnings("ignore", "To exit: use")
sys.stdout.flush_interval = 0.02
sys.path.append("")
"""


class JupyterCodeExecutor(LocalCommandLineCodeExecutor):
    """Runs Python as a notebook does, with plots and tables. Shell blocks run as scripts.

    Args:
        kernel_name: An installed Python kernel. "python3" is the Python that runs magnb.
        timeout: How many seconds each block may take.
        output_dir: Where to keep a copy of each file that the code writes.
        work_dir: Where the code runs, and what it may change. By default, a temporary folder.
        sandbox: True insists on the sandbox and False does without. None uses it where it works.
        max_output: How many characters of output are kept.
    """

    def __init__(
        self,
        kernel_name: str = "python3",
        timeout: float = 60,
        output_dir: Path | str | None = None,
        *,
        work_dir: Path | str | None = None,
        sandbox: bool | None = None,
        max_output: int = MAX_OUTPUT,
    ) -> None:
        super().__init__(
            timeout,
            work_dir,
            virtual_env_context=None if kernel_name == "python3" else _python_of(kernel_name),
            sandbox=sandbox,
            output_dir=output_dir,
            max_output=max_output,
        )
        self._client: Any = None
        self._running = ExitStack()
        weakref.finalize(self, self._running.close)

    def _start(self) -> None:
        if self._client is not None:
            return
        with needing("lab", "JupyterCodeExecutor"):
            from jupyter_client.blocking.client import BlockingKernelClient

        folder = Path(mkdtemp(prefix="", dir=self._scratch.name))
        client = BlockingKernelClient(connection_file=str(folder / "kernel.json"))
        client.session.key = os.urandom(16).hex().encode()
        # Unlike ports, sockets in a folder reach into the sandbox, and other users cannot listen.
        if sys.platform != "win32":
            client.transport, client.ip = "ipc", str(folder / "k")
        client.write_connection_file()
        command = [self._python, "-m", "ipykernel_launcher", "-f", client.connection_file]
        command += ["--HistoryManager.enabled=False", "--InteractiveShell.cache_size=0"]
        # The user's IPython profile may set keys. With JPY_PARENT_PID, an orphaned kernel exits.
        variables = {"IPYTHONDIR": str(folder), "PYTHONSAFEPATH": "1"}
        if not self.sandboxed and sys.platform != "win32":
            variables["JPY_PARENT_PID"] = str(os.getpid())
        with TemporaryFile() as log:
            self._kernel = self._spawn(command, log, **variables)
            self._running.callback(kill_tree, self._kernel)
            client.start_channels(stdin=False, hb=False, control=False)
            self._running.callback(client.stop_channels)
            self._client = client
            if not self._set_up():
                self._stop()
                log.seek(0)
                said = log.read().decode(errors="replace")[-500:].strip()
                raise OneLineError(f"The kernel for running code did not start. {said}")

    def _set_up(self) -> bool:
        job = Job(Clipped(self.max_output))
        job.start_clock(START_SECONDS)
        # What a kernel publishes before we have subscribed is lost, so first wait to hear from it.
        while not self._client.iopub_channel.socket.poll(50):
            if self._kernel.poll() is not None or job.must_stop():
                return False
            self._client.kernel_info()
        return self._run_cell(_SETUP, job) == 0

    def _stop(self) -> None:
        self._running.close()
        self._client = None

    def _run(self, block: CodeBlock, job: Job) -> int:
        if language_of(block) != "python":
            return super()._run(block, job)
        self._start()
        job.start_clock(self.timeout)
        with self._script(block, job):
            return self._run_cell(block.code, job)

    def _run_cell(self, code: str, job: Job) -> int:
        request = self._client.execute(code, allow_stdin=False, stop_on_error=False)
        exit_code = 0
        while not (stopped := job.must_stop()):
            try:
                message = self._client.get_iopub_msg(timeout=0.02)
            except Empty:
                if self._kernel.poll() is None:
                    continue
                stopped = exit_status(self._kernel) or 1
                break
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                while self._client.shell_channel.msg_ready():  # Unread replies would pile up.
                    self._client.get_shell_msg()
                return exit_code
            exit_code = _record(message["msg_type"], content, job) or exit_code
        self._stop()
        job.output.write("\n[The kernel has ended, so its variables and imports are lost.]")
        return stopped


def _record(kind: str, content: Mapping[str, Any], job: Job) -> int:
    """Add one of the kernel's messages to the job. The result is the exit code that it implies."""
    if kind == "stream":
        job.output.write(content["text"])
    elif kind in ("execute_result", "display_data"):
        _display(content["data"], job)
    elif kind == "error" and content["ename"] == "SystemExit":
        status = content["evalue"]
        if status.isdecimal() or status in ("", "None"):
            return int(status) if status.isdecimal() else 0
        job.output.write(status + "\n")
        return 1
    elif kind == "error":
        # A library's frames are many tokens, and would push the model's own line out of view.
        frames = (_COLOURS.sub("", frame).strip("\n") for frame in content["traceback"])
        job.output.write("".join(f"{frame}\n" for frame in frames if not _IN_LIBRARY.match(frame)))
        return 1
    return 0


def _display(data: Mapping[str, Any], job: Job) -> None:
    with suppress(ValueError):  # Code can display anything, under any label.
        if picture := data.get("image/png") or data.get("image/jpeg"):
            job.show(Image(data=picture))
            return
        if tables.MIME_TYPE in data:
            table = Table.model_validate(data[tables.MIME_TYPE])
            job.output.write(table_text(table) + "\n")
            job.show(table)
            return
    job.output.write(f"{data.get('text/plain', '')}\n")


def _python_of(kernel_name: str) -> SimpleNamespace:
    with needing("lab", "JupyterCodeExecutor"):
        from jupyter_client.kernelspec import KernelSpecManager

    specs = {name: each["spec"] for name, each in KernelSpecManager().get_all_specs().items()}
    pythons = {
        name: spec["argv"][0] for name, spec in specs.items() if spec["language"] == "python"
    }
    if kernel_name not in pythons:
        raise ValueError(unknown("Python kernel", kernel_name, pythons))
    return SimpleNamespace(env_exe=shutil.which(pythons[kernel_name]) or pythons[kernel_name])
