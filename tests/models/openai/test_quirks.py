import json
from itertools import pairwise

import pytest
from pydantic import BaseModel

from magnb import (
    AssistantAgent,
    MagenticOneGroupChat,
    ModelError,
    RequestUsage,
    RoundRobinGroupChat,
    events,
    scripted_call,
    scripted_ledger,
)
from tests.support.server import Failure


class Street(BaseModel):
    name: str


class City(BaseModel):
    mayor: str | None
    streets: list[Street]


class WithDefault(BaseModel):
    size: int = 3


class WithMapping(BaseModel):
    sizes: dict[str, int]


CITY = '{"mayor": null, "streets": []}'


def formats(server):
    return [request.get("response_format", {}).get("type") for request in server.requests]


def refusing(*kinds, message="This response_format type is unavailable now"):
    return lambda body: (
        body.get("response_format", {}).get("type") in kinds and Failure(400, message)
    )


def told_the_schema(request):
    return '"streets"' in request["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("kind", "strict"), [(City, True), (WithDefault, False), (WithMapping, False)]
)
async def test_a_schema_is_strict_only_if_that_keeps_its_meaning(
    server, model, hello, kind, strict
):
    server.script = ['{"mayor": null, "sizes": {}}']
    await model.create(hello, json_output=kind)
    (sent,) = [request["response_format"]["json_schema"] for request in server.requests]
    assert sent["strict"] is strict
    assert strict or sent["schema"] == kind.model_json_schema()


@pytest.mark.parametrize(
    ("refused", "tried"),
    [
        (["json_schema"], ["json_schema", "json_object", "json_object"]),
        (["json_schema", "json_object"], ["json_schema", "json_object", None, None]),
    ],
)
async def test_a_refused_format_steps_down_once_and_the_model_is_told_the_schema(
    server, model, refused, tried
):
    server.refuse, server.script = refusing(*refused), [CITY, CITY]
    agent = AssistantAgent("a", model, output_content_type=City)
    first, second = await agent.run(task="One."), await agent.run(task="Two.")
    assert formats(server) == tried
    assert told_the_schema(server.requests[-1])
    assert second.messages[-1].content == City(mayor=None, streets=[])
    assert [any(isinstance(e, events.Notice) for e in r.events) for r in (first, second)] == [
        True,
        False,
    ]


async def test_one_bad_schema_does_not_cost_the_others_theirs(server, model, hello):
    server.script = [Failure(400, "Invalid schema for response_format"), CITY, CITY]
    for _ in range(2):
        await model.create(hello, json_output=City)
    assert formats(server) == ["json_schema", "json_object", "json_schema"]


async def test_a_step_down_that_does_not_help_is_forgotten(server, model, hello):
    server.script = [Failure(400, "bad schema in a tool")] * 3 + [CITY]
    with pytest.raises(ModelError, match="bad schema in a tool"):
        await model.create(hello, json_output=City)
    await model.create(hello, json_output=City)
    assert formats(server)[-1] == "json_schema"


async def test_an_ignored_schema_goes_into_the_prompt_and_both_calls_count(server, model, hello):
    server.script = lambda body: CITY if told_the_schema(body) else "A fine city."
    first, second = [await model.create(hello, json_output=City) for _ in range(2)]
    assert (first.content, first.usage, second.usage) == (
        CITY,
        RequestUsage(20, 10),
        RequestUsage(10, 5),
    )


async def test_the_orchestrator_does_its_own_asking_again(server, model):
    server.script = ["Facts.", "Plan.", "No JSON.", scripted_ledger(satisfied=True), "Answer."]
    result = await MagenticOneGroupChat([AssistantAgent("a", model)], model).run(task="Do.")
    assert len(result.usage.calls) == len(server.requests) == 5


async def test_model_info_can_rule_formats_out_in_advance(server, connect, hello):
    server.script = [CITY]
    model = connect(model_info={"structured_output": False, "json_output": False})
    await model.create(hello, json_output=City)
    assert formats(server) == [None]
    assert told_the_schema(server.requests[0])


async def test_a_format_given_to_the_client_applies_to_every_call(server, connect, hello):
    server.script = [CITY, "{}"]
    await connect(response_format=City).create(hello)
    await connect(response_format={"type": "json_object"}).create(hello)
    assert formats(server) == ["json_schema", "json_object"]


async def test_json_mode_gets_the_word_that_it_needs(server, model, hello):
    server.script = ["{}"]
    await model.create(hello, json_output=True)
    assert formats(server) == ["json_object"]


@pytest.mark.parametrize(
    ("refusal", "images_sent"),
    [
        (Failure(500, "image input is not supported"), [True, False, False]),
        (Failure(400, "image exceeds 5 MB maximum"), [True, False, True, False]),
    ],
)
async def test_refused_images_are_left_out(server, model, picture, refusal, images_sent):
    server.refuse = lambda body: "image_url" in json.dumps(body) and refusal
    server.script = ["Blind.", "Still blind."]
    for _ in range(2):
        await model.create([picture])
    assert ["data:image/png" in json.dumps(body) for body in server.requests] == images_sent


async def test_refused_stream_options_are_left_out(server, model, hello):
    server.refuse = lambda body: "stream_options" in body and Failure(422, "extra: stream_options")
    server.script = ["One.", "Two."]
    for text in list(server.script):
        assert [item async for item in model.create_stream(hello)][-1].content == text
    assert len(server.requests) == 3


async def test_max_tokens_is_renamed_and_never_dropped(server, connect, hello):
    refusal = Failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    server.refuse, server.script = lambda body: "max_tokens" in body and refusal, ["Hi."]
    await connect(max_tokens=9).create(hello)
    assert server.requests[-1]["max_completion_tokens"] == 9


async def test_a_calls_stop_sequence_is_left_out_where_it_is_refused(server, model, hello):
    refusal = Failure(400, "Unknown parameter: 'stop'.")
    server.refuse, server.script = lambda body: "stop" in body and refusal, ["Hi."]
    assert (await model.create(hello, extra_create_args={"stop": ["}}"]})).content == "Hi."


async def test_a_template_that_needs_strict_turns_gets_them(server, model):
    def refuse(body):
        roles = [message["role"] for message in body["messages"]]
        if "system" in roles:
            return Failure(400, "System role not supported")
        if ("user", "user") in pairwise(roles):
            return Failure(400, "Conversation roles must alternate")
        return None

    server.refuse, server.script = refuse, ["One.", "Two.", "Three."]
    agents = [AssistantAgent(name, model, system_message="Be brief.") for name in "abc"]
    await RoundRobinGroupChat(agents, max_turns=3).run(task="Count.")
    (sent,) = server.requests[-1]["messages"]
    assert sent["content"] == "Be brief.\nCount.\na said:\nOne.\nb said:\nTwo."


async def test_a_teammate_may_speak_after_a_tools_result(server, model, add):
    def refuse(body):
        wrong = ("tool", "user") in pairwise(message["role"] for message in body["messages"])
        return wrong and Failure(400, "Unexpected role 'user' after role 'tool'")

    server.refuse, server.script = refuse, [scripted_call("add", a=1), "Good.", "Thanks."]
    agents = [AssistantAgent("a", model, tools=[add]), AssistantAgent("b", model)]
    result = await RoundRobinGroupChat(agents, max_turns=3).run(task="Add.")
    assert result.messages[-1].content == "Thanks."
