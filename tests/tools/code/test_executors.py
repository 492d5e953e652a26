"""What holds for the command line and for Jupyter, in the sandbox and out of it."""

import asyncio
import copy
import socket
import subprocess
import sys
import venv

import PIL.Image
import psutil
import pytest

from magnb import (
    CancellationToken,
    CodeBlock,
    Image,
    JupyterCodeExecutor,
    LocalCommandLineCodeExecutor,
)
from tests.support.processes import is_gone, needs_sandbox, until

KINDS = [LocalCommandLineCodeExecutor, JupyterCodeExecutor]


def run(executor, code, language="python", token=None):
    return executor.execute_code_blocks([CodeBlock(code, language)], token)


@pytest.fixture(scope="module", params=[(k, s) for k in KINDS for s in (True, False)], ids=str)
def executor(request):
    kind, sandbox = request.param
    if sandbox:
        needs_sandbox()
    made = kind(sandbox=sandbox)
    yield made
    asyncio.run(made.stop())


@pytest.fixture(scope="module")
def kernel():
    made = JupyterCodeExecutor()
    yield made
    asyncio.run(made.stop())


async def test_python_and_shell_share_the_work_folder(executor):
    blocks = [CodeBlock("echo é > a.txt", "bash"), CodeBlock("print(open('a.txt').read())", "py")]
    result = await executor.execute_code_blocks(blocks)
    assert (result.exit_code, result.output) == (0, "é\n\n")
    assert result.output_files == [executor.work_dir / "a.txt"]
    assert not list(executor.work_dir.glob(".code*"))


async def test_an_exception_gives_the_output_so_far_and_the_traceback_and_ends_the_job(executor):
    blocks = [CodeBlock("print('before')\n1 / 0", "python"), CodeBlock("echo later", "sh")]
    result = await executor.execute_code_blocks(blocks)
    assert result.exit_code == 1 and result.output.startswith("before\nTraceback")
    assert "ZeroDivisionError" in result.output and "later" not in result.output
    assert "\x1b" not in result.output and str(executor.work_dir) not in result.output


@pytest.mark.parametrize(
    ("code", "language", "status"),
    [
        ("import sys; sys.exit(3)", "python", 3),
        ("exit()", "python", 0),
        ("input()", "python", 1),
        ("exit 7", "sh", 7),
        ("kill -9 $$", "sh", 137),
        ("SELECT 1", "sql", 1),
    ],
)
async def test_the_exit_status_is_true(executor, code, language, status):
    assert (await run(executor, code, language)).exit_code == status
    assert (await run(executor, "print(1)")).output == "1\n"


async def test_output_is_capped(executor):
    result = await run(executor, "print('first'); print('x' * 5_000_000); print('last')")
    assert result.output.startswith("first") and result.output.endswith("last\n")
    assert len(result.output) < 20_100 and "left out" in result.output


async def test_a_block_may_name_its_file_but_not_outside_the_folder(executor, tmp_path):
    await run(executor, "# filename: helper.py\nANSWER = 42")
    assert (await run(executor, "import helper; print(helper.ANSWER)")).output == "42\n"
    (executor.work_dir / "link").symlink_to(tmp_path)
    for name in (tmp_path / "x.py", "link/x.py"):
        result = await run(executor, f"# filename: {name}\npass")
        assert result.exit_code == 1 and "outside the folder" in result.output
    assert not list(tmp_path.iterdir())


SPAWNS = """
import subprocess, time
print("so far")
subprocess.Popen(["sleep", "600"], start_new_session=True)
subprocess.Popen(["sh", "-c", "sleep 600; :"])
time.sleep(600)
"""


def sleepers():
    return [p.pid for p in psutil.Process().children(recursive=True) if _name(p) == "sleep"]


def _name(process):
    return None if is_gone(process.pid) else process.name()


@pytest.mark.parametrize("how", ["task", "token", "timeout"])
async def test_stopping_kills_every_process_and_keeps_the_output(executor, how, monkeypatch):
    monkeypatch.setattr(executor, "timeout", 3 if how == "timeout" else 60)
    token = CancellationToken()
    task = asyncio.create_task(run(executor, SPAWNS, token=token))
    await until(lambda: len(sleepers()) == 2)
    children = sleepers()
    await asyncio.sleep(0.2)  # A kernel sends its output in batches.
    {"task": task.cancel, "token": token.cancel, "timeout": lambda: None}[how]()
    try:
        result = await task
    except asyncio.CancelledError as cancel:
        [result] = cancel.args
    assert task.cancelled() == (how == "task")
    assert result.exit_code == (124 if how == "timeout" else 125)
    assert result.output.startswith("so far\n") and "The code was stopped" in result.output
    await until(lambda: all(map(is_gone, children)))


async def test_a_timeout_kills_a_daemon_outside_the_sandbox():
    executor = LocalCommandLineCodeExecutor(sandbox=False, timeout=2)
    result = await run(executor, "(setsid sleep 600 >/dev/null 2>&1 & echo $!); sleep 600", "sh")
    await until(lambda: is_gone(int(result.output.split()[0])))


