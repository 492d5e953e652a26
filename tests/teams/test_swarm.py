import pytest

import magnb
from magnb import FunctionCall, HandoffMessage, HandoffTermination, Swarm, scripted_call
from tests.support.casts import says, sent


def desk(**options):
    clerk = says("clerk", scripted_call("transfer_to_user"), "Thanks.", handoffs=["user"])
    return Swarm([clerk], **options)


async def test_the_first_of_two_handoffs_wins_and_every_call_is_answered():
    calls = [
        FunctionCall("1", "{not json", "transfer_to_b"),
        FunctionCall("2", "{}", "transfer_to_c"),
    ]
    team = Swarm([says("a", calls, handoffs=["b", "c"]), says("b", "hi"), says("c")], max_turns=2)
    result = await team.run(task="Go")
    assert result.speakers == ["a", "b"]
    first, second = result.messages[2].content
    assert (first.call_id, first.is_error, second.call_id, second.is_error) == (
        "1",
        False,
        "2",
        True,
    )
    assert "went to b" in second.content


@pytest.mark.parametrize(
    "reply", ["Order 7", HandoffMessage(source="user", target="clerk", content="Order 7")]
)
async def test_the_users_reply_resumes_the_swarm(reply):
    team = desk(termination_condition=HandoffTermination("user"), max_turns=1)
    assert "Handoff to user" in (await team.run(task="Help")).stop_reason
    assert (await team.run(task=reply)).answer == "Thanks."
    assert sent(team.participants[0])[-1] == "Order 7"


async def test_without_a_condition_a_handoff_to_the_user_asks_the_user():
    team = desk(max_turns=2)
    with pytest.raises(magnb.NobodyToAskError, match="clerk is waiting"):
        await team.run(task="Help")
    with magnb.answering(lambda question: "Order 7"):
        result = await team.run()
    assert [message.content for message in result.messages] == ["Order 7", "Thanks."]


async def test_a_task_that_hands_off_to_a_stranger_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'clerk'"):
        await desk().run(task=HandoffMessage(source="user", target="clark", content="Hi"))


async def test_a_team_in_a_swarm_takes_the_handoff_and_its_own_handoffs_stay_inside():
    inner = Swarm(
        [says("x", scripted_call("transfer_to_y"), handoffs=["y"]), says("y", *"abc")],
        name="inner",
        max_turns=2,
    )
    team = Swarm(
        [says("a", scripted_call("transfer_to_inner"), handoffs=["inner"]), inner], max_turns=3
    )
    assert (await team.run(task="Go")).speakers == ["a", "inner", "inner"]
