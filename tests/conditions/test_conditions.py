"""What the comparison with AutoGen in tests/autogen does not cover."""

import pytest

from magnb import (
    AssistantAgent,
    CreateResult,
    MaxMessageTermination,
    ReplayChatCompletionClient,
    RequestUsage,
    RoundRobinGroupChat,
    SourceMatchTermination,
    TerminatedException,
    TextMentionTermination,
    TextMessage,
    TimeoutTermination,
    TokenUsageTermination,
)
from magnb.conditions import limits
from tests.support.casts import add, says


async def test_a_timeouts_clock_starts_with_the_run(monkeypatch):
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(limits, "time", clock := Clock())
    stop = TimeoutTermination(60) | MaxMessageTermination(2)
    team = RoundRobinGroupChat([says("a", "hi")], termination_condition=stop)
    clock.now = 3600
    assert (await team.run(task="Go")).stop_reason.startswith("Maximum number of messages")


async def test_a_token_budget_stops_a_run_whose_server_reports_no_usage():
    agent = says("a", *[CreateResult(content="hi")] * 5)
    team = RoundRobinGroupChat([agent], termination_condition=TokenUsageTermination(10**6))
    result = await team.run(task="Go")
    assert result.turns == 1
    assert "does not report" in result.stop_reason


async def test_outside_a_run_a_budget_counts_the_usage_on_messages():
    budget = TokenUsageTermination(max_completion_token=8)
    message = TextMessage(source="a", content="", models_usage=RequestUsage(1, 4))
    assert await budget([message]) is None
    assert await budget([message]) is not None
    with pytest.raises(TerminatedException):
        await budget([])


async def test_one_source_given_without_brackets_is_not_read_as_letters():
    assert await SourceMatchTermination("critic")([TextMessage(source="c", content="")]) is None


def test_a_condition_describes_itself():
    stop = (TextMentionTermination("OK") | MaxMessageTermination(9)) & SourceMatchTermination(["a"])
    assert str(stop) == "(anyone says 'OK' or there are 9 messages) and a has spoken"


async def test_a_reply_that_took_two_calls_is_counted_once():
    model = ReplayChatCompletionClient(['{"name": "reply"}', "Hi."], {"constrained_tools": True})
    agent = AssistantAgent("a", model, tools=[add])
    team = RoundRobinGroupChat([agent], termination_condition=TokenUsageTermination(1))
    result = await team.run(task="Go")
    assert f"total token count: {result.usage.total_tokens}," in result.stop_reason
