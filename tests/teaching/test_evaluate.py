import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import magnb
from magnb import (
    AssistantAgent,
    ChatCompletionClient,
    CreateResult,
    MagenticOneGroupChat,
    OpenAIChatCompletionClient,
    RoundRobinGroupChat,
    evaluate,
    expect,
    scripted_call,
    scripted_ledger,
)
from magnb import ReplayChatCompletionClient as Script
from magnb.teaching import store
from tests.support.server import Failure

SUMS = {"1 + 1": 2, "2 + 2": 4, "3 + 3": 6}
FIXTURE = Path(__file__).parents[1] / "fixtures" / "evaluation-v1"


@pytest.fixture(autouse=True)
def new_kernel():
    store._remembered.clear()


def add_up(body):
    """Right, except on the last sum."""
    text = json.dumps(body["messages"])
    return "7" if "3 + 3" in text else str(2 * int(re.search(r"(\d) \+", text)[1]))


def model_on(server, **options):
    return OpenAIChatCompletionClient("m", base_url=server.url, max_retries=0, **options)


@pytest.fixture
def model(server):
    server.script = add_up
    return model_on(server)


def crew(model, turns=2):
    members = [AssistantAgent("first", model), AssistantAgent("second", model)]
    return RoundRobinGroupChat(members, max_turns=turns)


def verdicts(evaluation):
    return [row.verdict for row in evaluation.rows]


def test_every_team_does_every_task_and_is_left_untouched(model, server):
    teams = {"solo": AssistantAgent("solo", model), "crew": crew(model)}
    evaluation = evaluate(teams, SUMS, repeats=2)
    assert verdicts(evaluation) == (["passed"] * 4 + ["failed"] * 2) * 2
    score = evaluation.scores["crew"]
    assert (score.success, score.turns, score.tokens, score.errors) == (4 / 6, 2, 30, 0)
    assert evaluation.run("crew", 2, 2).messages[0].content == "2 + 2"
    assert max(len(request["messages"]) for request in server.requests) == 3
    assert teams["crew"].last_result is None and not teams["crew"].state.message_thread
    assert evaluation.to_dataframe().groupby("team").tokens.sum().to_dict()["solo"] == 90


async def test_it_works_inside_a_running_loop(model):
    assert verdicts(evaluate(crew(model), {"1 + 1": 2})) == ["passed"]


def test_each_run_reads_a_script_from_its_start():
    script = Script(
        ["f", "p", scripted_ledger("a", "Go"), "2", scripted_ledger(satisfied=True), "2"]
    )
    team = MagenticOneGroupChat([AssistantAgent("a", script)], script)
    evaluation = evaluate(team, {"1 + 1": 2}, repeats=5)
    assert verdicts(evaluation) == ["passed"] * 5
    assert script.requests == []


def test_a_team_that_was_tried_out_does_not_remember_the_answer(model, server):
    team = crew(model, turns=1)
    team.run_sync("1 + 1")
    assert "were reset" in repr(evaluate(team, {"2 + 2": 4}))
    assert "1 + 1" not in json.dumps(server.requests[-1])
    evaluate(team, {"2 + 2": 4}, keep_history=True)
    assert "1 + 1" in json.dumps(server.requests[-1])
    assert len(team.state.message_thread) == 2


def test_no_more_runs_than_allowed_go_at_once():
    class Crowded(ChatCompletionClient):
        now = most = 0

        async def complete(self, request, on_text):
            self.now += 1
            self.most = max(self.most, self.now)
            await asyncio.sleep(0.01)
            self.now -= 1
            return CreateResult(content="2")

    evaluate(AssistantAgent("a", model := Crowded()), SUMS, repeats=4, concurrency=3)
    assert model.most == 3


def test_runs_that_share_a_code_executor_go_one_at_a_time_and_say_so(tmp_path):
    def build():
        executor = magnb.LocalCommandLineCodeExecutor(work_dir=tmp_path, sandbox=False)
        return magnb.CodeExecutorAgent("terminal", executor, approval_func=lambda request: True)

    tasks = {f"```sh\necho {n} > x; sleep 0.1; cat x\n```": n for n in (11, 22, 33)}
    evaluation = evaluate(build(), tasks)
    assert verdicts(evaluation) == ["passed"] * 3
    assert "shared a code executor" in repr(evaluation)
    assert all(row.reused for row in evaluate(build(), tasks).rows)


