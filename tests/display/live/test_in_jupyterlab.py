"""The live view in a real JupyterLab. One server, page and kernel serve nearly every test."""

import re
import threading

import nbformat
import pytest
from playwright.sync_api import expect

from magnb import scripted_call, scripted_ledger
from tests.support.browser import chromium, serious_violations
from tests.support.kernel import PATIENCE
from tests.support.lab import Lab
from tests.support.server import Failure, ScriptedServer

pytestmark = pytest.mark.browser

PAIR = "---\nagents:\n  poet: You write.\n  critic: You judge.\n---\n"
DONE = scripted_ledger(satisfied=True, why="Done.")
SETUP = """\
%load_ext magnb
from magnb import *
model, paid = default_model(), []
def pay(amount: int) -> str:
    paid.append(amount)
    return "Paid."
"""


@pytest.fixture(scope="module")
def scripted():
    with ScriptedServer() as server:
        yield server


@pytest.fixture(scope="module")
def lab(scripted, tmp_path_factory):
    env = {"OPENAI_BASE_URL": scripted.url, "MAGNB_MODEL": "tiny"}
    with chromium() as browser, Lab(tmp_path_factory.mktemp("lab"), browser, env) as lab:
        yield lab


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.notebook(["", SETUP]) as notebook:
        notebook.run(1)
        yield notebook


@pytest.fixture
def server(scripted):
    scripted.requests, scripted.delay = [], 0
    return scripted


class Cell:
    """The notebook's first cell. The second is for asking the kernel questions."""

    def __init__(self, notebook):
        self.notebook, self.page = notebook, notebook.page
        self.output = notebook.output(0)
        self.live = self.output.locator(".mg-live")

    def start(self, source):
        self.notebook.set(0, source)
        self.notebook.start(0)

    def run(self, source):
        self.start(source)
        self.notebook.wait()

    def button(self, name):
        return self.live.get_by_role("button", name=name, exact=True)

    def slot(self, name):
        return self.live.locator(f'[data-slot="{name}"]')

    def value(self, expression):
        self.notebook.wait()
        self.notebook.set(1, f"print({expression})")
        self.notebook.run(1)
        return self.notebook.script(
            "return panel.model.cells.get(1).toJSON().outputs[0].text"
        ).strip()

    def assert_accessible(self):
        """Check it in the present theme, and then in the other."""
        assert serious_violations(self.page, ".mg-live") == []
        is_light = self.page.evaluate("document.body.dataset.jpThemeLight") == "true"
        self.notebook.lab.theme("Dark" if is_light else "Light")
        assert serious_violations(self.page, ".mg-live") == []


@pytest.fixture
def cell(notebook):
    yield Cell(notebook)
    notebook.interrupt()  # After a failure, so that the next test is not kept waiting.
    notebook.wait_until_idle()


@pytest.fixture
def gate():
    """Holds a reply back until it is set."""
    event = threading.Event()
    yield event
    event.set()


def holding_second_reply(server, gate):
    def script(body):
        if len(server.requests) == 2:
            gate.wait(PATIENCE)
        return "A line." if len(server.requests) == 1 else "Fine. TERMINATE"

    server.script = script


def test_tokens_stream_in_while_folds_and_scroll_stay_put(cell, server):
    server.script, server.delay = ["A line.", " ".join(f"w{n}" for n in range(9999))], 0.02
    cell.start(f"%%team round-robin\n{PAIR}Write.")
    expect(cell.slot("now")).to_contain_text(re.compile(r"critic is writing.*w\d"))
    fold = cell.slot("entries").locator("details").first
    fold.locator("summary").click()
    top = fold.bounding_box()["y"]
    for _ in range(3):
        expect(cell.slot("now")).not_to_have_text(cell.slot("now").text_content())
    expect(fold.get_by_text("You write.")).to_be_visible()
    assert fold.bounding_box()["y"] == top
    expect(cell.slot("header")).to_contain_text("1 turn")
    cell.button("Stop").click()
    expect(cell.live).to_have_count(0)
    expect(cell.output).to_contain_text("A line.")


