import asyncio
import json

import pytest
from pydantic import BaseModel

import magnb
from magnb import CancellationToken, CreateResult, FunctionCall, ModelError, scripted_call
from tests.support.casts import add, says, sent


async def test_calls_run_at_once_and_results_keep_the_order_of_the_calls():
    meeting = asyncio.Barrier(2)

    async def meet(label: str) -> str:
        await meeting.wait()
        return label

    calls = [scripted_call("meet", label=label) for label in "ab"]
    result = await asyncio.wait_for(says("a", calls, tools=[meet]).run(task="Go"), 10)
    assert result.answer == "a\nb"


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (scripted_call("ad"), "Did you mean 'add'"),
        (scripted_call("add", a="one", b=2), "integer"),
        (FunctionCall("1", '{"a": 1, "b": 2', "add"), "not valid JSON"),
        (FunctionCall("1", "[1, 2]", "add"), "JSON object"),
        (scripted_call("fail"), "no luck"),
    ],
)
async def test_a_bad_call_becomes_an_error_result_for_the_model(call, told):
    def fail() -> str:
        raise OSError("no luck")

    (result,) = (await says("a", call, tools=[add, fail]).run(task="Go")).messages[-1].results
    assert result.is_error
    assert told in result.content


async def test_a_cancel_closes_open_calls_and_finished_ones_are_not_repeated():
    token, paid = CancellationToken(), []

    async def pay() -> str:
        paid.append(1)
        return "paid"

    async def wait() -> str:
        if not token.is_cancelled():
            await asyncio.sleep(0.01)
            token.cancel()
            await asyncio.Event().wait()
        return "waited"

    calls = [scripted_call("pay"), scripted_call("wait")]
    agent = says("a", calls, calls, tools=[pay, wait])
    with pytest.raises(asyncio.CancelledError):
        await agent.run(task="Go", cancellation_token=token)
    done, cancelled = agent.last_result.messages[-1].content
    assert (done.content, cancelled.is_error) == ("paid", True)
    await agent.load_state(json.loads(json.dumps(await agent.save_state())))
    assert (await agent.run()).answer == "paid\nwaited"
    assert paid == [1]
    assert "Cancelled" in sent(agent)[-1]


async def test_reflection_resends_the_tools_and_falls_back_to_the_summary():
    call = scripted_call("add", a=1, b=2)
    agent = says("a", call, call, tools=[add], reflect_on_tool_use=True)
    result = await agent.run(task="Go")
    reflection = agent.model_client.requests[1]
    assert (reflection.tool_choice, reflection.tools[0]["name"]) == ("none", "add")
    assert (result.messages[-1].type, result.answer) == ("ToolCallSummaryMessage", "3")


class Score(BaseModel):
    stars: int


async def test_an_invalid_structured_reply_is_an_error_and_can_be_retried():
    agent = says("a", '{"stars": "many"}', '```json\n{"stars": 4}\n```', output_content_type=Score)
    with pytest.raises(ModelError, match=r"not a valid Score.*many"):
        await agent.run(task="Go")
    assert (await agent.run()).messages[-1].content == Score(stars=4)
    assert sent(agent)[1:] == ["Go"]


async def test_a_reply_cut_by_length_is_an_error_that_names_the_cure():
    agent = says("a", CreateResult(content="Once upon", finish_reason="length"), "Whole.")
    with pytest.raises(ModelError, match="max_tokens"):
        await agent.run(task="Go")
    assert (await agent.run()).answer == "Whole."


async def test_usage_that_a_server_omits_is_unknown():
    result = await says("a", CreateResult(content="Hi")).run(task="Go")
    assert result.usage.total_tokens is None
    assert result.messages[-1].models_usage is None


async def test_a_client_that_only_overrides_create_is_still_logged():
    class Canned(magnb.ChatCompletionClient):
        async def create(self, messages, **arguments):
            return CreateResult(content="Hi", usage=magnb.RequestUsage(3, 1))

    result = await magnb.AssistantAgent("a", Canned()).run(task="Go")
    assert (result.answer, result.usage.total_tokens) == ("Hi", 4)


async def test_a_script_that_runs_out_says_so():
    with pytest.raises(ModelError, match="script has run out"):
        await says("a").run(task="Go")
