import asyncio
import gc
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import mcp
import PIL.Image
import pytest

import magnb
from magnb import (
    AssistantAgent,
    McpServerError,
    McpSessionHost,
    McpWorkbench,
    ReplayChatCompletionClient,
    SseServerParams,
    StdioServerParams,
    StreamableHttpServerParams,
    ToolOverride,
    mcp_server_tools,
    scripted_call,
)
from tests.support.kernel import Kernel
from tests.support.needs import program
from tests.support.processes import is_gone, until

SERVER = str(Path(__file__).with_name("server.py"))


def stdio(*args, **options):
    return StdioServerParams(command=sys.executable, args=args or [SERVER, "stdio"], **options)


async def text(bench, name, /, **arguments):
    return (await bench.call_tool(name, arguments)).to_text()


def agent_calling(bench, *calls):
    return AssistantAgent("agent", ReplayChatCompletionClient(calls), workbench=bench)


@contextmanager
def http_server(transport):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen([sys.executable, SERVER, transport, str(port)]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def bench():
    made = McpWorkbench(stdio())
    yield made
    asyncio.run(made.stop())


@pytest.fixture(scope="module")
def web():
    with http_server("streamable-http") as url:
        yield partial(StreamableHttpServerParams, url=f"{url}/mcp")


async def test_an_agent_uses_the_reference_time_server():
    tools = await mcp_server_tools(stdio("-m", "mcp_server_time"))
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    calls = [scripted_call("convert_time", time=t, **zones) for t in ("12:00", "teatime")]
    agent = AssistantAgent("clock", ReplayChatCompletionClient([calls]), tools=tools)
    good, bad = (await agent.run(task="When?")).messages[-1].results
    assert "T21:00" in json.loads(good.content)["target"]["datetime"] and not good.is_error
    assert bad.is_error


async def test_the_reference_git_server_reads_a_repository(tmp_path):
    git = [program("git"), "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test"]
    subprocess.run([*git, "init", "-q", "--initial-branch=first-step"], check=True)
    subprocess.run([*git, "commit", "-qm", "The first step", "--allow-empty"], check=True)
    overrides = {"git_branch": ToolOverride(name="branches")}
    async with McpWorkbench(stdio("-m", "mcp_server_git"), overrides) as bench:
        branches = await text(bench, "branches", repo_path=str(tmp_path), branch_type="local")
        assert "first-step" in branches
        assert "Unknown tool" in await text(bench, "git_branch")


def test_one_session_serves_every_loop_run_sync_and_forks(bench):
    first = asyncio.run(text(bench, "pid"))
    agent = agent_calling(bench, *[scripted_call("pid")] * 3)
    for each in (agent, agent, agent.copy()):
        assert each.run_sync("Which?").messages[-1].content == first


async def test_a_name_that_model_servers_reject_is_mended(bench):
    assert "notes_add" in [schema["name"] for schema in await bench.list_tools()]
    assert await text(bench, "notes_add", text="a") == "a"


async def test_resources_and_prompts(bench):
    assert [str(each.uri) for each in (await bench.list_resources()).resources] == [
        "notes://readme"
    ]
    assert len((await bench.list_resource_templates()).resource_templates) == 1
    assert (await bench.read_resource("notes://7")).contents[0].text == "Note 7"
    assert (await bench.list_prompts()).prompts[0].name == "review"
    assert (await bench.get_prompt("review", {"code": "x"})).messages[0].content.text == "Review x"
    with pytest.raises(McpServerError, match="refused"):
        await bench.read_resource("nothing://here")


async def test_a_picture_is_shown_and_long_text_is_bounded(bench, tmp_path):
    PIL.Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    calls = [scripted_call("picture", path=str(tmp_path / "a.png"))]
    calls += [scripted_call("repeat", times=1_000_000)]
    result = await agent_calling(bench, calls).run(task="Go")
    [shown] = [event for event in result.events if isinstance(event, magnb.events.Shown)]
    assert shown.image.image.size == (4, 4)
    assert len(result.messages[-1].content) < 20_200


async def test_cancelling_a_call_keeps_the_session(bench, tmp_path):
    before, token = await text(bench, "pid"), magnb.CancellationToken()
    call = asyncio.create_task(bench.call_tool("slow", {"marker": str(tmp_path / "m")}, token))
    await until((tmp_path / "m").exists)
    token.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert await text(bench, "pid") == before


async def test_a_server_that_dies_gives_an_error_result_and_is_started_again(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    params = stdio(env={"TOKEN": "made-up-token"})
    async with McpWorkbench(params) as bench:
        agent = agent_calling(
            bench, scripted_call("die"), scripted_call("variable", name="OPENAI_API_KEY")
        )
        [died] = (await agent.run(task="Go")).messages[-1].results
        assert died.is_error and "Bad token [hidden]" in died.content
        again = await agent.run(task="Go")
    assert again.messages[-1].content == "unset"
    assert any("in a new session" in getattr(event, "text", "") for event in again.events)
    assert "made-up-token" not in repr(params) + json.dumps(await agent.save_state())


async def test_a_slow_call_times_out_and_only_a_frozen_server_is_killed():
    async with McpWorkbench(stdio(read_timeout_seconds=2)) as bench:
        pid = await text(bench, "pid")
        assert "did not answer within 2 s" in await text(bench, "slow")
        assert await text(bench, "pid") == pid
        assert (await bench.call_tool("freeze")).is_error
        assert is_gone(int(pid))


async def test_a_server_that_cannot_start_stops_the_run_with_its_last_words():
    with pytest.raises(McpServerError, match="No module named no_such_server"):
        await agent_calling(McpWorkbench(stdio("-m", "no_such_server"))).run(task="Go")
    with pytest.raises(McpServerError, match="no-such-program"):
        await mcp_server_tools(StdioServerParams(command="no-such-program"))


async def test_a_server_that_never_greets_can_be_stopped(tmp_path):
    code = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(600)"
    bench = McpWorkbench(stdio("-c", code, cwd=tmp_path))
    starting = asyncio.create_task(bench.start())
    await until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    await bench.stop()
    with pytest.raises(McpServerError):
        await starting
    assert is_gone(int((tmp_path / "pid").read_text()))


async def test_tools_that_nobody_holds_close_their_server():
    tool = await magnb.StdioMcpToolAdapter.from_server_params(stdio(), "pid")
    pid = int((await tool.run_json({})).to_text())
    del tool
    await until(lambda: gc.collect() is None or is_gone(pid))


@pytest.mark.parametrize(
    ("transport", "kind", "path"),
    [("sse", SseServerParams, "sse"), ("streamable-http", StreamableHttpServerParams, "mcp")],
)
async def test_an_http_server_gets_our_headers_and_its_death_is_an_error(transport, kind, path):
    with http_server(transport) as url:
        params = kind(url=f"{url}/{path}?key=made-up-key", headers={"x-course": "agents"})
        async with McpWorkbench(params) as bench:
            assert await text(bench, "header", name="x-course") == "agents"
            for name in ("die", "pid"):
                result = await bench.call_tool(name)
                assert result.is_error and "made-up-key" not in result.to_text()


@pytest.fixture(params=["auto", "legacy"])
def protocol(request, monkeypatch):
    """Before 2026 a server sent requests of its own. Now it asks in its replies."""
    monkeypatch.setattr(mcp, "Client", partial(mcp.Client, mode=request.param))


async def test_sampling_is_a_bounded_and_logged_model_call(web, protocol):
    poet = ReplayChatCompletionClient(["Rain falls."])
    async with McpWorkbench(web(), model_client=poet) as bench:
        result = await agent_calling(bench, scripted_call("poem", topic="rain")).run(task="Go")
    assert result.messages[-1].content == "Rain falls."
    assert [message.content for message in poet.requests[0].messages] == ["Be brief.", "rain"]
    assert poet.requests[0].options == {"max_tokens": 4096}
    assert "sampling" in [getattr(event, "purpose", "") for event in result.events]


@pytest.mark.parametrize("protocol", ["legacy"], indirect=True)
async def test_a_server_cannot_sample_without_end(web, protocol):
    model = ReplayChatCompletionClient(["More"] * 100)
    async with McpWorkbench(web(), model_client=model) as bench:
        assert (await bench.call_tool("chatter")).is_error
    assert len(model.requests) == 20


async def test_a_server_gets_only_what_its_host_offers(web, protocol, tmp_path):
    async with McpWorkbench(web(), host=McpSessionHost(roots=[tmp_path])) as bench:
        assert await text(bench, "roots") == tmp_path.as_uri()
        assert (await bench.call_tool("poem", {"topic": "rain"})).is_error


async def test_a_person_fills_in_a_servers_form_and_is_not_timed(web, protocol):
    answers = ["many", "4", "roof", "outside", ""]

    async def person(question):
        await asyncio.sleep(2.2 if len(answers) == 5 else 0)
        return answers.pop(0)

    async with McpWorkbench(web(timeout=2), host=McpSessionHost()) as bench:
        with magnb.answering(person):
            result = await agent_calling(bench, scripted_call("book")).run(task="Go")
            assert (await bench.call_tool("book")).is_error  # An empty answer declines.
        assert result.messages[-1].content == "4 outside"
        asked = [event for event in result.events if isinstance(event, magnb.events.Asked)]
        assert "About your booking" in asked[0].question.subject
        with pytest.raises(magnb.NobodyToAskError):
            await bench.call_tool("book")
        assert not (await bench.call_tool("pid")).is_error


OPEN = f"""
import sys, magnb
params = magnb.StdioServerParams(command=sys.executable, args=[{SERVER!r}, "stdio"])
bench = magnb.McpWorkbench(params)
model = magnb.ReplayChatCompletionClient([magnb.scripted_call("pid")])
print(magnb.AssistantAgent("a", model, workbench=bench).run_sync("Go").messages[-1].content)
"""


def test_a_session_lasts_from_cell_to_cell(tmp_path):
    with Kernel(tmp_path, {}) as kernel:
        first = kernel.run(OPEN)
        second = kernel.run("print((await bench.call_tool('pid')).to_text())")
        third = kernel.run("await bench.stop()")
    assert first.stdout == second.stdout and is_gone(int(first.stdout))
    assert first.error + second.error + third.error == ""


def test_a_session_that_is_left_open_closes_quietly_at_exit():
    done = subprocess.run([sys.executable, "-c", OPEN], capture_output=True, text=True)
    assert done.stderr == "" and is_gone(int(done.stdout))


def test_without_the_extra_the_error_says_what_to_install():
    code = "import sys; sys.modules['mcp'] = None\n" + OPEN
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[mcp]"' in done.stderr


@pytest.mark.model
async def test_the_embedded_model_answers_through_the_reference_time_server():
    async with McpWorkbench(stdio("-m", "mcp_server_time")) as bench:
        agent = AssistantAgent(
            "clock", magnb.LocalModel(), workbench=bench, reflect_on_tool_use=True
        )
        result = await agent.run(task="What is the current time in Asia/Tokyo?")
    [told] = next(m for m in result.messages if m.type == "ToolCallExecutionEvent").content
    now = json.loads(told.content)
    assert now["timezone"] == "Asia/Tokyo"
    only_the_server_knows = (now["datetime"][13:16], now["day_of_week"])  # ":07", "Monday"
    assert any(fact in result.messages[-1].content for fact in only_the_server_knows)
