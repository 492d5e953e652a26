"""State saved by either library loads in the other, and goes on as it would have at home."""

import json

import pytest

import magnb
from magnb import scripted_ledger
from tests.autogen.conftest import heard, outline
from tests.support import casts


def lone_agent(lib, model, max_turns):
    return casts.agent(lib, model, "ann", tools=[casts.add])


def selector(lib, model, max_turns):
    return casts.selector(lib, model, max_turns=max_turns, max_selector_attempts=9)


def as_json(state):
    return json.loads(json.dumps(state, default=str))


@pytest.fixture(params=["from AutoGen", "to AutoGen"])
def libs(request, autogen):
    return (autogen, magnb) if request.param == "from AutoGen" else (magnb, autogen)


@pytest.mark.parametrize("turns", [1, 3])
@pytest.mark.parametrize(
    "build", [lone_agent, casts.round_robin, selector, casts.swarm, casts.nested, casts.society]
)
async def test_the_next_speaker_and_its_history_are_the_same(libs, stage, server, build, turns):
    home, away = libs
    saver = build(home, stage(home), max_turns=turns)
    await saver.run(task="Begin.")
    state = as_json(await saver.save_state())
    went_on = []
    for lib in (home, away):
        heir = build(lib, stage(lib), max_turns=1 if build is casts.society else 3)
        await heir.load_state(state)
        result = await heir.run(task="More." if build is lone_agent else None)
        members = [
            heard(body) for body in server.requests if body["model"] in ("ann", "bob", "cat")
        ]
        went_on.append((outline(result), members))
    assert went_on[0] == went_on[1]
    assert len(went_on[0][1][0]) > 2


async def test_magentic_one_keeps_its_ledgers_and_its_members_histories(libs, stage, server):
    home, away = libs
    server.script = ["FACTS", "PLAN", scripted_ledger("ann", "Add.", loop=True), "It is 3."]
    stop = home.MaxMessageTermination(1)
    saver = casts.magentic_one(home, stage(home), termination_condition=stop)
    await saver.run(task="TASK")
    state = as_json(await saver.save_state())
    heir = casts.magentic_one(away, stage(away))
    await heir.load_state(state)
    loaded = as_json(await heir.save_state())["agent_states"]
    own = loaded["MagenticOneOrchestrator"]
    assert [own[key] for key in ("task", "facts", "plan", "n_stalls")] == [
        "TASK",
        "FACTS",
        "PLAN",
        1,
    ]
    assert loaded["ann"]["agent_state"] == state["agent_states"]["ann"]["agent_state"]
    assert loaded["bob"]["message_buffer"][-1]["content"] == "It is 3."
    done = scripted_ledger("bob", satisfied=True, why="Checked.")
    server.script = [scripted_ledger("bob", "Check."), "Yes.", done, "Three."]
    if away is magnb:
        assert (await heir.run()).speakers == ["bob"]
        assert "It is 3." in str(server.requests[1])
    else:  # AutoGen cannot go on from ledgers, even its own: it needs a task, and plans afresh.
        server.script[:0] = ["FACTS", "PLAN"]
        assert (await heir.run(task="TASK")).stop_reason == "Checked."


async def test_a_graph_saved_by_autogen_goes_on_at_its_join(autogen, stage):
    saver = casts.graph(autogen, stage(autogen), max_turns=2)
    await saver.run(task="Begin.")
    heir = casts.graph(magnb, stage(magnb), max_turns=4)
    await heir.load_state(as_json(await saver.save_state()))
    assert (await heir.run()).speakers == ["dan", "ann", "bob", "cat", "dan"]
