import pytest

import magnb
from magnb.display.fragments import changes, everything, run_html
from magnb.display.view import RunView
from tests.display import runs


def arrows(result):
    steps = [step for column in RunView.of(result).flow.columns for step in column]
    return [f"{cause.lane.name}>{step.lane.name}" for step in steps for cause in step.after]


async def test_a_graphs_arrows_follow_its_edges_and_concurrent_turns_share_a_column():
    result = await runs.graph().run(task="Go.")
    assert " ".join(arrows(result)) == (
        "user>writer writer>style writer>facts style>editor facts>editor editor>printer"
    )
    assert [len(column) for column in RunView.of(result).flow.columns] == [1, 1, 2, 1, 1]


async def test_a_join_has_an_arrow_from_a_branch_that_finished_early():
    a, b, c = members = [runs.agent(name, "Done.") for name in "abc"]
    builder = magnb.DiGraphBuilder().add_node(a).add_node(b).add_node(c)
    graph = builder.add_edge(a, b).add_edge(b, c).add_edge(a, c).build()
    result = await magnb.GraphFlow(members, graph).run(task="Go.")
    assert arrows(result) == ["user>a", "a>b", "a>c", "b>c"]


async def test_nested_runs_are_groups_that_the_flow_enters_and_leaves():
    result = await runs.nested().run(task="Go.")
    assert " ".join(arrows(result)) == (
        "user>desk desk>ann ann>bob bob>mind mind>pro pro>con con>mind mind>boss "
        "boss>expert expert>boss"
    )
    groups = RunView.of(result).flow.strip(0).groups()
    assert [[lane.name for lane in group] for group in groups] == [
        ["desk", "ann", "bob"],
        ["mind", "pro", "con"],
        ["boss", "expert"],
    ]


async def test_an_inner_teams_own_result_is_shown_as_a_whole_run():
    team = runs.nested()
    await team.run(task="Go.")
    view = RunView.of(team.participants[0].last_result)
    assert [(entry.lane.name, entry.label) for entry in view.entries] == [
        ("ann", "turn 1"),
        ("bob", "turn 2"),
    ]


@pytest.mark.parametrize("team", runs.TEAMS)
async def test_applying_the_changes_event_by_event_gives_the_same_view_as_drawing_it_afresh(team):
    events = []
    with magnb.watching(events.append, deltas=True):
        await team().run(task="Go.")
    view, screen = RunView(), {}
    for event in events:
        view.add(event)
        screen |= {(slot, key): html for slot, key, html in changes(view)}
        afresh = {(slot, key): html for slot, key, html in everything(view) if html}
        assert {place: html for place, html in screen.items() if html} == afresh, event


async def test_a_delta_changes_one_small_fragment_however_long_the_run():
    events = []
    with magnb.watching(events.append, deltas=True):
        await runs.long_talk(40, length=3000).run(task="Go.")
    last = max(index for index, event in enumerate(events) if event.type == "Delta")
    view = RunView(events[:last])
    changes(view)
    view.add(events[last])
    [fragment] = changes(view)
    assert fragment.slot == "now" and len(fragment.html) < 2000
    assert "agent_3</b> is writing" in fragment.html


async def test_a_prefix_of_the_log_shows_the_run_as_it_stood():
    events = (await runs.magentic_one().run(task="Go.")).events
    replan = next(index for index, event in enumerate(events) if event.type == "ReplanStarted")
    html = run_html(RunView(events[:replan]))
    assert "In progress" in html and "Version 1" in html and "Version 2" not in html
