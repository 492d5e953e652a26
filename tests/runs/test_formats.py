"""Files of every released version must open whole. Never rewrite a fixture: add a new one."""

import json
from pathlib import Path

import magnb
from magnb import (
    MagenticOneGroupChat,
    MaxMessageTermination,
    ReplayChatCompletionClient,
    RoundRobinGroupChat,
    scripted_ledger,
)
from tests.support.casts import add, says, sent

FIXTURES = Path(__file__).parents[1] / "fixtures"


def crew(orchestrator=(), adder=(), poet=(), critic=()):
    """The team of the fixtures. It replanned, and then its critic's model failed mid-turn."""
    pair = RoundRobinGroupChat(
        [says("poet", *poet), says("critic", *critic)], name="pair", max_turns=2
    )
    return MagenticOneGroupChat(
        [says("adder", *adder, tools=[add]), pair],
        ReplayChatCompletionClient(orchestrator),
        max_stalls=1,
        review_plan=True,
        termination_condition=MaxMessageTermination(9),
    )


async def test_team_state_of_version_1_loads_whole_and_goes_on():
    team = crew([scripted_ledger(satisfied=True), "It is 3."], critic=["Fine."])
    team.load(FIXTURES / "team-state-v1.json")
    assert await team.save_state() == json.loads((FIXTURES / "team-state-v1.json").read_bytes())
    result = await team.run()
    assert [message.content for message in result.messages] == ["Fine.", "It is 3."]
    assert sent(team.participants[1].participants[1])[-1] == "Three it is."


async def test_a_run_file_of_version_1_opens_whole_and_forks():
    result = magnb.load_run(FIXTURES / "run-v1.json")
    assert (result.outcome, result.speakers) == ("error", ["adder"])
    assert [ledger.plan for ledger in result.task_ledgers] == [
        "1. adder adds.",
        "1. pair words it.",
    ]
    assert "Three it is." in result._repr_html_()
    assert len(result.events) == 48
    assert result.request(result.usage.calls[0])[0].content[1].data_uri.startswith("data:image/png")
    fork = result.fork(1, team=crew([scripted_ledger(satisfied=True), "It is 3."]))
    assert (await fork.run()).answer == "It is 3."
