import json

import jsonschema
import pytest
from pydantic import BaseModel

from magnb import (
    AssistantAgent,
    HandoffMessage,
    ModelError,
    OpenAIChatCompletionClient,
    UserMessage,
)

HELLO = [UserMessage(content="Hello.", source="user")]
WORDS = '{"name": "reply"}'


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def fits(request, reply):
    schema = request["response_format"]["json_schema"]["schema"]
    return jsonschema.Draft202012Validator(schema).is_valid(json.loads(reply))


def tool(name, **parameters):
    return {"name": name, "parameters": {"type": "object", **parameters}}


@pytest.fixture
async def model(server):
    info = {"constrained_tools": True}
    async with OpenAIChatCompletionClient("small", base_url=server.url, model_info=info) as client:
        yield client


async def test_tools_go_in_the_prompt_and_the_schema_and_a_call_comes_back(server, model):
    server.script = [call("add", a=2, b=3)]
    result = await AssistantAgent("solo", model, tools=[add]).run(task="2 + 3?")
    [request] = server.requests
    assert result.messages[-1].content == "5"
    assert "tools" not in request
    assert "add(a: integer, b: integer): Add two numbers." in request["messages"][0]["content"]
    assert fits(request, call("add", a=2, b=3))
    assert not fits(request, call("add", a="two", b=3))
    assert not fits(request, call("subtract", a=2, b=3))


async def test_words_are_asked_for_without_a_schema_and_both_calls_are_counted(server, model):
    server.script = [WORDS, "Hello to you."]
    reply = await model.create(HELLO, tools=[tool("wave")])
    assert reply.content == "Hello to you."
    assert "response_format" not in server.requests[1]
    assert reply.usage.prompt_tokens == 20


async def test_earlier_exchanges_reach_the_server_as_text(server, model):
    server.script = [call("add", a=2, b=3), WORDS, "It is 5."]
    agent = AssistantAgent("solo", model, tools=[add], max_tool_iterations=3)
    assert (await agent.run(task="2 + 3?")).messages[-1].content == "It is 5."
    for request in server.requests[1:]:
        assert all(set(message) == {"role", "content"} for message in request["messages"])
        assert "tool" not in {message["role"] for message in request["messages"]}
        assert '{"a": 2, "b": 3}' in "".join(m["content"] for m in request["messages"])


async def test_a_call_repeated_within_a_turn_is_not_run_again(server, model):
    server.script = [call("add", a=2, b=3), call("add", a=2, b=3), "It is 5."]
    agent = AssistantAgent("solo", model, tools=[add], max_tool_iterations=5)
    result = await agent.run(task="2 + 3?")
    assert [message.type for message in result.messages].count("ToolCallRequestEvent") == 1


async def test_the_same_call_may_be_made_for_a_new_task(server, model):
    server.script = [call("add", a=2, b=3)] * 2
    agent = AssistantAgent("solo", model, tools=[add])
    results = [await agent.run(task="2 + 3?") for _ in range(2)]
    first, second = (result.messages[-1].tool_calls[0] for result in results)
    assert first.id != second.id


async def test_tool_choice_none_makes_one_plain_call(server, model):
    server.script = ["Hello."]
    await model.create(HELLO, tools=[tool("wave")], tool_choice="none")
    assert not {"tools", "response_format", "tool_choice"} & server.requests[0].keys()


@pytest.mark.parametrize(("choice", "may_bow"), [("required", True), ("wave", False)])
async def test_a_required_call_leaves_no_way_to_answer_in_words(server, model, choice, may_bow):
    server.script = [call("wave")]
    reply = await model.create(HELLO, tools=[tool("wave"), tool("bow")], tool_choice=choice)
    assert reply.content[0].name == "wave"
    assert not fits(server.requests[0], WORDS)
    assert fits(server.requests[0], call("bow")) == may_bow


async def test_a_tool_may_itself_be_called_reply(server, model):
    server.script = [call("reply")]
    assert (await model.create(HELLO, tools=[tool("reply")])).content[0].name == "reply"


async def test_a_handoff_is_taken(server, model):
    server.script = [call("transfer_to_refunds")]
    result = await AssistantAgent("desk", model, handoffs=["refunds"]).run(task="My money!")
    assert isinstance(result.messages[-1], HandoffMessage)
    assert fits(server.requests[0], call("transfer_to_refunds"))


async def test_a_structured_reply_keeps_its_own_schema(server, model):
    class Sum(BaseModel):
        total: int

    server.script = [call("add", a=2, b=3), '{"total": 5}']
    agent = AssistantAgent("solo", model, tools=[add], output_content_type=Sum)
    assert (await agent.run(task="2 + 3?")).messages[-1].content == Sum(total=5)
    assert not fits(server.requests[1], '{"total": "five"}')


async def test_definitions_of_one_name_in_two_tools_stay_apart_and_may_recur(server, model):
    item = {"properties": {"item": {"$ref": "#/$defs/Item"}}, "required": ["item"]}
    tree = {"type": "array", "items": {"$ref": "#/$defs/Item"}}
    tools = [
        tool("count", **item, **{"$defs": {"Item": {"type": "integer"}}}),
        tool("nest", **item, **{"$defs": {"Item": tree}}),
    ]
    server.script = [call("count", item=1)]
    await model.create(HELLO, tools=tools)
    [request] = server.requests
    assert fits(request, call("count", item=1))
    assert fits(request, call("nest", item=[[], [[]]]))
    assert not fits(request, call("nest", item=1))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ({"content": '{"name": "wave", "argu', "finish_reason": "length"}, "cut off"),
        ("I would rather not.", "had to call a tool"),
    ],
)
async def test_an_unusable_call_is_an_error_and_is_never_repaired(server, model, line, complaint):
    server.script = lambda body: line
    with pytest.raises(ModelError, match=complaint):
        await model.create(HELLO, tools=[tool("wave")], tool_choice="required")
