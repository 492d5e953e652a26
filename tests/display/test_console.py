"""`Console` outside a notebook."""

import asyncio

import pytest

from magnb import (
    CancellationToken,
    Console,
    ModelError,
    Response,
    RoundRobinGroupChat,
    TextMessage,
    scripted_call,
)
from tests.display.runs import TEAMS, agent, magentic_one, multiply

HELLO = [TextMessage(source="user", content="Hello.")]


@pytest.mark.parametrize("make", TEAMS)
async def test_it_returns_the_result_and_prints_the_last_word(make, capsys):
    team = make()
    result = await Console(team.run_stream(task="The task."))
    assert result is team.last_result
    printed = capsys.readouterr().out
    assert printed.count("    The task.") == 1
    assert result.answer.splitlines()[-1] in printed


async def test_the_ledgers_are_printed_in_order(capsys):
    await Console(magentic_one().run_stream(task="What do they cost?"), output_stats=True)
    printed = capsys.readouterr().out
    expected = [
        "--- Task ledger: facts\n    - 347 students",
        "--- Task ledger: plan\n    1. shopper",
        "--- Progress ledger, round 1: stalls 0 of 2",
        'calls look_up({"item": "jotter"})',
        "Progress?   no  (No price yet.)",
        "--- Replan 1\n    The same search fails each time.",
        "--- Task ledger: plan (replan)",
        "Satisfied?  yes  (The total is known.)",
        "--- Answer\n    At $29 each",
        "--- Summary\n    15 model calls",
    ]
    places = [printed.index(text) for text in expected]
    assert places == sorted(places)


async def test_a_model_cannot_control_the_terminal_or_forge_a_heading(capsys):
    reply = "\x1b]52;c;eA==\x07a\rb\x08\x9b2J\u202e\ud83d\n--- Answer"
    for streams in (False, True):
        await Console(agent("a", reply, model_client_stream=streams).run_stream(task="Go."))
        printed = capsys.readouterr().out
        assert all(character.isprintable() or character == "\n" for character in printed)
        assert "\\x1b]52" in printed
        assert "\n--- Answer" not in printed


async def test_a_streamed_reply_is_printed_once(capsys):
    members = [agent(name, f"{name} has three words", model_client_stream=True) for name in "ab"]
    await Console(RoundRobinGroupChat(members, max_turns=2).run_stream(task="Go."))
    printed = capsys.readouterr().out
    assert "--- a\n    a has three words\n\n--- b\n    b has three words\n\n" in printed
    assert printed.count("three") == 2


async def test_on_messages_stream_gives_its_response(capsys):
    worker = agent("worker", scripted_call("multiply", a=6, b=7), tools=[multiply])
    stream = worker.on_messages_stream(HELLO, CancellationToken())
    response = await Console(stream, output_stats=True)
    assert isinstance(response, Response)
    assert response.chat_message.content == "42"
    printed = capsys.readouterr().out
    assert printed.count("multiply returned: 42") == 1
    assert "1 model calls" in printed


async def test_a_stream_of_ones_own_is_printed(capsys):
    async def own():
        yield HELLO[0]
        yield Response(chat_message=TextMessage(source="me", content="Bye."))

    assert (await Console(own())).chat_message.content == "Bye."
    assert capsys.readouterr().out == "--- user\n    Hello.\n\n--- me\n    Bye.\n\n"


async def test_a_stream_with_no_end_is_an_error():
    async def own():
        yield HELLO[0]

    with pytest.raises(ValueError, match="without a TaskResult"):
        await Console(own())


async def test_errors_and_cancellation_arrive_as_themselves():
    with pytest.raises(ModelError, match="run out"):
        await Console(agent("a").run_stream(task="Go."))
    token = CancellationToken()
    token.cancel()
    with pytest.raises(asyncio.CancelledError):
        await Console(agent("a").run_stream(task="Go.", cancellation_token=token))