def test_a_fold_stays_open_when_its_own_turn_grows(cell, server):
    server.script = [scripted_call("pay", amount=1), scripted_call("pay", amount=2), "TERMINATE"]
    clerk = "clerk: {tools: pay, require_approval: true, max_tool_iterations: 3}"
    cell.start(f"%%team round-robin\n---\nagents:\n  {clerk}\n---\nPay.")
    inspect = cell.slot("entries").locator("details", has_text="Inspect")
    inspect.locator("summary").click()
    cell.button("Approve").click()
    expect(inspect).to_have_count(2)
    assert inspect.evaluate_all("folds => folds.map(fold => fold.open)") == [True, False]


@pytest.mark.parametrize("how", ["Stop", "Interrupt"])
def test_after_stopping_the_server_sees_no_further_request(cell, server, gate, how):
    holding_second_reply(server, gate)
    cell.start(f"%%team round-robin -o result\n{PAIR}Write.")
    expect(cell.slot("now")).to_contain_text("critic is writing")
    cell.button("Stop").click() if how == "Stop" else cell.notebook.interrupt()
    expect(cell.live).to_have_count(0)
    expect(cell.output).to_contain_text("Cancelled")
    gate.set()
    assert cell.value("result.outcome, result.speakers") == "cancelled ['poet']"
    assert ("Interrupted" in cell.output.inner_text()) == (how == "Interrupt")
    assert len(server.requests) == 2
    cell.run("%team")
    assert cell.value("_run.speakers") == "['critic']"


def test_step_takes_one_turn_with_the_message_and_speaker_given(cell, server):
    server.script = ["Judged.", "Written.", "TERMINATE"]
    cell.start(f"%%team round-robin --step\n{PAIR}Write.")
    expect(cell.slot("toolbar")).to_contain_text("Paused")
    assert server.requests == []
    cell.live.get_by_label("Message to the team").click()
    cell.page.keyboard.type("add a dd\n")  # To a notebook, these keys add and delete cells.
    expect(cell.slot("toolbar")).to_contain_text("the team will hear: add a dd")
    cell.live.get_by_label("Next speaker").select_option("critic")
    cell.assert_accessible()
    cell.button("Step").focus()
    cell.page.keyboard.type("dd\n")
    expect(cell.slot("entries")).to_contain_text("Judged.")
    expect(cell.slot("toolbar")).to_contain_text("Paused")
    expect(cell.live.get_by_label("Next speaker")).to_have_value("")
    expect(cell.button("Step")).to_be_focused()
    assert len(server.requests) == 1
    assert "add a dd" in str(server.requests[0])
    cell.button("Continue").click()
    assert cell.value("_run.speakers") == "['critic', 'poet', 'critic']"


def test_pause_waits_after_the_turn_in_console(cell, server, gate):
    holding_second_reply(server, gate)
    team = "RoundRobinGroupChat([AssistantAgent('a', model)], max_turns=3)"
    cell.start(f"await Console({team}.run_stream(task='Write.'))")
    expect(cell.slot("header")).to_contain_text("1 turn")
    cell.button("Pause").click()
    expect(cell.slot("toolbar")).to_contain_text("Pausing after this turn")
    gate.set()
    expect(cell.slot("toolbar")).to_contain_text("Paused")
    assert len(server.requests) == 2
    cell.button("Continue").click()
    assert cell.value("_.turns") == "3"
    expect(cell.output.locator(".magnb")).to_have_count(1)


def test_feedback_and_an_edited_plan_reach_the_agents(cell, server):
    work = [scripted_ledger("poet", "Write."), "A line.", DONE, "The end."]
    server.script = ["facts", "Old plan.", "Shorter plan.", *work]
    cell.start(f"%%team --review-plan\n{PAIR}Write.")
    plan = cell.live.get_by_label("Shall the team follow this plan?")
    expect(plan).to_have_value("Old plan.")
    cell.assert_accessible()
    cell.live.get_by_label("Feedback").fill("Make it shorter.")
    cell.page.keyboard.press("Enter")
    expect(plan).to_have_value("Shorter plan.")
    plan.fill("Write in <French>.\nThen stop.")
    cell.button("Approve").click()
    cell.notebook.wait()
    assert "Make it shorter." in str(server.requests[2])
    poets = server.requests[4]["messages"]
    assert poets[0]["content"] == "You write."
    assert "Write in <French>.\nThen stop." in poets[1]["content"]
    assert "Shorter plan." not in str(poets)


