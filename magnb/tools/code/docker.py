"""Each block of code as a script, in a container."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from magnb.core.contents import CodeBlock
from magnb.core.errors import OneLineError
from magnb.tools.code.base import FolderExecutor, Job
from magnb.tools.code.blocks import language_of
from magnb.tools.code.local import pump
from magnb.tools.extras import needing
from magnb.tools.outputs import MAX_OUTPUT


class DockerCommandLineCodeExecutor(FolderExecutor):
    """Runs Python and shell scripts in one container, which sees the work folder as /workspace.

    The engine is the one that `DOCKER_HOST` names, or else Docker's own. The arguments are
    AutoGen's, and `network`: without it the container is cut off. With a network or with
    `extra_volumes` it is no sandbox, and code needs approval.
    """

    def __init__(
        self,
        image: str = "python:3-slim",
        container_name: str | None = None,
        *,
        timeout: float = 60,
        work_dir: Path | str | None = None,
        bind_dir: Path | str | None = None,
        auto_remove: bool = True,
        stop_container: bool = True,
        device_requests: Sequence[Any] | None = None,
        functions: Sequence[Callable[..., Any]] = (),
        functions_module: str = "functions",
        extra_volumes: Mapping[str, Mapping[str, str]] | None = None,
        extra_hosts: Mapping[str, str] | None = None,
        init_command: str | None = None,
        delete_tmp_files: bool = False,
        network: bool = False,
        output_dir: Path | str | None = None,
        max_output: int = MAX_OUTPUT,
    ) -> None:
        super().__init__(
            timeout, work_dir, output_dir, max_output, functions, functions_module, delete_tmp_files
        )
        self.bind_dir = Path(bind_dir or self.work_dir).absolute()
        holds_home = Path.home().resolve().is_relative_to(self.work_dir)
        self.sandboxed = not (network or extra_volumes or holds_home)
        self._init_command = init_command
        self._auto_remove = auto_remove
        workspace = {str(self.bind_dir): {"bind": "/workspace", "mode": "rw"}}
        self._options: dict[str, Any] = {
            "image": image,
            "name": container_name,
            "volumes": {**workspace, **(extra_volumes or {})},
            "network_mode": None if network else "none",
            "extra_hosts": extra_hosts,
            "device_requests": device_requests,
        }
        self._container: Any = None
        self._running = ExitStack()
        if stop_container:
            weakref.finalize(self, self._running.close)

    def _start(self) -> None:
        if self._container is not None:
            return
        with needing("docker", "DockerCommandLineCodeExecutor"):
            import docker
        try:
            client = docker.from_env()
            self._running.callback(client.close)
            try:
                client.images.get(self._options["image"])
            except docker.errors.ImageNotFound:
                client.images.pull(self._options["image"])
            container = client.containers.create(
                entrypoint=["sleep", "infinity"],
                working_dir="/workspace",
                environment={"PYTHONUNBUFFERED": "1", "MPLBACKEND": "Agg"},
                security_opt=["no-new-privileges"],
                **self._options,
            )
            self._running.callback(_end, container, self._auto_remove)
            container.start()
        except docker.errors.DockerException as error:
            self._stop()
            raise OneLineError(
                f"No container could be started ({error}). Start Docker, point DOCKER_HOST to an "
                "engine, or use JupyterCodeExecutor or LocalCommandLineCodeExecutor."
            ) from None
        self._container = container
        if self._init_command:
            exit_code, output = self._container.exec_run(["sh", "-c", self._init_command])
            if exit_code:
                self._stop()
                raise OneLineError(f"init_command failed: {output.decode(errors='replace')[-500:]}")

    def _stop(self) -> None:
        self._running.close()
        self._container = None

    def _run(self, block: CodeBlock, job: Job) -> int:
        self._start()
        api = self._container.client.api
        shell = "bash" if block.language.lower() == "bash" else "sh"
        program = {"python": "python3", "sh": shell, "pwsh": "pwsh"}[language_of(block)]
        with self._script(block, job) as script:
            execution = api.exec_create(self._container.id, [program, f"./{script.as_posix()}"])
            reader = pump(api.exec_start(execution, stream=True), job)
            job.start_clock(self.timeout)
            while reader.is_alive():
                if stopped := job.must_stop():
                    # An engine cannot kill one command, so the whole container goes.
                    self._stop()
                    reader.join(1)
                    return stopped
                reader.join(0.02)
        exit_code = api.exec_inspect(execution)["ExitCode"]
        return 1 if exit_code is None else int(exit_code)


def _end(container: Any, remove: bool) -> None:
    with suppress(OSError):  # The SDK's errors are these. The container may be gone already.
        container.kill()
    if remove:
        with suppress(OSError):
            container.remove(force=True)
