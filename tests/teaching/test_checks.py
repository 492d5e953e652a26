import re

import pytest

import magnb
from magnb import (
    AssistantAgent,
    CheckFailed,
    CreateResult,
    MagenticOneGroupChat,
    RoundRobinGroupChat,
    expect,
    scripted_call,
    scripted_ledger,
)
from magnb import ReplayChatCompletionClient as Script


def multiply(a: int, b: int) -> int:
    return a * b


def answered(text):
    return AssistantAgent("solver", Script([text])).run_sync("Go.")


@pytest.fixture(scope="module")
def result():
    calls = [scripted_call("multiply", a=347, b=29), scripted_call("multiply", a="x", b=1)]
    solver = AssistantAgent("solver", Script(calls), tools=[multiply])
    inner = RoundRobinGroupChat([AssistantAgent("poet", Script(["Ode"]))], name="arts", max_turns=1)
    idle = AssistantAgent("idle", Script([]))
    lines = ["facts", "plan", scripted_ledger("solver", "Go"), scripted_ledger("solver", "Again")]
    lines += [scripted_ledger("solver", "Hm", loop=True), "facts", "plan"]
    lines += [scripted_ledger("arts", "Write"), scripted_ledger(satisfied=True), "It is 10,063."]
    team = MagenticOneGroupChat([solver, inner, idle], Script(lines), max_stalls=1)
    return team.run_sync("What is 347 times 29?")


def test_checks_chain_and_list_what_passed(result, tmp_path):
    result.save(tmp_path / "run.json")
    for run in (result, magnb.load_run(tmp_path / "run.json")):
        checks = expect(run).answer(10063).speakers("solver", "solver", "arts").replans(1)
        checks.spoke("poet", times=1).spoke("idle", times=0).said("ode", by="poet")
        checks.called(multiply, {"a": 347}, by="solver", times=1).outcome("complete")
        checks.within(turns=3, tokens=100_000).answer("Ode", by="poet", exactly=True)
        assert repr(checks).splitlines()[:2] == [
            "✓ the answer gives 10063",
            "✓ the turns go to solver → solver → arts",
        ]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (lambda run: run.answer(63), "the answer gives 63, but it was 'It is 10,063.'"),
        (lambda run: run.said(347), "somebody says 347, but the messages were"),
        (lambda run: run.speakers("solver", "arts"), "first difference is at turn 2"),
        (lambda run: run.speakers(["solver", "solver", "arts", "idle"]), "is at turn 4"),
        (lambda run: run.spoke("idle"), "idle speaks at least once, but idle spoke 0 times"),
        (lambda run: run.spoke("solvr", times=0), "Did you mean 'solver'?"),
        (lambda run: run.called("multiply", {"a": "x"}), "which failed"),
        (lambda run: run.called("multiply", {"a": "x"}, times=0), "0 times, but solver called"),
        (lambda run: run.called("multiply", by="poet"), "poet calls multiply at least once"),
        (lambda run: run.replans(0), "replans 0 times, but it replanned once"),
        (lambda run: run.outcome("stopped"), "it ended as 'complete'"),
        (lambda run: run.within(turns=2), "at most 2 turns, but it took 3"),
    ],
)
def test_a_failure_says_what_happened_instead(result, check, message):
    with pytest.raises(AssertionError, match=re.escape(message)):
        check(expect(result))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is 10,063.", 10063),
        ("**10063**", "10,063"),
        (r"$\boxed{10{,}063}$", 10063),
        ("10\u202f063", 10063),
        ("12.0", 12),
        ("12kg", 12),
        ("−12", -12),
        ("1,2,3", 2),
        ("pages 3-12", 12),
        ("about .5", 0.5),
        ("1e3", 1000),
        ("NEW\n york!", "New York"),
        ("It is **not** prime", "not prime"),
        ("答案是12。", 12),
        ("It is 1/2.", "1/2"),
        ("abc", re.compile("b")),
    ],
)
def test_an_answer_passes_however_it_is_written(text, expected):
    assert expect(answered(text)).answer(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, 12) for text in ["3127", "12.5", "3.12", "-12", "12,000", "1/12", "12:30"]),
        *((text, 12) for text in ["x12", "1.12.3", "12e3", "not 12", "2024-12-01", "2^12", ""]),
        ("3127", "12"),
        ("3.12 apples", "12 apples"),
        ("I don't know", "no"),
        ("I can't", "can"),
        ("It isn’t a prime", "prime"),
        ("non-prime", "prime"),
        ("9007199254740993", 9007199254740992),
    ],
)
def test_an_answer_does_not_pass_by_accident(text, expected):
    with pytest.raises(CheckFailed):
        expect(answered(text or " ")).answer(expected)


def test_an_answer_can_be_exact_or_approximate():
    expect(answered("3.1416.")).answer(3.14, tolerance=0.01, exactly=True)
    with pytest.raises(CheckFailed):
        expect(answered("11, 12 or 13")).answer(12, exactly=True)


def test_a_check_that_could_not_fail_is_refused(result):
    with pytest.raises(ValueError, match="empty"):
        expect(result).answer(" ")
    with pytest.raises(TypeError, match="budget"):
        expect(result).within()


def test_uncounted_tokens_are_not_within_a_budget():
    with pytest.raises(CheckFailed, match="did not count"):
        expect(answered(CreateResult(content="Hi"))).within(tokens=100)


def test_a_failed_run_has_no_answer():
    team = RoundRobinGroupChat([AssistantAgent("solver", Script(["12"]))])
    with pytest.raises(magnb.ModelError):
        team.run_sync("Go.")
    with pytest.raises(CheckFailed, match="did not finish"):
        expect(team.last_result).answer(12)


def test_a_forgotten_await_is_named():
    work = AssistantAgent("solver", Script([])).run(task="Go.")
    with pytest.raises(CheckFailed, match="await"):
        expect(work)
    work.close()