def test_an_error_is_reported_apart_from_wrong_answers_and_tried_again(model, server):
    server.script = lambda body: Failure(500, "down") if "2 + 2" in str(body) else add_up(body)
    evaluation = evaluate(AssistantAgent("a", model), SUMS)
    assert verdicts(evaluation) == ["passed", "error", "failed"]
    assert evaluation.scores["a"].success == 1 / 2
    assert "1 of 3 runs ended in an error" in repr(evaluation)
    server.script, server.requests = add_up, []
    assert verdicts(evaluate(AssistantAgent("a", model), SUMS)) == ["passed", "passed", "failed"]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        (lambda result: expect(result).answer(2).within(turns=1), "passed"),
        (lambda result: expect(result).spoke("a", times=2), "failed"),
        (lambda result: result.answer == "3", "failed"),
        (lambda result: re.search("3", result.answer), "error"),
        (lambda result: expect(result).answer, "error"),
        (lambda result: 1 / 0, "error"),
        (None, "unchecked"),
    ],
)
def test_only_a_check_that_says_yes_passes(check, verdict):
    assert verdicts(evaluate(AssistantAgent("a", Script(["2"])), [("1 + 1", check)])) == [verdict]


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("solo", [False, True])
def test_an_interrupted_batch_pays_for_no_finished_call_again(server, tmp_path, in_folder, solo):
    def ping() -> str:
        return "pong"

    def script(body):
        if len(server.requests) == 6:
            os.kill(os.getpid(), signal.SIGINT)
            server.delay = 0.5
        return scripted_call("ping") if solo and len(body["messages"]) < 6 else add_up(body)

    def build():
        if solo:
            return AssistantAgent("a", model_on(server), tools=[ping], max_tool_iterations=3)
        return crew(model_on(server), turns=3)

    server.script, folder = script, tmp_path if in_folder else None
    with pytest.raises(KeyboardInterrupt, match="1 of 3 runs are done"):
        evaluate(build(), SUMS, concurrency=1, folder=folder)
    assert bool(store._remembered) != in_folder
    server.delay = 0
    evaluation = evaluate(build(), SUMS, concurrency=1, folder=folder)
    assert len(server.requests) == 9 + 1  # The call that was cut off is made again.
    assert verdicts(evaluation) == ["passed", "passed", "failed"]
    whole, joined = evaluation.rows[0].result, evaluation.rows[1].result
    assert (joined.speakers, joined.turns) == (whole.speakers, whole.turns)
    assert [m.type for m in joined.messages] == [m.type for m in whole.messages]
    assert joined.usage.total_tokens == 45
    if not solo:
        thread = joined.state_at(3)["agent_states"]["RoundRobinGroupChatManager"]["message_thread"]
        assert len(thread) == 4


@pytest.mark.parametrize(
    ("max_turns", "failing", "again"),
    [*((5, n, n) for n in range(5)), (5, 5, 4), (1, 3, 3), (1, 4, 0)],
)
def test_a_run_that_fails_is_carried_on_with_no_extra_turns(server, max_turns, failing, again):
    lines = ["facts", "plan", scripted_ledger("a", "Go"), "2"]
    lines += [scripted_ledger(satisfied=True), "So 2."] if max_turns > 1 else ["So 2."]
    server.script = [*lines[:failing], Failure(500), *lines[again:]]
    model = model_on(server)
    team = MagenticOneGroupChat([AssistantAgent("a", model)], model, max_turns=max_turns)
    assert verdicts(evaluate(team, {"1 + 1": 2})) == ["error"]
    (row,) = evaluate(team, {"1 + 1": 2}).rows
    assert (row.result.answer, row.result.turns, server.script) == ("So 2.", 1, [])
    assert ("broke off" in row._repr_html_()) == bool(again)


def test_only_what_is_new_is_run(model, server):
    evaluate({"a": crew(model, 1)}, {"1 + 1": 3})
    again = evaluate({"renamed": crew(model, 1)}, {"2 + 2": 4, "1 + 1": 2}, repeats=2)
    assert [row.reused for row in again.rows] == [False, False, True, False]
    assert verdicts(again) == ["passed"] * 4
    assert len(server.requests) == 4
    assert "Reused from earlier: 1 of 4" in repr(again)
    evaluate(crew(model, 1), {"1 + 1": 2}, reuse=False)
    assert len(server.requests) == 5


def test_the_same_team_under_two_names_is_run_twice(model, server):
    evaluate({"a": crew(model, 1), "b": crew(model, 1)}, {"1 + 1": 2}, concurrency=1)
    assert len(server.requests) == 2


CELL = """
from magnb import *
PRICES, CALLS = {"tea": 2}, []
def markup(): return 10
class Shop:
    def price(self, item): return PRICES[item] + markup()
def price(item: str) -> int:
    "The price."
    CALLS.append(item)
    return Shop().price(item) * 1
model = OpenAIChatCompletionClient("m", base_url=URL, api_key="sk-secret-1", temperature=0,
                                   max_retries=0, timeout=50, organization="o")
a = AssistantAgent("a", model, tools=[price], system_message="Be brief.")
b = AssistantAgent("b", model, tools=[price], model_context=BufferedChatCompletionContext(5))
stop = TextMentionTermination("DONE") | TimeoutTermination(60)
team = RoundRobinGroupChat([a, b], max_turns=1, termination_condition=stop)
tasks = {"Tea?": 12}
"""


