"""The magic in a real kernel with no browser, and in terminal IPython, over real HTTP."""

import signal
import subprocess
import sys
import threading

import pytest

from magnb import scripted_ledger
from tests.support.kernel import PATIENCE, Kernel, clean_environment
from tests.support.server import ScriptedServer

PAIR = "---\nagents:\n  poet: You write.\n  critic: You judge.\n---\n"
DONE = scripted_ledger(satisfied=True, why="Done.")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ScriptedServer() as server:
        env = {"OPENAI_BASE_URL": server.url, "MAGNB_MODEL": "tiny"}
        with Kernel(tmp_path_factory.mktemp("kernel"), env) as kernel:
            kernel.run("%load_ext magnb\nfrom magnb import *")
            # Stands in for an ipykernel that holds clicks, whose browser is given less time.
            kernel.run("import ipykernel; ipykernel.version_info = (6, 29)")
            yield kernel, server


@pytest.fixture
def kernel(running):
    return running[0]


@pytest.fixture
def server(running):
    running[1].requests.clear()
    return running[1]


def interrupting(server, interrupt):
    """Answer once. At the second request, interrupt, and send no reply until the event is set."""
    release = threading.Event()

    def script(body):
        if len(server.requests) == 2:
            interrupt()
            release.wait(PATIENCE)
        return "A line." if len(server.requests) == 1 else "TERMINATE"

    server.script = script
    return release


def test_a_stall_and_a_replan_are_in_the_output(kernel, server):
    stuck = scripted_ledger("poet", "Again.", loop=True, why="Round in circles.")
    server.script = ["facts", "First plan.", stuck, "facts", "Second plan.", DONE, "The end."]
    output = kernel.run(f"%%team --max-stalls 1\n{PAIR}Write.")
    for text in ("First plan.", "Round in circles.", "Second plan.", "The end.", "tiny"):
        assert text in output.html
    assert kernel.value("_ is _run") is True


def test_the_task_is_sent_before_anything_heavy_is_imported(tmp_path):
    spy = (
        "import sys\npublish = get_ipython().display_pub.publish\n"
        "def spy(data, **options):\n"
        "    if 'text/html' in data: print(data['text/html'], 'pydantic' in sys.modules)\n"
        "get_ipython().display_pub.publish = spy"
    )
    with Kernel(tmp_path) as fresh:
        fresh.run(f"%load_ext magnb\n{spy}")
        output = fresh.run("%%team nobody\nIs 1 < 2?", typed=[], check=False)
    assert output.stdout.endswith("Is 1 &lt; 2?</div> False\n")


@pytest.mark.parametrize("cell", ["%%team crew\nGo.", "await Console(crew.run_stream(task='Go.'))"])
def test_outputs_are_the_same_with_and_without_a_front_end(kernel, cell):
    def outputs(typed):
        kernel.run("a = AssistantAgent('a', ReplayChatCompletionClient(['Hi.']))")
        kernel.run("crew = RoundRobinGroupChat([a], max_turns=1)")
        return kernel.run(cell, typed=typed)

    headless = outputs(None)
    assert headless.shown == outputs([]).shown
    assert [set(data) for data in headless.shown] == [{"text/plain"}, {"text/plain", "text/html"}]
    kinds = {message["msg_type"] for message in headless.messages}
    assert not kinds & {"comm_open", "update_display_data", "stream"}
    assert "Hi." in kernel.run("_").html


@pytest.mark.parametrize("around", ["", "%%time\n"])
def test_interrupt_shows_the_partial_run_and_the_team_carries_on(kernel, server, around):
    release = interrupting(server, kernel.interrupt)
    output = kernel.run(f"{around}%%team round-robin -o result\n{PAIR}Write.", check=False)
    release.set()
    assert output.traceback == ["Interrupted: The team has stopped. To carry on, run: %team"]
    assert "A line." in output.html
    assert kernel.value("result.outcome") == "cancelled"
    assert len(server.requests) == 2
    kernel.run("%team")
    assert kernel.value("_run.speakers") == ["critic"]


def test_interrupting_console_is_one_line(kernel, server):
    release = interrupting(server, kernel.interrupt)
    kernel.run("crew = RoundRobinGroupChat([AssistantAgent('a', default_model())])")
    output = kernel.run("await Console(crew.run_stream(task='Go.'))", typed=[], check=False)
    release.set()
    assert output.traceback == ["Interrupted. To carry on, run with no task."]
    assert "A line." in output.html


def test_a_question_with_nobody_to_answer_is_one_line(kernel, server):
    server.script = ["facts", "plan"]
    output = kernel.run(f"%%team --review-plan\n{PAIR}Write.", check=False)
    assert len(output.traceback) == 1
    assert "nobody can type here" in output.error


def test_without_clicks_a_question_is_a_prompt_that_can_be_interrupted(kernel, server):
    server.script = ["facts", "Old plan.", DONE, "The end."]
    output = kernel.run(f"%%team --review-plan\n{PAIR}Write.", typed=[None], check=False)
    assert "Old plan." in output.prompts[0]
    assert output.error.startswith("Interrupted")
    kernel.run("%team", typed=["edit: New plan."])
    assert "New plan." in str(server.requests[2])


def test_without_clicks_step_is_a_prompt(kernel, server):
    server.script = ["Judged.", "Written."]
    typed = ["@critc", "@critic", "Be kind.", "", "", "s"]
    output = kernel.run(f"%%team round-robin --step\n{PAIR}Write.", typed=typed)
    assert "Did you mean 'critic'?" in output.stdout
    assert kernel.value("_run.speakers") == ["critic", "poet"]
    assert "Be kind." in str(server.requests[0])


def test_terminal_ipython_prints_the_run_and_survives_ctrl_c(tmp_path, server):
    cells = ["%load_ext magnb", f"%%team round-robin\n{PAIR}Write.", "%team"]
    code = (
        "from IPython.terminal.interactiveshell import TerminalInteractiveShell as Shell\n"
        f"for cell in {cells!r}: Shell.instance().run_cell(cell)"
    )
    env = clean_environment(tmp_path) | {"OPENAI_BASE_URL": server.url, "MAGNB_MODEL": "tiny"}
    release = interrupting(server, lambda: process.send_signal(signal.SIGINT))
    process = subprocess.Popen(
        [sys.executable, "-c", code], env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    printed = process.communicate(timeout=PATIENCE)[0].decode()
    release.set()
    before, after = printed.split("Interrupted: ")
    assert "--- poet\n    A line." in before
    assert "--- critic\n    TERMINATE" in after
