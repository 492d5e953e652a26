import asyncio
import json
from pathlib import Path
from uuid import uuid4

import pytest

import magnb
from magnb import (
    AssistantAgent,
    ChatCompletionClient,
    CreateResult,
    FunctionCall,
    MagenticOneGroupChat,
    NotRecordedError,
    RecordedModel,
    RecordingModel,
    ReplayChatCompletionClient,
    RoundRobinGroupChat,
    SelectorGroupChat,
    UserMessage,
    scripted_ledger,
)
from magnb.models.recording import clients

FIXTURE = Path(__file__).parents[1] / "fixtures" / "recording-v1.json"


class Dice(ChatCompletionClient):
    """A live model that never says the same thing twice, and invents ids for its calls."""

    def __init__(self, name="dice", **info):
        super().__init__(name, info)
        self.calls = 0

    async def complete(self, request, on_text):
        self.calls += 1
        await asyncio.sleep(0)
        if request.tools and request.messages[-1].type == "UserMessage":
            return CreateResult(content=[FunctionCall(uuid4().hex, '{"a": 21}', "double")])
        return CreateResult(content=f"I rolled {uuid4().hex}")


class Absent(ChatCompletionClient):
    async def complete(self, request, on_text):
        raise AssertionError("A replay called the model.")


def double(a: int) -> int:
    """Double a number."""
    return 2 * a


def crew(model):
    worker = AssistantAgent("worker", model, tools=[double], reflect_on_tool_use=True)
    return RoundRobinGroupChat([worker, AssistantAgent("critic", model)], max_turns=4)


def said(result):
    return [m.to_text() for m in result.messages if isinstance(m, magnb.BaseChatMessage)]


async def ask(model, text, **arguments):
    return (await model.create([UserMessage(content=text, source="user")], **arguments)).content


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tape.json"


async def test_a_replay_repeats_the_run_whatever_the_ids_of_its_tool_calls(path):
    live = await crew(RecordingModel(Dice(), path)).run(task="Go.")
    replayed = await crew(RecordedModel(path)).run(task="Go.")
    assert said(replayed) == said(live)
    assert {(c.model, c.origin) for c in live.usage.calls} == {("dice", "live")}
    assert {(c.model, c.origin) for c in replayed.usage.calls} == {("dice", "recorded")}


async def test_the_blocks_cover_a_team_that_was_built_outside_them(path):
    team, other = crew(Dice()), crew(Absent())
    with magnb.recording(path):
        live = await team.run(task="Go.")
    with magnb.replaying(path):
        replayed = await other.run(task="Go.")
    assert said(replayed) == said(live)
    assert len(replayed.usage.calls) == len(live.usage.calls) == 6
    members = replayed.events[0].profile.members
    assert {(member.model, member.origin) for member in members} == {("dice", "recorded")}
    assert other.describe().members[0].origin == "live"


async def test_a_replay_makes_the_requests_of_the_recorded_model_and_not_of_the_local_one(path):
    def team(model):
        return MagenticOneGroupChat([AssistantAgent("worker", model)], model)

    script = ["facts", "plan", scripted_ledger(satisfied=True), "42"]
    with magnb.recording(path):
        await team(ReplayChatCompletionClient(script, {"structured_output": False})).run(task="Go.")
    with magnb.replaying(path):
        result = await team(Absent("small", {"guided_ledger": True})).run(task="Go.")
    assert result.answer == "42"


async def test_each_client_is_replayed_by_the_model_of_its_name(path):
    with magnb.recording(path):
        first, second = await ask(Dice("a"), "Hi"), await ask(Dice("b"), "Hi")
    with magnb.replaying(path):
        assert [await ask(Absent("b"), "Hi"), await ask(Absent("a"), "Hi")] == [second, first]
    assert await ask(RecordedModel(path, "b"), "Hi") == second
    with pytest.raises(ValueError, match="Unknown recorded model 'zzz'"):
        RecordedModel(path, "zzz")


async def test_runs_replay_in_any_order_any_number_of_times_and_at_once(path):
    recorder = RecordingModel(Dice(), path)
    live = await asyncio.gather(*(crew(recorder).run(task=task) for task in "abc"))
    expected = dict(zip("abc", map(said, live), strict=True))
    model = RecordedModel(path)
    replayed = await asyncio.gather(*(crew(model).run(task=task) for task in "cabbc"))
    assert list(map(said, replayed)) == [expected[task] for task in "cabbc"]


async def test_identical_requests_get_their_different_replies_in_turn(path):
    with magnb.recording(path):
        rolls = [await ask(Dice(), "Roll.") for _ in range(3)]
    assert len(set(rolls)) == 3
    model = RecordedModel(path)
    assert [await ask(model, "Roll.") for _ in range(6)] == rolls * 2


async def test_recording_again_keeps_all_that_was_recorded_and_pays_only_for_the_new(path):
    first = await crew(RecordingModel(Dice(), path)).run(task="a")
    before, dice = path.read_text(), Dice()
    with magnb.recording(path):
        again = await crew(dice).run(task="a")
        assert (said(again), dice.calls) == (said(first), 0)
        await crew(dice).run(task="b")
    assert {call.origin for call in again.usage.calls} == {"recorded"}
    assert "Delete it to start afresh" in again.own(magnb.events.Notice)[0].text
    assert dice.calls == 6
    assert path.read_text().startswith(before.removesuffix("\n]}\n"))


