import pytest

import magnb
from tests.display import runs
from tests.display.runs import agent, page, words


def talk(*replies):
    return magnb.RoundRobinGroupChat([agent("a", *replies)], max_turns=3)


async def test_runs_part_at_the_first_turn_that_differs():
    a = await runs.round_robin().run(task="A poem.")
    b = await runs.round_robin("APPROVE").run(task="A poem.")
    comparison = magnb.compare(a, b, names=("strict", "kind"))
    assert comparison.parts_at == 2
    text = words(page(comparison))
    assert "= the same The runs part here 2 critic Line two limps. critic APPROVE" in text
    assert f"4 turns · 4 model calls · {a.usage.total_tokens} tokens" in text
    assert f"2 turns · 2 model calls · {b.usage.total_tokens} tokens" in text


@pytest.mark.parametrize("team", runs.TEAMS)
async def test_equal_runs_do_not_part(team):
    comparison = magnb.compare(await team().run(task="Go."), await team().run(task="Go."))
    assert repr(comparison) == "<Comparison: the runs take the same turns>"


@pytest.mark.parametrize(("edit", "parts_at"), [(None, 3), ("Deux.", 2)])
async def test_a_fork_is_lined_up_with_its_original_in_either_order(edit, parts_at):
    original = await talk("One.", "Two.", "Three.", "Trois.").run(task="Count.")
    fork = await original.fork(2, message=edit).run()
    assert magnb.compare(original, fork).parts_at == parts_at
    assert magnb.compare(fork, original).parts_at == parts_at


def test_only_results_can_be_compared():
    with pytest.raises(TypeError, match="results of two runs, not <RoundRobinGroupChat"):
        magnb.compare(talk(), talk())
