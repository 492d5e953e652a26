"""For every kind of team: stopping, saving, forking and being interrupted change nothing."""

import asyncio
import json
from functools import partial
from itertools import count

import pytest

import magnb
from magnb import CancellationToken, ModelError, load_run
from tests.support.casts import TEAMS, DiceModel, transcript

TURNS = 6

pytestmark = [pytest.mark.parametrize("build", TEAMS), pytest.mark.parametrize("seed", [2, 4])]


def team_of(build, seed, turns):
    return build(magnb, partial(DiceModel, seed=seed), max_turns=turns)


def conversation(result):
    """All that was said, but for the closing words that Magentic-One adds at a limit."""
    closing = [e.message for e in result.own(magnb.events.Said) if e.role == "answer"]
    return transcript(message for message in result.messages if message not in closing)


async def test_stopping_at_any_turn_and_going_on_from_json_equals_never_stopping(build, seed):
    whole = await team_of(build, seed, TURNS).run(task="Begin.")
    for k in range(1, TURNS):
        first = team_of(build, seed, k)
        before = await first.run(task="Begin.")
        second = team_of(build, seed, TURNS - k)
        await second.load_state(json.loads(json.dumps(await first.save_state())))
        after = await second.run()
        assert conversation(before) + conversation(after) == conversation(whole), k


async def test_a_fork_from_any_turn_of_a_run_file_says_the_rest(build, seed, tmp_path):
    team = team_of(build, seed, TURNS)
    whole = await team.run(task="Begin.")
    state = await team.save_state()
    whole.save(tmp_path / "run.json")
    loaded = load_run(tmp_path / "run.json")
    for k in range(TURNS):
        rest = await loaded.fork(k, team=team).run()
        assert rest.turns == TURNS - k
        assert transcript(rest.messages) == transcript(whole.messages)[-len(rest.messages) :]
    assert await team.save_state() == state


@pytest.mark.parametrize("mishap", ["error", "token", "task"])
async def test_a_mishap_at_any_model_call_resumes_to_the_same_transcript(build, seed, mishap):
    whole = await team_of(build, seed, 3).run(task="Begin.")
    for victim in range(len(whole.usage.calls) - (build.__name__ == "magentic_one")):
        calls, token = count(), CancellationToken()

        async def before_call(calls=calls, token=token, victim=victim):
            if next(calls) == victim:
                if mishap == "error":
                    raise ModelError("down")
                token.cancel() if mishap == "token" else running.cancel()  # noqa: B023
                await asyncio.Event().wait()

        team = build(magnb, partial(DiceModel, seed=seed, before_call=before_call), max_turns=3)
        running = asyncio.create_task(team.run(task="Begin.", cancellation_token=token))
        with pytest.raises(ModelError if mishap == "error" else asyncio.CancelledError):
            await running
        assert team.last_result.outcome == ("error" if mishap == "error" else "cancelled")
        heir = team_of(build, seed, 3)
        await heir.load_state(json.loads(json.dumps(await team.save_state())))
        rest = await heir.run()
        both = transcript([*team.last_result.messages, *rest.messages])
        assert rest.outcome == "unfinished"
        if "Cancelled" in str(both):  # A teammate was inside a tool, and its model now knows.
            continue
        # Members who speak at once may be reported in another order across the break.
        same = sorted if build.__name__ == "graph" else list
        assert same(both) == same(transcript(whole.messages)), victim


async def test_a_cancel_inside_any_tool_leaves_a_team_that_resumes(build, seed):
    for victim in count():
        calls, token = count(), CancellationToken()

        async def add(a: int, b: int, calls: object = calls, stop: object = (token, victim)) -> int:
            if next(calls) == stop[1]:
                stop[0].cancel()
                await asyncio.Event().wait()
            return a + b

        tool = magnb.FunctionTool(partial(add, calls=calls, stop=(token, victim)))
        team = build(magnb, partial(DiceModel, seed=seed), tool, max_turns=TURNS)
        try:
            await team.run(task="Begin.", cancellation_token=token)
        except asyncio.CancelledError:
            cut_short = team.last_result
        else:
            break
        rest = await team.run()
        assert rest.outcome == "unfinished"
        assert cut_short.turns + rest.turns >= TURNS
        for call in rest.usage.calls:
            request = rest.request(call)
            asked = [c.id for m in request if isinstance(m.content, list) for c in calls_in(m)]
            answered = [r.call_id for m in request if "Result" in m.type for r in m.content]
            assert asked == answered
    assert victim > 0


def calls_in(message):
    return message.content if message.type == "AssistantMessage" else []
