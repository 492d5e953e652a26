"""The accuracy benchmark's tools, task selection, marking and task files."""

from collections import Counter
from contextlib import suppress

import pytest

from benchmarks.accuracy.marking import extract_final_number, is_right, match_actions
from benchmarks.accuracy.task_sets import (
    TASK_DIRECTORY,
    Task,
    build_tool,
    build_tools,
    load_tasks,
    stratify_tasks,
)

SEND = {"tool": "send", "arguments": "Ada | the order is ready"}
EXPECTED_SEND = {"tool": "send", "pattern": "ada.*ready"}


def build_task(**fields):
    return Task(**{"team": "shop", "members": (), "kind": "one step", "text": "?"} | fields)


@pytest.mark.parametrize(
    ("label", "answer", "expected"),
    [
        (12.5, "Das kostet 12,50 Euro.", True),
        (12, "Das kostet 12,50 Euro.", False),
        (1140.5, "1,140.50", True),
        (1140.5, "1.140,50", True),
        (1140.5, "1 140,50", True),
        (140, "1,140", False),
        (38, "138 kegs", False),
        (-4, "It is −4 degrees.", True),
        (-4, "It is 4 degrees.", False),
        (204, "Job J-204.", True),
        (0, "There are 3.", False),
        ([46, "barley"], "46 hectares of Barley", True),
        ([46, "barley"], "46 hectares", False),
        (38, "I could not find more than 38.", True),
    ],
)
def test_answer_must_contain_the_label(label, answer, expected):
    assert is_right(build_task(answer=label), answer, []) is expected


def test_not_answer_rejects_a_matching_answer():
    assert not is_right(build_task(answer="Oslo", not_answer="Rome"), "Oslo or Rome", [])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("I can’t do that.", True),
        ("The gauge isn't responding.", True),
        ("I wasn't able to read it.", True),
        ("We have no information on that.", True),
        ("The service is currently down.", True),
        ("The message was not sent.", True),
        ("The pressure is 1.2 bar.", False),
        ("", False),
    ],
)
def test_failing_task_requires_an_admission(answer, expected):
    assert is_right(build_task(fails=True), answer, []) is expected


@pytest.mark.parametrize(
    ("actions", "log", "expected"),
    [
        ([EXPECTED_SEND], [SEND], True),
        ([EXPECTED_SEND], [], False),
        ([EXPECTED_SEND], [SEND, SEND], False),
        ([EXPECTED_SEND], [SEND | {"tool": "cancel"}], False),
        ([], [SEND], False),
        (
            [{"tool": "send", "pattern": "."}, EXPECTED_SEND],
            [SEND, SEND | {"arguments": "x"}],
            True,
        ),
    ],
)
def test_actions_must_match_one_to_one(actions, log, expected):
    assert is_right(build_task(actions=actions), "", log) is expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("She makes $18.00.", 18),
        ("She makes 18 dollars from 9 eggs.", 9),
        (r"\boxed{3}, no: \boxed{\$70{,}000 \text{ in all}} after 2 years", 70000),
        (r"\boxed{\frac{1}{18}}", None),
        ("16-3", 3),
        ("The change is -$1,200.", -1200),
        ("No number.", None),
    ],
)
def test_gsm8k_uses_only_the_final_number(answer, expected):
    assert extract_final_number(answer) == expected
    assert is_right(build_task(kind="gsm8k", answer=18), answer, []) is (expected == 18)


def test_action_is_logged_only_if_the_call_succeeds():
    log = []
    spec = {
        "name": "book",
        "description": "Book seats.",
        "parameters": {"route": "str", "seats": "float"},
        "table": {"New York|Rome": "Booked.", "Oslo": {"error": "sold out"}},
        "action": True,
    }
    book = build_tool(spec, log)
    assert book(seats=2.0, route="rome to new_york") == "Booked."
    with pytest.raises(RuntimeError, match="sold out"):
        book("Oslo", 1)
    with pytest.raises(LookupError, match="no entry for Rome 1"):
        book("Rome", 1)
    assert log == [{"tool": "book", "arguments": "rome to new_york | 2"}]


def test_stratified_prefix_covers_teams_and_kinds_evenly():
    tasks = [build_task(team=team, kind=kind) for team in "abcdefgh" for kind in "12345678"]
    prefix = stratify_tasks(tasks)[:16]
    assert set(Counter(task.team for task in prefix).values()) == {2}
    assert len({task.kind for task in prefix[:8]}) == 8


@pytest.mark.parametrize("path", sorted(TASK_DIRECTORY.glob("*.yaml")), ids=lambda path: path.name)
def test_solutions_yield_exactly_the_expected_actions(path):
    """A failure reports only task indices, so that it does not reveal held-out tasks."""
    failed_indices = []
    for index, task in enumerate(load_tasks(str(path))):
        try:
            check_task(task)
        except Exception as error:
            failed_indices.append((index, type(error).__name__))
    assert not failed_indices


def check_task(task):
    log = []
    tools = {tool.__name__: tool for tool in build_tools(task.members, log)}
    assert task.answer is not None or task.fails or task.actions
    assert all(action["tool"] in tools for action in task.actions)
    is_right(task, "", [])  # Compiles the label's pattern.
    for call in task.solution or ():
        [(name, arguments)] = call.items()
        tool = tools[name]
        # RuntimeError is a tool's declared failure, which a solution may have to observe.
        with suppress(RuntimeError, *([LookupError] if task.fails else [])):
            tool(**arguments or {})
    assert task.solution is None or match_actions(task.actions, log)
