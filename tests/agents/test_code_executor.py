import asyncio
import json
from pathlib import Path

import pytest

import magnb
from magnb import (
    ApprovalResponse,
    CodeExecutorAgent,
    LocalCommandLineCodeExecutor,
    ModelError,
    ReplayChatCompletionClient,
    TextMessage,
    scripted_call,
    scripted_ledger,
)
from tests.support.processes import needs_sandbox, until

FIXTURE = Path(__file__).parents[1] / "fixtures" / "code-executor-agent-v1.json"


def python(code):
    return f"```python\n{code}\n```"


def runner(*script, approval_func=lambda request: True, **options):
    return CodeExecutorAgent(
        "runner",
        LocalCommandLineCodeExecutor(sandbox=False),
        model_client=ReplayChatCompletionClient(script) if script else None,
        approval_func=approval_func,
        **options,
    )


async def reply(agent, task):
    return (await agent.run(task=task)).messages[-1].content


async def test_the_fibonacci_example_runs_real_code_in_the_sandbox():
    needs_sandbox()
    code = python("a, b = 0, 1\nfor _ in range(20):\n    a, b = b, a + b\nprint(a)")
    script = ["Facts", "Plan", scripted_ledger("coder", "Write it"), code]
    script += [scripted_ledger("executor", "Run it"), scripted_ledger(satisfied=True), "Done"]
    model = ReplayChatCompletionClient(script)
    coder = magnb.AssistantAgent("coder", model_client=model, description="Writes Python code")
    executor = CodeExecutorAgent("executor", code_executor=LocalCommandLineCodeExecutor())
    team = magnb.MagenticOneGroupChat([coder, executor], model, max_turns=20, max_stalls=3)
    result = await team.run(task="Calculate the 20th Fibonacci number")
    assert [m.content for m in result.messages if m.source == "executor"] == ["6765\n"]
    assert "6765" in str(model.requests[-1].messages)


@pytest.mark.parametrize(
    "message",
    [
        "Run this: ```python\nprint(1)```",
        "```Python \r\nprint(1)\r\n```\r\n",
        "1. First:\n   ```py\n   if True:\n       print(1)\n   ```\n2. Done.",
        "```bash\necho 1\n``` and that is all",
        "```text\nnot code\n```\npython\n```python\nprint(1)\n```",
        "````python\ntext = '''\n```\n'''\nprint(1)\n````",
        "```python\nprint(len('```') - 2)\n```",
        "```python\nprint(1)\n```\n```python\nprint('cut off')",
        pytest.param("```sh\necho 1\n```\n" + "x ```python\n" * 100_000, id="endless openings"),
    ],
)
async def test_code_is_found_as_models_really_write_it(message):
    assert await reply(runner(), message) == "1\n"


async def test_a_terminal_runs_only_its_sources_and_languages():
    agent = runner(sources=["coder"], supported_languages=["python"])
    said = [TextMessage(source="user", content=python("print(1)"))]
    said += [TextMessage(source="coder", content="```sh\necho 1\n```")]
    assert "no new code to run. coder must" in await reply(agent, said)


async def test_silence_and_failure_are_put_in_words():
    assert await reply(runner(), python("pass")) == "The code ran, and printed nothing."
    assert await reply(runner(), python("exit(2)")) == "Error: the code failed with exit code 2."


TOUCH = python("open('ran', 'a').write('x')")


def runs_of(agent):
    file = agent.code_executor.work_dir / "ran"
    return len(file.read_text()) if file.exists() else 0


async def test_with_nobody_to_ask_code_is_refused_and_the_team_can_resume():
    agent = runner(approval_func=None)
    team = magnb.RoundRobinGroupChat([agent], max_turns=1)
    with pytest.raises(magnb.NobodyToAskError, match=r"bubblewrap.*approval_func.*answering"):
        await team.run(task=TOUCH)
    assert runs_of(agent) == 0
    with magnb.answering(lambda question: "open('ran'" in question.subject):
        await team.run()
    assert runs_of(agent) == 1


async def test_a_persons_refusal_reaches_the_team():
    agent = runner(approval_func=None)
    with magnb.answering(lambda question: "Not that file."):
        assert await reply(agent, TOUCH) == "Error: the code was not approved. Not that file."
    assert runs_of(agent) == 0


