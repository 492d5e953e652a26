import asyncio

import pytest

from magnb import DiGraphBuilder, GraphFlow, TextMentionTermination, scripted_call
from tests.support.casts import says, sent


def flow(members, edges, **options):
    builder = DiGraphBuilder()
    for member in members:
        builder.add_node(member)
    for edge in edges:
        builder.add_edge(*edge)
    return GraphFlow(builder.get_participants(), builder.build(), **options)


async def test_branches_run_at_once_and_are_reported_in_the_graphs_order():
    second_is_done = asyncio.Event()

    async def slow() -> str:
        await second_is_done.wait()
        return "slow"

    async def quick() -> str:
        second_is_done.set()
        return "quick"

    first = says("first", scripted_call("slow"), tools=[slow])
    second = says("second", scripted_call("quick"), tools=[quick])
    join = says("join", "both")
    team = flow([first, second, join], [("first", "join"), ("second", "join")])
    result = await asyncio.wait_for(team.run(task="Go"), 10)
    assert [m.source for m in result.messages] == ["user", *["first"] * 3, *["second"] * 3, "join"]
    assert sent(join)[1:] == ["Go", "slow", "quick"]
    assert (result.turns, result.outcome) == (2, "complete")


async def test_a_condition_sees_every_branch():
    members = [says("a", "STOP"), says("b", "fine"), says("c", "never")]
    stop = TextMentionTermination("STOP")
    team = flow(members, [("a", "c"), ("b", "c")], termination_condition=stop)
    assert (await team.run(task="Go")).speakers == ["a", "b"]


async def test_a_node_that_needs_any_edge_runs_after_the_one_branch_taken():
    builder = DiGraphBuilder()
    for name in "abc":
        builder.add_node(says(name, "left"))
    builder.add_node(says("end", "done"), activation="any")
    builder.add_conditional_edges("a", {"left": "b", "right": "c"})
    builder.add_edge("b", "end").add_edge("c", "end")
    result = await GraphFlow(builder.get_participants(), builder.build()).run(task="Go")
    assert result.speakers == ["a", "b", "end"]


@pytest.mark.parametrize(
    ("edges", "complaint"),
    [
        ([("a", "b"), ("b", "c"), ("c", "b")], "no condition on which to leave"),
        ([("a", "b", "x"), ("b", "c"), ("c", "a")], "no start node"),
        ([("a", "d")], "Unknown node 'd'"),
        ([("a", "c", None, None, "any"), ("b", "c")], "mix 'all' with 'any'"),
    ],
)
def test_a_graph_that_cannot_run_is_refused(edges, complaint):
    with pytest.raises(ValueError, match=complaint):
        flow([says(name) for name in "abc"], edges)