def test_an_approved_call_runs_and_a_denied_one_does_not(cell, server):
    server.script = [[scripted_call("pay", amount=amount) for amount in (11, 22, 33)]]
    clerk = "clerk: {tools: pay, require_approval: true}"
    cell.start(f"%%team round-robin --max-turns 1\n---\nagents:\n  {clerk}\n---\nPay.")
    question = cell.slot("question")
    expect(question).to_contain_text("clerk is waiting for your approval")
    cell.button("Approve").dblclick(delay=100)
    expect(question).to_contain_text("22")
    cell.assert_accessible()
    cell.live.get_by_label("Reason to deny").fill("Too much.")
    cell.page.keyboard.press("Enter")
    expect(question).to_contain_text("33")
    cell.button("Deny").click()
    assert cell.value("[n for n in paid if n > 10], 'Too much.' in _run.answer") == "[11] True"


def test_a_typed_reply_reaches_the_swarm_and_interrupt_works_at_the_form(cell, server):
    server.script = [scripted_call("transfer_to_user"), "Refunded. TERMINATE"]
    cell.start("%%team swarm\n---\nagents:\n  desk: {handoffs: user}\n---\nA refund, please.")
    expect(cell.slot("question")).to_contain_text("desk is waiting for your reply")
    cell.notebook.interrupt()
    expect(cell.output).to_contain_text("Interrupted")
    cell.start("%team")
    expect(cell.live.get_by_label("Your reply")).to_be_focused()
    cell.page.keyboard.type("Order 7.\n")
    assert cell.value("_run.answer") == "Refunded. TERMINATE"
    assert "Order 7." in str(server.requests[1])


def test_questions_from_members_who_speak_at_once_queue(cell):
    cell.run(
        "ann, bob = UserProxyAgent('ann'), UserProxyAgent('bob')\n"
        "both = GraphFlow([ann, bob], DiGraphBuilder().add_node(ann).add_node(bob).build())"
    )
    cell.start("%%team both\nWho is there?")
    expect(cell.slot("question")).to_contain_text("1 more question")
    for name in ("ann", "bob"):
        expect(cell.slot("question")).to_contain_text(f"{name} is waiting")
        expect(cell.live.get_by_label("Your reply")).to_have_value("")
        cell.live.get_by_label("Your reply").fill(f"I am {name}.")
        cell.button("Reply").click()
    said = cell.value("[(m.source, m.content) for m in _run.messages if m.content][1:]")
    assert said == "[('ann', 'I am ann.'), ('bob', 'I am bob.')]"


def test_a_user_proxy_is_asked_in_a_form(cell):
    cell.run("me = UserProxyAgent('me')")
    cell.start("%%team round-robin me --until APPROVE\n<img src=x> Say APPROVE.")
    expect(cell.slot("question")).to_contain_text("<img src=x> Say APPROVE.")
    cell.live.get_by_label("Your reply").fill("I APPROVE")
    cell.button("Reply").click()
    assert cell.value("_run.answer") == "I APPROVE"


def test_inside_time_the_view_is_live_and_questions_are_prompts(cell):
    cell.run("me = UserProxyAgent('me')")
    cell.start("%%time\n%%team round-robin me --until APPROVE\nSay APPROVE.")
    expect(cell.slot("now")).to_contain_text("me is waiting")
    prompt = cell.output.locator(".jp-Stdin-input")
    prompt.fill("I APPROVE")
    prompt.press("Enter")
    expect(cell.output).to_contain_text("Wall time")
    assert cell.value("_run.answer") == "I APPROVE"
    expect(cell.output.locator(".magnb")).to_have_count(1)