async def test_two_recorders_share_a_file(path):
    a, b = RecordingModel(Dice("a"), path), RecordingModel(Dice("b"), path)
    replies = [await ask(a, "1"), await ask(b, "2"), await ask(a, "3")]
    a, b = RecordedModel(path, "a"), RecordedModel(path, "b")
    assert [await ask(a, "1"), await ask(b, "2"), await ask(a, "3")] == replies


async def test_a_failed_call_is_not_recorded_and_earlier_ones_are_kept(path):
    model = RecordingModel(ReplayChatCompletionClient(["one", OSError("down"), "two"]), path)
    await ask(model, "1")
    with pytest.raises(OSError, match="down"):
        await ask(model, "2")
    assert await ask(RecordedModel(path), "1") == "one"
    await ask(model, "2")
    assert await ask(RecordedModel(path), "2") == "two"


async def test_a_client_that_has_only_autogens_create_is_recorded(path):
    class Ported(ChatCompletionClient):
        async def create(self, messages, **arguments):
            return CreateResult(content=uuid4().hex)

    with magnb.recording(path):
        live = await AssistantAgent("a", Ported()).run(task="Hi")
    with magnb.replaying(path):
        assert (await AssistantAgent("a", Ported()).run(task="Hi")).answer == live.answer


@pytest.mark.parametrize(
    ("change", "where", "recorded", "now"),
    [
        (
            {"task": "A poem about Rome."},
            "a message from user",
            "A poem about Oslo.",
            "A poem about Rome.",
        ),
        ({"system_message": "Be rude."}, "the system message", "Be brief.", "Be rude."),
        ({"tools": [double]}, "here", "# system", "Double a number."),
    ],
)
async def test_a_miss_shows_what_differs_and_how_to_go_live(path, change, where, recorded, now):
    async def run(model, task="A poem about Oslo.", system_message="Be brief.", tools=()):
        await AssistantAgent("poet", model, system_message=system_message, tools=tools).run(
            task=task
        )

    await run(RecordingModel(Dice(), path), task="Something else entirely")
    await run(RecordingModel(Dice(), path))
    with pytest.raises(NotRecordedError) as miss:
        await run(RecordedModel(path), **change)
    head, was, is_now, advice = str(miss.value).splitlines()
    assert "tape.json has no reply to this request from poet" in head
    assert head.endswith(f"{where}:")
    assert recorded in was
    assert now in is_now
    assert "LocalModel()" in advice


async def test_a_recording_holds_no_keys(path, monkeypatch):
    key = "sk-" + "x" * 30
    monkeypatch.setenv("SOME_API_KEY", key)
    reply = CreateResult(content=f"It is {key}", provider_data={"signature": "opaque"})
    model = RecordingModel(ReplayChatCompletionClient([reply]), path)
    headers = {"extra_headers": {"Authorization": "Bearer hush"}}
    await ask(model, f"My key is {key}", extra_create_args=headers)
    assert not any(secret in path.read_text() for secret in (key, "hush", "opaque"))
    assert await ask(RecordedModel(path), f"My key is {key}") == "It is [key]"


async def test_the_file_grows_in_step_with_the_conversation_even_in_a_selectors_prompt(tmp_path):
    async def size(turns):
        model = RecordingModel(Dice(), tmp_path / f"{turns}.json")
        members = [AssistantAgent(name, model) for name in "abc"]
        team = SelectorGroupChat(members, model, max_turns=turns, max_selector_attempts=1)
        await team.run(task="Talk.")
        return (tmp_path / f"{turns}.json").stat().st_size

    assert await size(60) < 11 * await size(6)


@pytest.mark.parametrize(("at_keyboard", "waits"), [(True, 3), (False, 0)])
async def test_a_replay_is_paced_only_for_somebody_watching(path, monkeypatch, at_keyboard, waits):
    await ask(RecordingModel(ReplayChatCompletionClient(["one two three"]), path), "Count.")
    pauses = []

    async def pause(seconds):
        pauses.append(seconds)

    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setattr(clients, "has_keyboard", lambda: at_keyboard)
    monkeypatch.setattr(asyncio, "sleep", pause)
    stream = RecordedModel(path).create_stream([UserMessage(content="Count.", source="user")])
    assert [piece async for piece in stream][:-1] == ["one ", "two ", "three"]
    assert len(pauses) == waits


async def test_a_version_1_recording_still_replays():
    agent = AssistantAgent(
        "worker",
        RecordedModel(FIXTURE),
        tools=[double],
        system_message="Use tools.",
        reflect_on_tool_use=True,
    )
    assert (await agent.run(task="Double 21.")).answer == "Twice 21 is 42 – voilà."


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "truncated"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade magnb"),
        (lambda text: text.replace("Double 21.", "Double 22."), "call 2: it follows on from"),
        (lambda text: text.replace('"model": 0', '"model": 7'), "no model number 7"),
        (lambda text: json.dumps({"cells": []}), "is not a recording"),
    ],
)
def test_a_file_that_is_no_sound_recording_is_refused_and_left_alone(path, spoil, message):
    path.write_text(text := spoil(FIXTURE.read_text("utf-8")), "utf-8")
    for use in (magnb.recording, magnb.replaying):
        with pytest.raises(ValueError, match=message):
            use(path)
    assert path.read_text("utf-8") == text


def test_replaying_a_missing_file_says_how_to_make_it(path):
    with pytest.raises(FileNotFoundError, match="--record"):
        magnb.replaying(path)