async def test_a_script_that_leaves_a_process_behind_still_ends():
    executor = LocalCommandLineCodeExecutor(sandbox=False)
    result = await run(executor, "sleep 600 & echo $!", "sh")
    await until(lambda: is_gone(int(result.output)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sandbox", [None, False])
async def test_code_does_not_inherit_keys(kind, sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("SOME_OTHER_PROVIDER", "made-up-key")
    async with kind(sandbox=sandbox) as executor:
        output = (await run(executor, "import os; print(dict(os.environ))")).output
    assert "PATH" in output and "made-up-key" not in output


async def test_only_the_sandbox_keeps_code_from_the_network(executor):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}, 5).close()"
        result = await run(executor, code)
    assert ("ConnectionRefusedError" in result.output) == executor.sandboxed
    assert result.exit_code == int(executor.sandboxed)


@pytest.mark.parametrize("kind", KINDS)
async def test_the_sandbox_hides_home_and_writes_only_the_work_folder(kind, tmp_path, monkeypatch):
    needs_sandbox()
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "diary.txt").write_text("private")
    async with kind(work_dir=tmp_path / "work") as executor:
        for name in (str(tmp_path / "diary.txt"), "~/diary.txt", "../diary.txt"):
            result = await run(executor, f"import os; open(os.path.expanduser({name!r}))")
            assert "FileNotFoundError" in result.output
        await run(executor, "for name in ('in.txt', '../out.txt'): open(name, 'w').close()")
        writable = "import os; print([os.access(p, os.W_OK) for p in (os.__file__, '/usr')])"
        assert (await run(executor, writable)).output == "[False, False]\n"
    assert {path.name for path in tmp_path.rglob("*.txt")} == {"diary.txt", "in.txt"}


def test_a_work_folder_that_holds_home_is_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert not LocalCommandLineCodeExecutor(work_dir="~").sandboxed
    with pytest.raises(RuntimeError, match="home folder"):
        LocalCommandLineCodeExecutor(work_dir="~", sandbox=True)


def test_without_bubblewrap_there_is_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not LocalCommandLineCodeExecutor().sandboxed
    with pytest.raises(RuntimeError, match="apt install bubblewrap"):
        LocalCommandLineCodeExecutor(sandbox=True)


async def test_a_saved_picture_is_shown_and_kept_but_a_link_is_not(tmp_path):
    PIL.Image.new("RGB", (3, 3)).save(tmp_path / "private.png")
    executor = LocalCommandLineCodeExecutor(output_dir=tmp_path / "out")
    code = f"""
import os, PIL.Image
PIL.Image.new("RGB", (5, 5)).save("plot.png")
os.symlink({str(tmp_path / "private.png")!r}, "link.png")
open("broken.png", "w").close()
"""
    result = await run(executor, code)
    assert [picture.image.size for picture in result.media] == [(5, 5)]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["broken.png", "plot.png"]
    assert (await run(executor, "pass")).media == []


def double(x):
    return 2 * x


async def test_functions_and_another_python_can_be_given(tmp_path):
    builder = venv.EnvBuilder(symlinks=True)
    builder.create(tmp_path)
    context = builder.ensure_directories(tmp_path)
    executor = LocalCommandLineCodeExecutor(functions=[double], virtual_env_context=context)
    result = await run(executor, "import functions, sys; print(functions.double(4), sys.prefix)")
    assert result.output == f"8 {tmp_path}\n"


def test_a_kernel_keeps_its_variables_across_event_loops_and_forks(kernel):
    asyncio.run(run(kernel, "x = 20"))
    assert asyncio.run(run(copy.deepcopy(kernel), "x + 1")).output == "21\n"


async def test_a_kernel_shows_tables_and_each_plot_once(kernel):
    table = await run(kernel, "import pandas as pd; pd.DataFrame({'a': range(99)})")
    assert table.media[0].total_rows == 99 and table.output.startswith("a\n0\n1\n")
    plot = "import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.savefig('p.png'); plt.show()"
    assert [type(each) for each in (await run(kernel, plot)).media] == [Image]
    assert len((await run(kernel, "for _ in range(25): display(pd.Series([1]))")).media) == 20


async def test_a_kernels_traceback_leaves_out_the_frames_of_libraries(kernel):
    output = (await run(kernel, "import pandas as pd\npd.DataFrame({'a': [1]})['b']")).output
    assert "line 2" in output and output.endswith("KeyError: 'b'\n") and "File" not in output


async def test_a_kernel_that_dies_says_so_and_is_replaced(kernel):
    await run(kernel, "x = 1; open('json.py', 'w').write('1 / 0')")
    died = await run(kernel, "import os; os._exit(9)")
    assert died.exit_code == 9 and "variables and imports are lost" in died.output
    assert "NameError" in (await run(kernel, "x")).output


def test_an_unknown_kernel_is_named():
    with pytest.raises(ValueError, match="Unknown Python kernel 'julia'"):
        JupyterCodeExecutor("julia")


async def test_a_kernel_ends_with_the_program_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    program = """
import asyncio, magnb, psutil
executor = magnb.JupyterCodeExecutor()
asyncio.run(executor.start())
print(*[child.pid for child in psutil.Process().children(recursive=True)])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == "" and done.stdout.split()
    await until(lambda: all(is_gone(int(pid)) for pid in done.stdout.split()))
    assert not list(tmp_path.iterdir())
