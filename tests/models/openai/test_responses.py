"""Replies and requests here are checked against the SDK's own types."""

import json

import PIL.Image
import pytest
from openai.types.responses import ResponseOutputItem, ResponseUsage
from openai.types.responses.response_create_params import ResponseCreateParamsBase
from pydantic import BaseModel, TypeAdapter

from magnb import AssistantAgent, Image, ModelError, RequestUsage, UserMessage
from tests.support.provider import Body, Events

REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Hm."}],
    "encrypted_content": "SEALED",
}
CALL = {
    "type": "function_call",
    "id": "fc_1",
    "call_id": "c",
    "name": "add",
    "arguments": '{"a":1}',
}
USAGE = {"input_tokens": 10, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 8}}


def text(words):
    content = [{"type": "output_text", "text": words, "annotations": []}]
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def response(*output, **fields):
    TypeAdapter(list[ResponseOutputItem]).validate_python(output)
    assert USAGE.keys() <= ResponseUsage.model_fields.keys()
    return {"status": "completed", "error": None, "output": list(output), "usage": USAGE, **fields}


@pytest.fixture
def model(connect):
    return connect(api="responses")


async def test_the_request_is_stateless_and_uses_this_protocols_names(server, connect):
    class Answer(BaseModel):
        seen: str

    server.script = [Body(response(text('{"seen": "a dot"}')))]
    model = connect(api="responses", max_tokens=99, reasoning_effort="low", verbosity="low")
    picture = Image(PIL.Image.new("RGB", (1, 1)))
    reply = await model.create(
        [UserMessage(content=["Look.", picture], source="user")], json_output=Answer
    )
    (sent,) = server.requests
    assert server.paths == ["/v1/responses"]
    assert sent.keys() <= ResponseCreateParamsBase.__annotations__.keys()
    assert (sent["store"], sent["max_output_tokens"], sent["reasoning"]) == (
        False,
        99,
        {"effort": "low"},
    )
    assert (sent["text"]["verbosity"], sent["text"]["format"]["name"]) == ("low", "Answer")
    assert sent["input"][0]["content"][1]["image_url"] == picture.data_uri
    assert (reply.usage, reply.cached_tokens) == (RequestUsage(10, 5), 8)


@pytest.mark.parametrize("sealed", ["SEALED", None])
async def test_reasoning_goes_back_with_its_call_if_it_can(server, model, add, sealed):
    reasoning = REASONING | {"encrypted_content": sealed}
    server.script = [Body(response(reasoning, CALL)), Body(response(text("It is 2.")))]
    agent = AssistantAgent("a", model, tools=[add], reflect_on_tool_use=True)
    result = await agent.run(task="Add.")
    sent = server.requests[1]
    bare_call = {name: value for name, value in CALL.items() if name != "id"}
    assert sent["input"][2:-1] == ([REASONING, CALL] if sealed else [bare_call])
    assert sent["input"][-1] == {"type": "function_call_output", "call_id": "c", "output": "2"}
    assert (sent["tool_choice"], sent["tools"][0]["strict"]) == ("none", False)
    assert (result.messages[1].content, result.messages[-1].content) == ("Hm.", "It is 2.")


async def test_reasoning_is_dropped_if_the_reply_was_edited_or_goes_elsewhere(
    server, connect, model, hello
):
    server.script = [Body(response(REASONING, text("Hi."))), Body(response(text("Ok."))), "Ok."]
    said = (await model.create(hello)).to_message("me")
    await model.create([*hello, said.replace(content="Edited."), *hello])
    await connect().create([*hello, said, *hello])
    assert server.requests[1]["input"][1] == {"role": "assistant", "content": "Edited."}
    assert "SEALED" not in json.dumps(server.requests)


async def test_a_stream_gives_text_and_then_the_whole_reply(server, model, hello):
    deltas = [{"type": "response.output_text.delta", "delta": word} for word in ("Hi", ".")]
    end = {"type": "response.completed", "response": response(text("Hi."))}
    server.script = [Events([*deltas, end], done=False)]
    *pieces, reply = [item async for item in model.create_stream(hello)]
    assert (pieces, reply.content) == (["Hi", "."], "Hi.")
    assert "stream_options" not in server.requests[0]


CUT = response(text("Hi"), status="incomplete", incomplete_details={"reason": "max_output_tokens"})


@pytest.mark.parametrize(
    ("event", "problem"),
    [
        ({"type": "response.output_text.delta", "delta": "Hi"}, "broke off"),
        ({"type": "response.incomplete", "response": CUT}, "cut off"),
        ({"type": "response.failed", "response": {"error": {"message": "It fell."}}}, "It fell."),
        ({"type": "error", "code": "server_error", "message": "It fell."}, "It fell."),
    ],
)
async def test_a_response_that_does_not_complete_is_an_error(server, model, event, problem):
    server.script = [Events([event])]
    with pytest.raises(ModelError, match=problem):
        await AssistantAgent("a", model, model_client_stream=True).run(task="Hello.")
