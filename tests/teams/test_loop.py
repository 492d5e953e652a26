import asyncio
import json

import pytest

import magnb
from magnb import (
    AssistantAgent,
    BaseChatAgent,
    BaseGroupChat,
    BaseGroupChatManagerState,
    BaseState,
    CancellationToken,
    Finish,
    FunctionalTermination,
    MaxMessageTermination,
    Response,
    RoundRobinGroupChat,
    Speak,
    TextMentionTermination,
    TextMessage,
    events,
)
from tests.support.casts import DiceModel, round_robin, says, sent


class CounterState(BaseState):
    type: str = "CounterState"
    count: int = 0


class Counter(BaseChatAgent):
    def __init__(self, name):
        super().__init__(name, "Counts.")
        self.count = 0
        self.paused = False

    async def on_messages(self, messages, cancellation_token):
        self.count += 1
        return Response(chat_message=TextMessage(source=self.name, content=str(self.count)))

    async def on_reset(self, cancellation_token):
        self.count = 0

    async def on_pause(self, cancellation_token):
        self.paused = True

    async def save_state(self):
        return CounterState(count=self.count).model_dump()

    async def load_state(self, state):
        self.count = CounterState.read(state).count


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.001)


async def test_a_run_stops_after_fifty_turns_and_names_the_option():
    result = await RoundRobinGroupChat([Counter("a")]).run(task="Go")
    assert (result.turns, result.outcome) == (50, "unfinished")
    assert "max_turns" in result.stop_reason


async def test_max_turns_none_lifts_the_limit():
    until_60 = TextMentionTermination("60")
    team = RoundRobinGroupChat([Counter("a")], max_turns=None, termination_condition=until_60)
    assert (await team.run(task="Go")).turns == 60


async def test_a_stop_keeps_history_and_position_until_reset():
    team = RoundRobinGroupChat([Counter("a"), Counter("b")], max_turns=3)
    assert (await team.run(task="Go")).speakers == ["a", "b", "a"]
    assert (await team.run()).speakers == ["b", "a", "b"]
    await team.reset()
    again = await team.run(task="Go")
    assert [message.content for message in again.messages] == ["Go", "1", "1", "2"]


@pytest.mark.parametrize("hold_on", [False, True])
async def test_a_stream_left_with_break_stops_spending_and_the_next_run_works(hold_on):
    poet = says("poet", *"abcdefgh")
    team = RoundRobinGroupChat([poet], max_turns=4)
    streams = [team.run_stream(task="Go")]
    async for message in streams[0] if hold_on else streams.pop():
        if message.source == "poet":
            break
    await asyncio.sleep(0.02)
    assert len(poet.model_client.requests) == 1
    result = await asyncio.wait_for(team.run(), 10)
    assert [message.content for message in result.messages] == ["b", "c", "d"]


@pytest.mark.parametrize("reader_dawdles", [False, True])
async def test_a_truly_concurrent_run_is_refused_and_the_first_is_unharmed(reader_dawdles):
    team = round_robin(magnb, DiceModel, max_turns=3)

    async def read():
        async for item in team.run_stream(task="Go"):
            last = item
            if reader_dawdles:
                await asyncio.sleep(0.01)
        return last

    first = asyncio.create_task(read())
    await asyncio.sleep(0)
    with pytest.raises(RuntimeError, match="already running"):
        await team.run(task="Me too")
    assert (await first).turns == 3


async def test_an_exception_in_a_users_function_arrives_as_itself():
    def broken(messages):
        raise ZeroDivisionError("mine")

    team = RoundRobinGroupChat([Counter("a")], termination_condition=FunctionalTermination(broken))
    with pytest.raises(ZeroDivisionError, match="mine"):
        await team.run(task="Go")
    assert team.last_result.outcome == "error"


async def test_a_token_cancelled_beforehand_makes_no_call():
    token, poet = CancellationToken(), says("poet", "a")
    token.cancel()
    with pytest.raises(asyncio.CancelledError):
        await RoundRobinGroupChat([poet]).run(task="Go", cancellation_token=token)
    assert poet.model_client.requests == []


async def test_a_tool_that_swallows_the_cancel_still_leads_to_no_model_call():
    token = CancellationToken()

    async def stubborn() -> str:
        token.cancel()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            return "ignored"

    lines = [magnb.scripted_call("stubborn"), "more"]
    poet = says("poet", *lines, tools=[stubborn], reflect_on_tool_use=True)
    with pytest.raises(asyncio.CancelledError):
        await RoundRobinGroupChat([poet]).run(task="Go", cancellation_token=token)
    assert len(poet.model_client.requests) == 1


