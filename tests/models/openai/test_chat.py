import json

import pytest

from magnb import (
    AssistantAgent,
    AssistantMessage,
    FunctionCall,
    FunctionTool,
    ListMemory,
    MagenticOneGroupChat,
    MemoryContent,
    ModelError,
    ModelFamily,
    RequestUsage,
    RoundRobinGroupChat,
    SystemMessage,
    UserMessage,
    scripted_call,
    scripted_ledger,
)
from tests.support.provider import Body


def whole(message, **fields):
    return Body({"choices": [{"message": message, "finish_reason": "stop"}], **fields})


def call(arguments='{"a": 1}', **fields):
    return {"type": "function", "function": {"name": "add", "arguments": arguments}, **fields}


async def test_only_what_the_user_set_is_sent(server, model, hello):
    server.script = ["Hi."]
    reply = await model.create(hello)
    assert server.requests == [
        {"model": "any-name", "messages": [{"role": "user", "content": "Hello."}]}
    ]
    assert (reply.content, reply.usage) == ("Hi.", RequestUsage(10, 5))
    assert model.total_usage() == RequestUsage(10, 5)


async def test_a_calls_options_override_the_clients(server, connect, hello):
    server.script = ["Hi."]
    model = connect(temperature=0, seed=1, parallel_tool_calls=False, extra_body={"top_k": 3})
    await model.create(hello, extra_create_args={"seed": 2, "extra_body": {"min_p": 0.1}})
    del server.requests[0]["messages"], server.requests[0]["model"]
    assert server.requests == [{"temperature": 0, "seed": 2, "top_k": 3, "min_p": 0.1}]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"temprature": 0}, "Did you mean 'temperature'"),
        ({"top_k": 3}, "extra_body"),
        ({"n": 2}, "n must be 1"),
        ({"api": "response"}, "Did you mean 'responses'"),
        ({"model": " "}, "name of a model"),
        ({"base_url": "localhost:11434"}, "must look like"),
        ({"base_url": ""}, "must look like"),
        ({"model_info": {"visoin": False}}, "Did you mean 'vision'"),
    ],
)
def test_a_mistaken_argument_is_named(connect, arguments, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        connect(**arguments)


def test_model_info_only_overrides(connect):
    info = connect(model_info={"vision": False, "family": ModelFamily.R1}).model_info
    assert (info["vision"], info["function_calling"], info["family"]) == (False, True, "r1")


async def test_speakers_are_named_in_the_text(server, model):
    server.script = ["A poem.", "Too short.", "A longer poem."]
    agents = [AssistantAgent(name, model, system_message=None) for name in ("poet", "critic")]
    await RoundRobinGroupChat(agents, max_turns=3).run(task="Write.")
    texts = [message["content"] for message in server.requests[-1]["messages"]]
    assert texts == ["Write.", "A poem.", "critic said:\nToo short."]


async def test_a_history_only_grows_even_with_memory_and_nobody_else_speaking(server, model):
    memory = ListMemory(memory_contents=[MemoryContent(content="Metric.", mime_type="text/plain")])
    for agent in [AssistantAgent("solo", model, memory=[memory]), AssistantAgent("solo", model)]:
        server.script, server.requests = ["One.", "", "Three."], []
        await RoundRobinGroupChat([agent], max_turns=3).run()
        first, second, third = (request["messages"] for request in server.requests)
        assert third[: len(second)] == second
        assert second[: len(first)] == first


async def test_leading_system_messages_become_one(server, model, hello):
    server.script = ["Hi."]
    await model.create([SystemMessage(content="A."), SystemMessage(content="B."), *hello])
    assert server.requests[0]["messages"][0] == {"role": "system", "content": "A.\n\nB."}


async def test_blank_and_odd_text_can_be_sent(server, model):
    server.script = ["Hi."]
    history = [
        SystemMessage(content=""),
        UserMessage(content=[], source="user"),
        AssistantMessage(content=[], source="me"),
        UserMessage(content=" \n", source="user"),
        UserMessage(content="half a pair: \ud83d, a whole one: 😀", source="user"),
    ]
    await model.create(history)
    assert server.requests[0]["messages"][-1]["content"].endswith("a whole one: 😀")


async def test_an_empty_list_of_calls_is_a_text_reply(server, model, hello):
    server.script = [{"content": "Hi.", "tool_calls": []}]
    assert (await model.create(hello)).content == "Hi."


@pytest.mark.parametrize("stream", [False, True])
async def test_reflection_resends_the_tools_but_forbids_them(server, model, add, stream):
    server.script = [{"content": "Let me see.", "tool_calls": [call(id="c")]}, "It is 2."]
    agent = AssistantAgent(
        "a", model, tools=[add], reflect_on_tool_use=True, model_client_stream=stream
    )
    result = await agent.run(task="Add.")
    first, second = server.requests
    assert (second["tools"], second["tool_choice"]) == (first["tools"], "none")
    assert [message["content"] for message in second["messages"][2:]] == ["Let me see.", "2"]
    assert result.messages[-1].content == "It is 2."


async def test_a_tool_can_be_demanded(server, model, hello, add):
    server.script = [scripted_call("add", a=1)]
    tool = FunctionTool(add)
    reply = await model.create(hello, tools=[tool], tool_choice=tool)
    assert server.requests[0]["tool_choice"] == {"type": "function", "function": {"name": "add"}}
    assert reply.finish_reason == "function_calls"


async def test_odd_calls_do_not_spoil_the_history(server, model, add):
    calls = [call(), call(id="same"), call({"a": 5}, id="same"), call('{"a": ', id="cut")]
    server.script = [whole({"tool_calls": calls}), "Done."]
    agent = AssistantAgent("a", model, tools=[add], reflect_on_tool_use=True)
    result = await agent.run(task="Add.")
    outcomes = result.messages[2].content
    assert [outcome.content for outcome in outcomes[:3]] == ["2", "2", "6"]
    assert outcomes[3].is_error
    assert result.messages[-1].content == "Done."


@pytest.mark.parametrize("stream", [False, True])
async def test_provider_data_is_saved_and_goes_back_only_to_its_author(
    server, connect, add, stream
):
    signed = call(id="c", extra_content={"google": {"thought_signature": "SIGNED"}})
    server.script = [{"reasoning_content": "PRIVATE", "tool_calls": [signed]}, "Same.", "Other."]
    agent = AssistantAgent("a", connect(), tools=[add], model_client_stream=stream)
    assert (await agent.run(task="Add.")).messages[1].content == "PRIVATE"
    state = json.loads(json.dumps(await agent.save_state()))
    for name in ("any-name", "another-model"):
        agent = AssistantAgent("a", connect(name), tools=[add])
        await agent.load_state(state)
        await agent.run(task="Again.")
    _, same, other = server.requests
    assert same["messages"][2] == {
        "role": "assistant",
        "reasoning_content": "PRIVATE",
        "tool_calls": [signed],
    }
    assert "PRIVATE" not in json.dumps(other)
    assert "SIGNED" not in json.dumps(other)


@pytest.mark.parametrize(
    ("message", "thought", "content"),
    [
        ({"content": "\n<think>Hm.</think>\n\nYes."}, "Hm.", "Yes."),
        ({"content": "Write <think>x</think>."}, None, "Write <think>x</think>."),
        ({"content": "Yes.", "reasoning": "Hm."}, "Hm.", "Yes."),
        ({"content": None, "refusal": "No."}, None, "No."),
        (
            {"content": [{"thinking": [{"text": "Hm."}]}, {"type": "text", "text": "Yes."}]},
            "Hm.",
            "Yes.",
        ),
    ],
)
async def test_reasoning_is_kept_apart(server, model, hello, message, thought, content):
    server.script = [whole(message)]
    reply = await model.create(hello)
    assert (reply.thought, reply.content) == (thought, content)


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}])
async def test_unreported_usage_is_unknown_and_not_zero(server, model, usage):
    server.script = [whole({"content": "Hi."}, usage=usage)]
    result = await AssistantAgent("a", model).run(task="Hello.")
    assert (result.usage.total_tokens, result.usage.cached_tokens) == (None, None)