async def test_an_approval_func_is_asked_even_in_the_sandbox():
    async def judge(request):
        assert request.code == TOUCH == request.context[0].content
        return ApprovalResponse(approved=False, reason="No.")

    agent = CodeExecutorAgent("runner", LocalCommandLineCodeExecutor(), approval_func=judge)
    assert (await reply(agent, TOUCH)).endswith("No.") and runs_of(agent) == 0


async def test_an_unclear_verdict_is_not_approval():
    agent = runner(approval_func=lambda request: "no")
    with pytest.raises(TypeError, match="ApprovalResponse or a bool"):
        await agent.run(task=TOUCH)
    assert runs_of(agent) == 0


RETRY = '{"reason": "A typo.", "retry": true}'
GIVE_UP = '{"reason": "Hopeless.", "retry": false}'


@pytest.mark.filterwarnings("ignore:Using LocalCommandLine")
@pytest.mark.parametrize(
    "script",
    [
        ["No code is needed."],
        [python("print(1)"), "It is 1."],
        [python("prnt(1)"), RETRY, python("print(1)"), "It is 1."],
        [python("prnt(1)"), GIVE_UP, "I failed."],
        [python("prnt(1)"), RETRY, python("prnt(2)"), "I failed twice."],
    ],
)
async def test_an_agent_with_a_model_takes_the_steps_that_autogens_does(script, tmp_path):
    from autogen_agentchat import agents
    from autogen_ext.code_executors import local
    from autogen_ext.models import replay

    info = {"vision": False, "function_calling": False, "json_output": True, "family": "unknown"}
    theirs = agents.CodeExecutorAgent(
        "runner",
        local.LocalCommandLineCodeExecutor(work_dir=tmp_path),
        model_client=replay.ReplayChatCompletionClient(script, info | {"structured_output": True}),
        max_retries_on_error=1,
        approval_func=lambda request: agents.ApprovalResponse(approved=True, reason=""),
    )
    ours = runner(*script, max_retries_on_error=1)

    async def steps(agent):
        *_, result = [item async for item in agent.run_stream(task="The task")]
        return [
            (m.type, getattr(m, "retry_attempt", None), hasattr(m, "result") and m.result.exit_code)
            for m in result.messages
        ]

    assert await steps(ours) == await steps(theirs)
    assert [m.content for m in ours.model_client.requests[-1].messages].count("The task") == 1
    await theirs.load_state(await ours.save_state())
    await ours.load_state(await theirs.save_state())


async def test_code_that_has_run_is_not_run_again_after_an_error_and_a_reload():
    agent = runner(TOUCH, ModelError("Down."))
    team = magnb.RoundRobinGroupChat([agent], max_turns=1)
    with pytest.raises(ModelError):
        await team.run(task="Go")
    later = runner("Done.")
    resumed = magnb.RoundRobinGroupChat([later], max_turns=1)
    await resumed.load_state(json.loads(json.dumps(await team.save_state())))
    assert (await resumed.run()).messages[-1].content == "Done."
    assert (runs_of(agent), runs_of(later)) == (1, 0)
    assert [m.content for m in later.model_client.requests[0].messages][1:3] == ["Go", TOUCH]


async def test_version_1_state_resumes_at_the_code_that_awaited_approval():
    agent = runner("Done.")
    agent.load(FIXTURE)
    assert (await agent.run()).messages[0].result.output == "42\n"
    await agent.reset()
    assert len(agent.model_context) == 0


async def test_a_cancelled_run_keeps_the_output_so_far():
    agent = runner()
    code = python("import time; print('so far'); open('ran', 'w').write('x'); time.sleep(600)")
    run = asyncio.create_task(agent.run(task=code))
    await until(lambda: runs_of(agent))
    agent.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert "so far" in agent.last_result.messages[-1].result.output


@pytest.mark.parametrize("approved", [True, False])
async def test_the_code_tool_needs_approval_outside_a_sandbox(approved):
    tool = magnb.PythonCodeExecutionTool(LocalCommandLineCodeExecutor(sandbox=False))
    code = "import PIL.Image; PIL.Image.new('RGB', (2, 2)).save('a.png')"
    model = ReplayChatCompletionClient([scripted_call("CodeExecutor", code=code)])
    with magnb.answering(lambda question: approved):
        result = await magnb.AssistantAgent("agent", model, tools=[tool]).run(task="Go")
    shown = [event.call_id for event in result.events if isinstance(event, magnb.events.Shown)]
    assert shown == ([result.messages[-1].results[0].call_id] if approved else [])
