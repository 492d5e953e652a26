"""Real worker processes, driven from a real kernel, with tools that are defined in its cells."""

import json

import pytest

from magnb import prompts, scripted_call
from tests.support.kernel import Kernel
from tests.support.server import Failure, ScriptedServer

KEY = "sk-never-to-be-seen"

SETUP = """
import asyncio, os, signal, time
from pathlib import Path
from distributed import Client, LocalCluster
from pydantic import BaseModel
import magnb
from magnb import *

cluster = LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
                       scheduler_kwargs={"dashboard": False}, local_directory="dask")
client = Client(cluster)
model = OpenAIChatCompletionClient("m", base_url=URL, api_key=KEY, max_retries=0)
FACTOR = 2

async def double(n: int) -> str:
    "Twice n. A file named after n says what else to do, once."
    if Path(f"die-{n}").exists():
        await asyncio.sleep(0.3)
        Path(f"die-{n}").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    if Path(f"hang-{n}").exists():
        Path(f"hang-{n}").rename(f"hanging-{n}")
        try:
            await asyncio.sleep(600)
        finally:
            Path(f"stopped-{n}").touch()
    return f"{FACTOR * n} in process p{os.getpid()}"

def doubler(**options):
    return AssistantAgent("doubler", model, tools=[double], reflect_on_tool_use=True, **options)

def team_of(*members):
    return RoundRobinGroupChat(list(members), max_turns=len(members))

async def until(name):
    async with asyncio.timeout(60):
        while not Path(name).exists():
            await asyncio.sleep(0.02)

def shape(result):
    return [(event.type, event.path, event.source) for event in result.events]
"""


def script(body):
    """Call the tool on the last number heard, and then repeat its result."""
    last = body["messages"][-1]
    if body.get("response_format"):
        return '{"n": 5}'
    if last["role"] == "tool" and last["content"] != prompts.TOOL_CANCELLED:
        return last["content"]
    numbers = [w for m in body["messages"] if m["role"] == "user" for w in m["content"].split()]
    if "fail" in numbers:
        return Failure(401, f"bad key {KEY}")
    return scripted_call("double", n=int([word for word in numbers if word.isdigit()][-1]))


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ScriptedServer() as server, Kernel(folder) as kernel:
        server.script = script
        kernel.run(f"URL, KEY = {server.url!r}, {KEY!r}\n{SETUP}")
        yield kernel, server, folder
        kernel.run("client.close(); cluster.close()")


@pytest.fixture
def kernel(place):
    place[0].run("client.wait_for_workers(2)")
    place[1].requests.clear()
    return place[0]


def test_a_batch_loses_and_doubles_nothing_when_a_worker_is_killed(kernel, place):
    (place[2] / "die-5").touch()
    output = kernel.run("""
tasks = {f"Double {n}": 2 * n for n in range(1, 13)}
ev = evaluate(team_of(doubler()), tasks, client=client, folder="runs")
assert [(row.task, row.verdict) for row in ev.rows] == [(n, "passed") for n in range(1, 13)], ev
assert {len(row.result.usage.calls) for row in ev.rows} == {2}
assert not any(f"p{os.getpid()}" in row.result.answer for row in ev.rows)
assert all(row.reused for row in evaluate(team_of(doubler()), tasks, folder="runs").rows)
ev""")
    assert not (place[2] / "die-5").exists()
    files = list((place[2] / "runs").iterdir())
    assert len(files) == 12
    assert KEY not in output.html + output.error + "".join(file.read_text() for file in files)


def test_an_interrupted_batch_stops_its_workers_and_carries_on(kernel, place):
    (place[2] / "hang-21").touch()
    output = kernel.run(
        """
async def interrupt():
    await until("hanging-21")
    os.kill(os.getpid(), signal.SIGINT)
waiting = asyncio.ensure_future(interrupt())
tasks = {"Double 20": 40, "Double 21": 42, "Double 22": 44}
evaluate(doubler(), tasks, client=client, concurrency=1)""",
        check=False,
    )
    assert "1 of 3 runs are done" in output.error
    kernel.run("""
await until("stopped-21")
ev = evaluate(doubler(), tasks, client=client)
assert [(row.verdict, row.reused) for row in ev.rows] == [("passed", n == 0) for n in range(3)]
assert any(event.type == "Notice" for event in ev.rows[1].result.events)""")


def test_a_failure_on_a_worker_is_one_row_and_shows_no_key(kernel):
    output = kernel.run('evaluate(doubler(), {"fail": 1, "Double 30": 60}, client=client)')
    assert "1 of 2 runs ended in an error" in output.text
    logs = kernel.value("str([client.get_worker_logs(), client.get_scheduler_logs()])")
    assert KEY not in output.html + output.text + output.error + logs


