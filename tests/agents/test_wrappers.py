"""Agents that stand for something else: a person, a team, or another agent."""

import pytest

import magnb
from magnb import (
    AgentTool,
    HandoffMessage,
    MessageFilterAgent,
    MessageFilterConfig,
    PerSourceFilter,
    ReplayChatCompletionClient,
    RoundRobinGroupChat,
    SocietyOfMindAgent,
    UserProxyAgent,
    scripted_call,
)
from tests.support.casts import says, sent


async def test_a_society_of_mind_sees_its_task_and_remembers_its_answers_across_a_save():
    def build(*lines):
        inner = RoundRobinGroupChat([says("worker", "draft")], max_turns=1)
        return SocietyOfMindAgent("mind", inner, ReplayChatCompletionClient(lines))

    mind, heir = build("ANSWER"), build("second")
    await mind.run(task="TASK")
    assert sent(mind)[1:3] == ["TASK", "draft"]
    await heir.load_state(await mind.save_state())
    await heir.run(task="More")
    assert {"TASK", "ANSWER", "More"} <= set(sent(heir)) & set(sent(heir.team.participants[0]))


async def test_a_user_proxy_asks_whoever_is_answering_and_hands_back():
    asked = []
    with magnb.answering(lambda question: asked.append(question) or "Paris"):
        handoff = HandoffMessage(source="clerk", target="me", content="Where to?")
        reply = (await UserProxyAgent("me").run(task=handoff)).messages[-1]
    assert (reply.target, reply.content, asked[0].subject) == ("clerk", "Paris", "Where to?")


async def test_a_user_proxy_with_nobody_to_ask_fails_at_once():
    with pytest.raises(magnb.NobodyToAskError, match="me is waiting"):
        await UserProxyAgent("me", input_func=input).run(task="Well?")


async def test_a_filtered_agents_memory_is_saved():
    def build():
        only_user = MessageFilterConfig(per_source=[PerSourceFilter(source="user")])
        inner = says("a", "noted")
        return inner, MessageFilterAgent("a", inner, only_user)

    (_, first), (inner, second) = build(), build()
    await first.run(task="Remember")
    await second.load_state(await first.save_state())
    await second.run(task="Again")
    assert sent(inner)[1:] == ["Remember", "noted", "Again"]


async def test_an_agent_tool_can_be_called_twice_at_once_and_a_fork_has_its_own():
    helper = says("helper", "one", "two", "three")
    twice = [scripted_call("helper", task=task) for task in "xy"]
    boss = says("boss", twice, scripted_call("helper", task="z"), tools=[AgentTool(helper)])
    result = await RoundRobinGroupChat([boss], max_turns=1).run(task="Go")
    assert result.answer == "helper: one\nhelper: two"
    await result.fork(0).run()
    assert sent(helper)[1:] == ["z"]
    assert len(helper.model_context) == 4