@pytest.mark.parametrize(
    "fields",
    [
        {"usage": {"prompt_tokens_details": {"cached_tokens": 7}}},
        {"usage": {"prompt_cache_hit_tokens": 7}},
        {"timings": {"cache_n": 7}},
    ],
)
async def test_cached_tokens_are_read(server, model, hello, fields):
    server.script = [whole({"content": "Hi."}, **fields)]
    assert (await model.create(hello)).cached_tokens == 7


async def test_a_reply_cut_by_length_is_an_error_and_its_calls_do_not_run(server, model, add):
    server.script = [{"tool_calls": [call(id="c")], "finish_reason": "length"}, "Done."]
    team = RoundRobinGroupChat([AssistantAgent("a", model, tools=[add])], max_turns=1)
    with pytest.raises(ModelError, match="Raise max_tokens"):
        await team.run(task="Add.")
    assert (await team.run()).messages[-1].content == "Done."
    assert not any(isinstance(m.content, list) for m in team.state.message_thread)


async def test_magentic_one_sends_nothing_that_a_provider_refuses(server, model, add):
    server.script = [
        *("Facts.", "Plan.", scripted_ledger("adder", "Add.")),
        FunctionCall("c", '{"a": 2}', "add"),
        *(scripted_ledger("talker", "Say it."), "Three.", scripted_ledger(satisfied=True), "3"),
    ]
    agents = [AssistantAgent("adder", model, tools=[add]), AssistantAgent("talker", model)]
    result = await MagenticOneGroupChat(agents, model).run(task="2 + 1?")
    assert (result.messages[-1].content, len(server.requests)) == ("3", 8)
    assert server.requests[2]["response_format"]["json_schema"]["strict"]
