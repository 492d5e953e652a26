import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from magnb import ModelError, RequestUsage
from magnb.models.openai.thinking import WithoutThinking, split_thinking
from tests.support.provider import Body, Events, delta


async def streamed(model, messages):
    *pieces, reply = [item async for item in model.create_stream(messages)]
    return pieces, reply


def piece(arguments=None, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def test_text_arrives_in_pieces_and_usage_in_a_chunk_without_choices(server, model, hello):
    usage = {"usage": {"prompt_tokens": 3, "completion_tokens": 2}}
    events = [{"choices": []}, delta(content="a\u2028"), delta("stop", content="é"), usage]
    server.script = [Events(events)]
    pieces, reply = await streamed(model, hello)
    assert (pieces, reply.content, reply.usage) == (
        ["a\u2028", "é"],
        "a\u2028é",
        RequestUsage(3, 2),
    )


A, B = '{"a": 1}', '{"b": 2}'
TWO_CALLS = {
    "interleaved": [
        piece("", "f", index=0, id="x"),
        piece("", "g", index=1, id="y"),
        *(piece(A[:3], index=0), piece(B, index=1), piece(A[3:], index=0)),
    ],
    "no index": [piece(A[:3], "f", id="x"), piece(A[3:]), piece(B, "g", id="y")],
    "always index 0": [piece(A, "f", index=0, id="x"), piece(B, "g", index=0, id="y")],
    "no id or index": [piece(A, "f"), piece(B, "g")],
    "empty ids": [piece(A, "f", index=0, id=""), piece(B, "g", index=0, id="")],
    "one id for both": [piece(A, "f", index=0, id="x"), piece(B, "g", index=1, id="x")],
    "from 1": [piece(A, "f", index=1, id="x"), piece(B, "g", index=5, id="y")],
    "all repeated": [
        *(piece(part, "f", index=0, id="x") for part in (A[:3], A[3:], "")),
        piece(B, "g", index=1, id="y"),
    ],
    "a new id on each piece": [
        *(piece(A[:3], "f", index=0, id="x"), piece(A[3:], index=0, id="z")),
        piece(B, "g", index=1, id="y"),
    ],
    "objects": [piece({"a": 1}, "f", index=0), piece({"b": 2}, "g", index=1)],
}


@pytest.mark.parametrize("style", TWO_CALLS)
async def test_tool_calls_are_assembled_however_they_are_numbered(server, model, hello, style):
    server.script = [Events([*TWO_CALLS[style], delta("stop")])]
    _, reply = await streamed(model, hello)
    assert [(call.name, call.arguments) for call in reply.content] == [("f", A), ("g", B)]
    assert len({call.id for call in reply.content} - {""}) == 2


async def test_two_unnumbered_calls_to_one_tool_stay_two(server, model, hello):
    server.script = [Events([piece(A, "f"), piece(A, "f"), delta("tool_calls")])]
    _, reply = await streamed(model, hello)
    assert [call.arguments for call in reply.content] == [A, A]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (Events([delta(content="Half a")], done=False), "broke off"),
        (Events([], done=True), "broke off"),
        (Events([delta(content="Half a"), delta("error")]), "broke off"),
        (Events([delta(content="Half a"), {"error": {"message": "overloaded"}}]), "overloaded"),
        (Events([{"choices": "many"}]), "did not answer as a model server"),
    ],
)
async def test_a_stream_that_goes_wrong_is_an_error(server, model, hello, line, problem):
    server.script = [line]
    with pytest.raises(ModelError, match=problem):
        await streamed(model, hello)


@pytest.mark.parametrize(
    "line", [Events([delta("stop", content="Hi.")], done=False), Events([delta(content="Hi.")])]
)
async def test_either_sign_of_the_end_is_enough(server, model, hello, line):
    server.script = [line]
    assert (await streamed(model, hello))[1].content == "Hi."


async def test_a_server_may_answer_in_the_other_mode(server, model, hello):
    plain = Body({"choices": [{"message": {"content": "Whole."}}]})
    server.script = [plain, Events([delta("stop", content="Streamed.")])]
    assert (await streamed(model, hello))[0] == ["Whole."]
    assert (await model.create(hello)).content == "Streamed."


async def test_reasoning_is_not_streamed_as_text(server, model, hello):
    server.script = [
        Events([delta(content=text) for text in ["<th", "ink>Hm.</", "think>", "Yes"]])
    ]
    pieces, reply = await streamed(model, hello)
    assert (pieces, reply.content, reply.thought) == (["Yes"], "Yes", "Hm.")


async def test_streamed_reasoning_details_go_back_whole(server, model, hello):
    block = {"type": "reasoning.text", "index": 0}
    parts = [{"text": "H"}, {"text": "m."}, {"signature": "S"}]
    events = [delta(reasoning_details=[block | part]) for part in parts]
    server.script = [Events([*events, delta("stop", content="Yes.")]), "Fine."]
    _, reply = await streamed(model, hello)
    await model.create([*hello, reply.to_message("me"), *hello])
    sent = server.requests[1]["messages"][1]
    assert sent["reasoning_details"] == [block | {"text": "Hm.", "signature": "S"}]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["<", "think", ">", "<think>", "</think>", "</", " ", "\n", "a"])))
def test_what_is_streamed_is_what_is_kept_wherever_the_pieces_break(pieces):
    shown = []
    stream = WithoutThinking(shown.append)
    for text in pieces:
        stream(text)
    stream.flush()
    assert "".join(shown) == split_thinking("".join(pieces))[1]
