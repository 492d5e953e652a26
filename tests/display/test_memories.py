import json

import pytest
from IPython.lib.pretty import pretty

import magnb
from tests.display import runs
from tests.display.runs import page, words


async def state_after(team, turn):
    return await (await team().run(task="Go.")).fork(turn).save_state()


async def test_saved_state_shows_who_remembers_what_and_is_still_a_dict():
    state = await state_after(runs.round_robin, 1)
    assert json.loads(json.dumps(state)) == state
    assert pretty(state) == "<saved TeamState>"
    text = words(page(state))
    assert "poet AssistantAgentState Remembers 2 messages user Go. poet Rain on" in text
    assert "critic AssistantAgentState ▶ speaks next Remembers 0 messages Has yet to read 2" in text
    assert words(page(magnb.read_state(state))) == text


@pytest.mark.parametrize(
    ("team", "outlook"),
    [
        (runs.swarm, "Next: refunds."),
        (runs.graph, "Next: style and facts."),
        (runs.selector, "Next: the manager will choose."),
        (runs.magentic_one, "Next: the manager will choose."),
        (runs.nested, "Next: mind."),
    ],
)
async def test_saved_state_says_whose_turn_is_next_and_looks_the_same_every_time(team, outlook):
    first, second = await state_after(team, 1), await state_after(team, 1)
    assert words(page(first)).startswith(f"Saved state TeamState {outlook}")
    assert first._repr_html_() == second._repr_html_()


async def test_inner_teams_and_agents_that_are_tools_are_branches():
    text = words(page(await state_after(runs.nested, 3)))
    assert "its team TeamState Next: pro." in text
    assert "expert (a tool) AssistantAgentState Remembers 2 messages user How many?" in text


def test_a_users_own_state_shows_its_fields():
    class CounterState(magnb.BaseState):
        type: str = "CounterState"
        count: int = 0

    assert words(page(CounterState(count=7))) == "Saved state CounterState Keeps count count 7"