def test_rewind_and_fork_leave_the_original_as_it_was(cell, server):
    server.script = ["Roses.", "Dull.", "Tulips.", "Forked. TERMINATE", Failure(401, "no key")]
    cell.run(f"%%team round-robin --max-turns 3 -o result\n{PAIR}Write.")
    cell.run("explorer = result.explore()\nexplorer")
    expect(cell.slot("card")).to_contain_text("Tulips.")
    cell.live.get_by_role("slider").focus()
    for _ in range(3):
        cell.page.keyboard.press("ArrowLeft")
    expect(cell.slot("rewind")).to_contain_text("After turn 1 of 3")
    expect(cell.slot("card")).to_contain_text("Roses.")
    expect(cell.slot("card")).not_to_contain_text("Dull.")
    cell.button("Fork here").click()
    cell.live.get_by_label("Message from poet").fill("Violets.")
    cell.live.get_by_label("Next speaker").select_option("poet")
    cell.assert_accessible()
    cell.button("Run on").click()
    expect(cell.slot("card")).to_contain_text("Forked.")
    assert "Violets." in str(server.requests[3])
    assert "Roses." not in str(server.requests[3])
    cell.live.get_by_label("Showing").select_option("the original")
    expect(cell.slot("card")).to_contain_text("Tulips.")
    assert cell.value("result.answer, explorer.forks[0].speakers") == "Tulips. ['poet']"
    cell.button("Fork here").click()
    cell.button("Run on").click()
    expect(cell.slot("card")).to_contain_text("Failed")


def test_a_run_file_rewinds_and_with_a_team_forks_its_plan(cell, server, gate):
    server.script = ["facts", "Old plan.", scripted_ledger("poet", "Go."), "A line.", DONE, "End."]
    cell.run(f"%%team -o result\n{PAIR}Write.")
    cell.run("result.save('run.json')\nload_run('run.json').explore()")
    cell.live.get_by_role("slider").fill("0")
    expect(cell.slot("rewind")).to_contain_text("The task")
    expect(cell.slot("card")).not_to_contain_text("Old plan.")
    expect(cell.button("Fork here")).to_have_count(0)
    cell.run("load_run('run.json').explore(team=result.team)")
    cell.button("Fork here").click()
    cell.live.get_by_role("textbox", name="Plan").fill("New plan.")
    server.script = lambda body: gate.wait(PATIENCE) and DONE
    cell.button("Run on").click()
    expect(cell.slot("plans")).to_contain_text("New plan.")
    cell.button("Stop").click()
    expect(cell.slot("card")).to_contain_text("Cancelled")


def test_run_all_keeps_its_order_and_the_saved_notebook_needs_no_kernel(lab, server):
    server.script = ["It costs $5 and then $10.", "Second answer."]
    cell = "%%team round-robin --max-turns 1 {}\n" + PAIR + "{}"
    sources = [
        "%load_ext magnb",
        cell.format("--step -o first", "Write."),
        "said = first.answer",
        cell.format("", "Judge: {{said}}"),
        "print(_run.answer)",
    ]
    with lab.notebook(sources) as notebook:
        notebook.start_all()
        notebook.output(1).get_by_role("button", name="Continue").click()
        notebook.wait()
        saved = notebook.save()
    assert "Judge: It costs $5" in str(server.requests[1])
    assert saved.cells[4].outputs[0].text == "Second answer.\n"
    assert "widget" not in nbformat.writes(saved)
    saved.metadata.title = "Any change undoes the signature that makes a notebook trusted."
    nbformat.write(saved, lab.folder / "untrusted.ipynb")
    for name, trusted in ((notebook.path.name, True), ("untrusted.ipynb", False)):
        with lab.open(name, kernel=False) as reopened:
            expect(
                reopened.output(1).get_by_text("It costs $5 and then $10.").first
            ).to_be_visible()
            assert reopened.script("return panel.model.cells.get(1).trusted") is trusted
            assert reopened.script("return panel.sessionContext.hasNoKernel")
            expect(reopened.output(1).locator("img").first).to_be_visible()
            expect(reopened.output(1)).not_to_contain_text("widget")