def run_cell(cell, server):
    exec(cell, names := {"URL": server.url, "__name__": "__main__"})
    return names


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("sk-secret-1", "sk-secret-2", True),
        ("\ndef price", "\n\n# A comment.\ndef price", True),
        *(
            (old, new, False)
            for old, new in [
                ("* 1", "* 2"),
                ("return 10", "return 11"),
                ('"tea": 2', '"tea": 3'),
                ("] + markup", "] - markup"),
                ("The price.", "The cost."),
                ("Be brief.", "Be long."),
                ("temperature=0", "temperature=1"),
                ('"m"', '"n"'),
                ("Context(5)", "Context(6)"),
                ("[a, b]", "[b, a]"),
                ("DONE", "OVER"),
                ("max_turns=1", "max_turns=2"),
                ("Tea?", "Tea!"),
            ]
        ),
    ],
)
def test_a_run_is_reused_only_for_the_same_team_and_task(server, old, new, is_same):
    server.script = lambda body: scripted_call("price", item="tea")
    first = run_cell(CELL, server)
    assert verdicts(evaluate(first["team"], first["tasks"])) == ["passed"]
    assert evaluate(first["team"], first["tasks"]).rows[0].reused  # Though CALLS has grown.
    second = run_cell(CELL.replace(old, new), server)
    assert evaluate(second["team"], second["tasks"]).rows[0].reused == is_same


def test_another_process_carries_on_from_a_folder_that_holds_no_key(server, tmp_path):
    server.script = lambda body: scripted_call("price", item="tea")
    for seed, repeats in enumerate([2, 3]):
        call = f"print(evaluate(team, tasks, repeats={repeats}, folder='runs'))"
        done = subprocess.run(
            [sys.executable, "-c", f"URL = {server.url!r}{CELL}{call}"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
            capture_output=True,
            text=True,
        )
        assert f"{repeats} of {repeats}" in done.stdout, done.stderr
    assert len(server.requests) == 3
    assert not any("sk-secret" in file.read_text() for file in (tmp_path / "runs").iterdir())


def test_a_replay_and_a_live_run_never_stand_in_for_each_other(model, server, tmp_path):
    evaluate(crew(model), SUMS)
    with magnb.recording(tmp_path / "tape.json"):
        evaluate(crew(model), SUMS)
    with magnb.replaying(tmp_path / "tape.json"):
        replayed = evaluate(crew(model), SUMS)
    assert verdicts(replayed) == ["passed", "passed", "failed"]
    assert replayed.rows[0].origins == {"recorded"}
    assert evaluate(crew(model), SUMS).rows[0].origins == {"live"}
    assert len(server.requests) == 12


async def test_a_folder_of_version_1_is_read():
    saved = store.Store(FIXTURE)
    assert (await saved.get("finished")).result.answer == "2"
    assert (await saved.get("broken-off")).state["type"] == "TeamState"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "truncated"),
        (lambda text: text.replace('"version":1', '"version":9', 1), "version 9"),
        (lambda text: "{}", "not a run"),
    ],
)
def test_a_damaged_file_is_named_before_anything_is_spent(model, server, tmp_path, damage, message):
    evaluate(crew(model, 1), {"1 + 1": 2}, folder=tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text(damage(file.read_text()))
    with pytest.raises(ValueError, match=f"{file.name}.*{message}"):
        evaluate(crew(model, 1), SUMS, folder=tmp_path)
    assert len(server.requests) == 1


def test_a_folder_that_fails_loses_no_run(model, server, tmp_path):
    def script(body):
        shutil.rmtree(tmp_path / "runs")
        (tmp_path / "runs").touch()
        return "2"

    server.script = script
    with pytest.raises(OSError):
        evaluate(crew(model, 1), {"1 + 1": 2}, folder=tmp_path / "runs")
    assert evaluate(crew(model, 1), {"1 + 1": 2}, folder=tmp_path / "other").rows[0].reused


def test_repeats_that_always_agree_do_not_narrow_the_interval():
    agent = AssistantAgent("a", Script(["2"]))
    tasks = [(f"Task {n}", 2 if n < 8 else 3) for n in range(10)]
    for repeats in (1, 5):
        score = evaluate(agent, tasks, repeats=repeats).scores["a"]
        assert score.interval == pytest.approx((0.490, 0.943), abs=0.001)  # Wilson, for 8 of 10.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"teams": {}}, "Give teams"),
        ({"teams": {"a": print}}, "Give teams"),
        ({"tasks": []}, "no tasks"),
        ({"tasks": {"Sum": ""}}, "Task 1: .* empty"),
        ({"tasks": {"Sum": [1, 2]}}, "Task 1: An expected answer"),
        ({"tasks": ["Sum", 3]}, "Task 2 should be"),
        ({"repeats": 0}, "repeats must"),
        ({"repeats": 10**9}, "may have 50,000"),
        ({"concurrency": 1.5}, "concurrency must"),
        ({"client": "cluster"}, "dask.distributed.Client"),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(model, server, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(**{"teams": crew(model), "tasks": SUMS} | arguments)
    assert not server.requests