async def test_a_new_task_after_an_error_goes_to_the_interrupted_speaker():
    a, b = says("a", "one"), says("b", magnb.ModelError("down"), "two")
    team = RoundRobinGroupChat([a, b], termination_condition=MaxMessageTermination(3))
    with pytest.raises(magnb.ModelError):
        await team.run(task="First")
    team.max_turns = 1
    assert (await team.run(task="Second")).speakers == ["b"]
    assert sent(b)[1:] == ["First", "one", "Second"]


async def test_a_resumed_run_counts_on_from_where_it_was():
    def build(*lines):
        stop = MaxMessageTermination(4) | TextMentionTermination("never")
        return RoundRobinGroupChat([says("a", *lines)], termination_condition=stop)

    team = build("one", magnb.ModelError("down"))
    with pytest.raises(magnb.ModelError):
        await team.run(task="Go")
    heir = build("two", "three", "four")
    await heir.load_state(await team.save_state())
    assert [message.content for message in (await heir.run()).messages] == ["two", "three"]


async def test_state_saved_mid_turn_is_that_of_the_last_boundary():
    saved = []

    async def peek() -> str:
        saved.append(await team.save_state())
        return "seen"

    team = RoundRobinGroupChat(
        [Counter("a"), says("b", magnb.scripted_call("peek"), tools=[peek])], max_turns=2
    )
    result = await team.run(task="Go")
    assert json.loads(json.dumps(saved)) == [result.state_at(1)]


async def test_a_users_own_kind_of_team_is_saved_and_forked_for_free():
    class Tally(BaseGroupChatManagerState):
        type: str = "Tally"
        turns: dict[str, int] = {}  # noqa: RUF012

    class Quietest(BaseGroupChat):
        state_type = Tally

        async def select_speaker(self, thread):
            if sum(self.state.turns.values()) == 4:
                return Finish("All have spoken twice.")
            name = min(self.names, key=lambda name: self.state.turns.get(name, 0))
            self.state.turns[name] = self.state.turns.get(name, 0) + 1
            return Speak(name, reason="Has spoken least.")

    result = await Quietest([Counter("a"), Counter("b")]).run(task="Go")
    assert (result.stop_reason, result.speakers) == ("All have spoken twice.", list("abab"))
    rest = await result.fork(1).run()
    assert [(m.source, m.content) for m in rest.messages] == [("b", "1"), ("a", "2"), ("b", "2")]


async def test_choosing_a_stranger_names_the_nearest_member():
    class Careless(BaseGroupChat):
        async def select_speaker(self, thread):
            return "peot"

    with pytest.raises(ValueError, match="Did you mean 'poet'"):
        await Careless([Counter("poet")]).run(task="Go")


async def test_stepping_takes_one_turn_and_a_person_can_speak_and_choose():
    a, b, c = Counter("a"), Counter("b"), says("c", "heard")
    team, held = RoundRobinGroupChat([a, b, c], max_turns=3), []
    team.steering.pause()
    with magnb.watching(lambda e: isinstance(e, events.Held) and e.paused and held.append(e)):
        running = asyncio.create_task(team.run(task="Go"))
    await until(lambda: len(held) == 1)
    assert a.count == 0
    team.steering.step()
    await until(lambda: len(held) == 2)
    assert (a.count, b.count) == (1, 0)
    team.steering.send("Listen!")
    team.steering.choose("c")
    await team.resume()
    assert (await running).speakers == ["a", "c", "a"]
    assert sent(c)[-1] == "Listen!"


async def test_pause_tells_the_members_of_nested_teams():
    inner = Counter("a")
    await RoundRobinGroupChat([RoundRobinGroupChat([inner], name="inner")]).pause()
    assert inner.paused


def test_run_sync_works_with_no_loop():
    team = RoundRobinGroupChat([Counter("a")], max_turns=1)
    assert [team.run_sync(task="Go").answer, team.run_sync().answer] == ["1", "2"]


async def test_a_team_run_inside_a_tool_is_counted_but_not_heard():
    async def consult() -> str:
        return (await says("expert", "forty-two").run(task="Secret")).answer

    boss = says("boss", magnb.scripted_call("consult"), tools=[consult])
    result = await RoundRobinGroupChat([boss], max_turns=1).run(task="Go")
    assert list(result.usage.by_agent) == ["boss", "expert"]
    assert {message.source for message in result.messages} == {"user", "boss"}


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: RoundRobinGroupChat([]), "at least one"),
        (lambda: RoundRobinGroupChat([Counter("a"), Counter("a")]), "'a' is used twice"),
        (lambda: RoundRobinGroupChat(["a"]), "agents or teams"),
        (lambda: RoundRobinGroupChat([Counter("a")], max_turns=0), "max_turns"),
        (lambda: RoundRobinGroupChat([Counter("a")], termination_condition="x"), "a condition"),
        (lambda: Counter("two words"), "identifier"),
        (lambda: AssistantAgent("a", "gpt-4o"), "model clients"),
        (lambda: Counter("a").run_sync(task=3), "A task is"),
    ],
)
def test_mistakes_are_named(make, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        make()
