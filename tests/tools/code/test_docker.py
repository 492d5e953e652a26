"""The Docker executor, against podman's Docker API and an image from debootstrap.

Building the image takes a minute. MAGNB_TEST_ROOTFS may name a folder in which to keep it.
"""

import asyncio
import os
import socket
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import docker
import pytest

import magnb
from magnb import CodeBlock, DockerCommandLineCodeExecutor, scripted_ledger
from tests.support.needs import missing, program
from tests.support.processes import until

IMAGE = "localhost/magnb-test"
# Podman's usual limits are above what some machines allow.
SETTINGS = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]\n'


@pytest.fixture(scope="module")
def engine_address():
    podman, debootstrap = program("podman"), program("debootstrap")
    if os.geteuid() != 0:
        missing("root, for debootstrap")
    with TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        root = Path(os.environ.get("MAGNB_TEST_ROOTFS", folder / "root"))
        if not (root / "usr/bin/python3").exists():
            build = [
                debootstrap,
                "--variant=minbase",
                "--include=python3-minimal",
                "bookworm",
                root,
            ]
            subprocess.run(build, check=True, capture_output=True)
        (folder / "containers.conf").write_text(SETTINGS)
        env = os.environ | {"CONTAINERS_CONF": str(folder / "containers.conf")}
        command = [podman, "--root", folder / "store", "--runroot", folder / "run"]
        command += ["--tmpdir", folder / "tmp", "--storage-driver", "vfs"]
        command += ["--cgroup-manager", "cgroupfs", "--events-backend", "file"]
        command += ["--runtime", program("runc")]  # Debian's crun cannot do hybrid cgroups.
        files = ["--exclude=./var/cache", "--exclude=./var/lib/apt", "--exclude=./usr/share", "."]
        subprocess.run(["tar", "-C", root, "-cf", folder / "image.tar", *files], check=True)
        subprocess.run([*command, "import", folder / "image.tar", IMAGE], env=env, check=True)
        address = f"unix://{folder}/engine.sock"
        with subprocess.Popen([*command, "system", "service", "-t", "0", address], env=env) as api:
            while not (folder / "engine.sock").exists() and api.poll() is None:
                time.sleep(0.05)
            yield address
            api.terminate()


@pytest.fixture
def engine(engine_address, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    client = docker.DockerClient(engine_address)
    yield client
    assert client.containers.list(all=True) == []
    client.close()


def run(executor, code, language="python"):
    return executor.execute_code_blocks([CodeBlock(code, language)])


async def test_the_fibonacci_example_runs_in_a_container(engine):
    code = "a, b = 0, 1\nfor _ in range(20):\n    a, b = b, a + b\nprint(a)"
    script = ["Facts", "Plan", scripted_ledger("coder", "Write it"), f"```python\n{code}\n```"]
    script += [scripted_ledger("executor", "Run it"), scripted_ledger(satisfied=True), "Done"]
    model = magnb.ReplayChatCompletionClient(script)
    coder = magnb.AssistantAgent("coder", model_client=model, description="Writes Python code")
    executor = magnb.CodeExecutorAgent(
        "executor", code_executor=DockerCommandLineCodeExecutor(IMAGE), description="Executes code"
    )
    team = magnb.MagenticOneGroupChat([coder, executor], model, max_turns=20, max_stalls=3)
    result = await team.run(task="Calculate the 20th Fibonacci number")
    await executor.close()
    assert [m.content for m in result.messages if m.source == "executor"] == ["6765\n"]


async def test_a_container_has_the_work_folder_and_nothing_else(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    (tmp_path / "diary.txt").write_text("private")
    options = {"work_dir": tmp_path / "work", "init_command": "echo ready > /note"}
    async with DockerCommandLineCodeExecutor(IMAGE, **options) as executor:
        result = await run(executor, "cp /note made.txt; env; exit 3", "sh")
        assert result.exit_code == 3 and "made-up-key" not in result.output
        assert [path.read_text() for path in result.output_files] == ["ready\n"]
        assert "FileNotFound" in (await run(executor, f"open('{tmp_path}/diary.txt')")).output
        with socket.create_server(("127.0.0.1", 0)) as listener:
            code = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
            assert "ConnectionRefused" in (await run(executor, code)).output
        assert (await run(executor, "ls /sys/class/net", "sh")).output == "lo\n"
        assert len((await run(executor, "print('x' * 1_000_000)")).output) < 20_100


async def test_a_timeout_or_a_cancel_ends_the_container_and_keeps_the_output(engine):
    code = "echo so far; touch started; sleep 600 & sleep 600"
    async with DockerCommandLineCodeExecutor(IMAGE, timeout=2) as executor:
        result = await run(executor, code, "sh")
        assert result.exit_code == 124 and result.output.startswith("so far\n")
        assert engine.containers.list() == []
        executor.timeout = 60
        task = asyncio.create_task(run(executor, code.replace("started", "again"), "sh"))
        await until((executor.work_dir / "again").exists)
        task.cancel()
        with pytest.raises(asyncio.CancelledError, match="so far"):
            await task
        assert engine.containers.list() == []


async def test_without_an_engine_the_error_names_the_choices(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with pytest.raises(RuntimeError, match=r"Start Docker.*JupyterCodeExecutor"):
        await DockerCommandLineCodeExecutor().start()


def test_a_container_with_a_network_or_more_folders_is_no_sandbox(tmp_path):
    assert DockerCommandLineCodeExecutor().sandboxed
    assert not DockerCommandLineCodeExecutor(network=True).sandboxed
    assert not DockerCommandLineCodeExecutor(
        extra_volumes={str(tmp_path): {"bind": "/x"}}
    ).sandboxed