@pytest.mark.parametrize("member", ["doubler()", "team_of(doubler())"])
def test_a_member_on_a_worker_leaves_the_log_that_it_would_at_home(kernel, member):
    kernel.run(f"""
echo = lambda: AssistantAgent("echo", ReplayChatCompletionClient(["7", "8"]))
home, away = team_of({member}, echo()), team_of(OnWorker({member}, client), echo())
for task in ("Double 3", None):
    here, there = await home.run(task=task), await away.run(task=task)
    assert shape(there) == shape(here), (shape(there), shape(here))
    assert [m.type for m in there.messages] == [m.type for m in here.messages]
    assert there.usage.total_tokens == here.usage.total_tokens
expect(there).called(double, dict(n=7), times=1)
assert str(os.getpid()) not in there.messages[2].content""")


def test_a_members_state_is_saved_and_forked_with_the_teams(kernel, place):
    kernel.run("""
away = team_of(OnWorker(doubler(), client))
first = await away.run(task="Double 41")
away.save("team.json")
home = team_of(doubler())
home.load("team.json")
await home.run(task="Double 42")
assert f"p{os.getpid()}" not in (await first.fork().run(task="Double 43")).answer""")
    assert KEY not in (place[2] / "team.json").read_text()
    heard = [json.dumps(request["messages"]) for request in place[1].requests]
    assert "82 in process" in heard[2] and "82 in process" in heard[4]
    assert "Double 42" not in heard[4]


def test_a_turn_whose_worker_is_killed_is_taken_again_and_counted_once(kernel, place):
    (place[2] / "die-50").touch()
    kernel.run("""
result = await team_of(OnWorker(doubler(), client)).run(task="Double 50")
expect(result).answer(100).called(double, times=1).speakers("doubler").within(model_calls=2)
assert "worker was lost" in result.own(magnb.events.Notice)[0].text""")
    assert len(place[1].requests) == 3


def test_cancelling_stops_the_worker_and_the_turn_can_go_on(kernel, place):
    (place[2] / "hang-60").touch()
    kernel.run("""
team, token = team_of(OnWorker(doubler(), client)), CancellationToken()
running = asyncio.ensure_future(team.run(task="Double 60", cancellation_token=token))
await until("hanging-60")
token.cancel()
await asyncio.wait([running])
await until("stopped-60")
assert team.last_result.outcome == "cancelled"
expect(await team.run()).answer(120)""")


def test_a_worker_stops_when_its_caller_is_gone(kernel, place):
    (place[2] / "hang-65").touch()
    kernel.run("""
other = Client(cluster.scheduler_address, set_as_default=False)
running = asyncio.ensure_future(team_of(OnWorker(doubler(), other)).run(task="Double 65"))
await until("hanging-65")
other.close()
await until("stopped-65")
await asyncio.wait([running])
assert "Dask" in str(running.exception()) or "cluster" in str(running.exception()), running
cluster.scheduler.extensions["queues"].queues.clear()  # A closed client cannot release them.""")
    assert len(place[1].requests) == 1


def test_text_and_questions_reach_the_caller_during_the_turn(kernel):
    kernel.run("""
member = OnWorker(doubler(require_approval=True, model_client_stream=True), client)
seen, asked = [], []
with answering(lambda q: asked.append(q) or "too big"), watching(seen.append, deltas=True):
    result = await team_of(member).run(task="Double 70")
assert "too big" in result.answer and len(asked) == 1
assert "".join(event.text for event in seen if event.type == "Delta") == result.answer""")


def test_a_notebooks_own_classes_work_on_a_worker(kernel):
    kernel.run("""
class Number(BaseModel):
    n: int
class Counter(BaseChatAgent):
    turns = 0
    async def on_messages(self, messages, token):
        self.turns += messages[-1].content.n
        return Response(chat_message=TextMessage(source=self.name, content=str(self.turns)))
    async def on_reset(self, token):
        self.turns = 0
typed = AssistantAgent("typed", model, output_content_type=Number)
team = team_of(OnWorker(typed, client), OnWorker(Counter("counter", "Counts."), client))
first, second = await team.run(task="Go"), await team.run()
assert (first.messages[1].content, second.answer) == (Number(n=5), "10")
assert evaluate(team, {"Go": 5}, client=client).rows[0].verdict == "passed"
""")


def test_a_replay_never_goes_live_on_a_worker(kernel, place):
    kernel.run("""
member = lambda: OnWorker(AssistantAgent("typed", model, tools=[double]), client)
with recording("tape.json"):
    await team_of(member()).run(task="Double 80")
with replaying("tape.json"):
    assert evaluate(team_of(member()), {"Double 80": 160}, client=client).scores.popitem()[1].passed
""")
    assert len(place[1].requests) == 1


def test_what_cannot_be_sent_is_named(kernel):
    output = kernel.run(
        """
import threading
LOCK = threading.Lock()
def locked() -> bool:
    return LOCK.locked()
evaluate(AssistantAgent("a", model, tools=[locked]), ["Go"], client=client)""",
        check=False,
    )
    assert "cannot be sent to a Dask worker" in output.error and "lock" in output.error


def test_nothing_is_left_on_the_scheduler(kernel):
    kernel.run("""
async with asyncio.timeout(20):
    while cluster.scheduler.tasks or cluster.scheduler.extensions["queues"].queues:
        await asyncio.sleep(0.05)""")
