import json

import PIL.Image
import pytest
from pydantic import BaseModel

import magnb
from magnb import (
    Answer,
    Image,
    MagenticOneGroupChat,
    MaxMessageTermination,
    ModelError,
    MultiModalMessage,
    ReplayChatCompletionClient,
    RoundRobinGroupChat,
    TokenUsageTermination,
    events,
)
from magnb import scripted_ledger as ledger
from tests.support.casts import says, sent

GO = ledger("coder", "Write it.")
STUCK = ledger("coder", "Again.", progress=False, why="Nothing new.")
LOOP = ledger("coder", "Again.", loop=True)
DONE = ledger(satisfied=True, why="It is written.")


def crew(*lines, info=None, **options):
    members = [says("coder", *(f"code {n}" for n in range(30))), says("web_surfer", "page")]
    return MagenticOneGroupChat(members, ReplayChatCompletionClient(lines, info), **options)


def purposes(result):
    return [call.purpose for call in result.usage.calls]


async def test_facts_plan_a_ledger_each_round_and_the_answer():
    team = crew("FACTS", "PLAN", GO, DONE, "ANSWER")
    result = await team.run(task="TASK")
    assert purposes(result) == ["facts", "plan", "progress", "reply", "progress", "answer"]
    assert (result.answer, result.stop_reason) == ("ANSWER", "It is written.")
    _, task_ledger, instruction = sent(team.participants[0])
    assert all(part in task_ledger for part in ("TASK", "FACTS", "PLAN", "web_surfer"))
    assert instruction == "Write it."


async def test_the_task_then_facts_then_plan_are_shown_before_the_next_call():
    seen = []
    with magnb.watching(lambda event: seen.append(event.type)):
        await crew("F", "P", DONE, "A").run(task="T")
    milestones = [t for t in seen if t in ("Said", "ModelCallStarted", "FactsGathered", "Planned")]
    call = "ModelCallStarted"
    assert milestones[:5] == ["Said", call, "FactsGathered", call, "Planned"]


async def test_a_good_round_takes_a_stall_off_and_a_replan_clears_the_count_and_the_members():
    lines = ["F", "P", STUCK, GO, LOOP, STUCK, "F2", "P2", STUCK, DONE, "A"]
    team = crew(*lines, max_stalls=2)
    result = await team.run(task="T")
    assert [event.stalls for event in result.own(events.ProgressJudged)] == [1, 0, 1, 2, 1, 0]
    assert [(each.facts, each.plan) for each in result.task_ledgers] == [("F", "P"), ("F2", "P2")]
    assert result.own(events.ReplanStarted)[0].reason == "Nothing new."
    _, task_ledger, _ = sent(team.participants[0])
    assert "P2" in task_ledger


async def test_a_team_that_stalls_for_ever_gives_up_and_says_so():
    team = crew(*["F", "P", STUCK] * 4, "Sorry.", "F", "P", DONE, "A", max_stalls=1)
    result = await team.run(task="T")
    assert (result.outcome, len(result.own(events.ReplanStarted))) == ("unfinished", 3)
    assert "max_replans" in result.stop_reason
    assert "unfinished" in sent(team)[-1]
    assert (await team.run()).answer == "A"


async def test_max_turns_is_exact_in_each_run_and_the_team_goes_on_from_its_ledgers():
    team = crew("F", "P", GO, GO, "So far.", GO, DONE, "A", max_turns=2)
    result = await team.run(task="T")
    assert result.turns == 2
    assert "unfinished" in result.stop_reason
    assert "unfinished" in sent(team)[-1]
    rest = await team.run()
    assert purposes(rest) == ["progress", "reply", "progress", "answer"]
    assert rest.task_ledgers == result.task_ledgers
    assert "unfinished" not in sent(team)[-1]


async def test_a_follow_up_task_sees_the_earlier_work():
    team = crew("F", "P", GO, DONE, "FIRST ANSWER", "F2", "P2", GO, DONE, "A")
    await team.run(task="T")
    await team.run(task="Now shorter.")
    assert {"code 0", "FIRST ANSWER"} <= set(sent(team, 5)) & set(sent(team.participants[0]))


GOOD = GO.model_dump_json()


@pytest.mark.parametrize(
    "reply",
    [
        f"Here it is:\n```json\n{GOOD}\n```\nHope that helps {{:",
        f"<think>Perhaps {DONE.model_dump_json()}</think>{GOOD}",
        f'As {{"is_in_loop": "an example"}} shows: {GOOD}',
        f'{{"progress_ledger": {GOOD}}}',
        GOOD.replace('"coder"', '" Coder "'),
        GOOD.replace("false", '"false"').replace("true", '"True"'),
        json.dumps({key: entry["answer"] for key, entry in json.loads(GOOD).items()}),
    ],
)
async def test_an_untidy_ledger_is_read_as_meant_without_a_second_call(reply):
    result = await crew("F", "P", reply, DONE, "A").run(task="T")
    assert result.progress_ledgers == [GO, DONE]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (GO.model_dump_json(exclude={"is_in_loop"}), "is_in_loop"),
        (GOOD.replace("coder", "wizard"), "'wizard'. It must be one of: coder, web_surfer"),
        (GOOD[:-30], "no complete JSON"),
        (magnb.CreateResult(content=GOOD[:-30], finish_reason="length"), "cut off"),
        (GOOD.replace("false", '"perhaps"'), "boolean"),
    ],
)
async def test_a_bad_ledger_is_retried_with_what_was_wrong(reply, told):
    team = crew("F", "P", reply, GO, DONE, "A")
    assert (await team.run(task="T")).speakers == ["coder"]
    assert told in sent(team, 3)[-1]


async def test_ten_bad_ledgers_are_an_error_that_shows_the_reply_and_the_team_resumes():
    team = crew("F", "P", *["I refuse."] * 10, DONE, "A")
    with pytest.raises(ModelError, match=r"10 attempts.*I refuse"):
        await team.run(task="T")
    assert purposes(await team.run()) == ["progress", "answer"]


@pytest.mark.parametrize(
    ("info", "form"),
    [
        ({}, "schema"),
        ({"structured_output": False}, "object"),
        ({"structured_output": False, "json_output": False}, None),
    ],
)
async def test_the_ledger_is_asked_for_in_the_strictest_form_that_the_model_has(info, form):
    team = crew("F", "P", DONE, "A", info=info)
    await team.run(task="T")
    asked = team.model_client.requests[2].response_format
    assert (asked and ("schema" if asked.json_schema else "object")) == form


async def test_all_seven_prompts_can_be_overridden_and_other_braces_are_left_alone():
    names = ["facts", "plan", "full", "facts_update", "plan_update"]
    names = [*(f"task_ledger_{name}" for name in names), "progress_ledger", "final_answer"]
    prompts = {f"{name}_prompt": f'{name} {{task}} {{"a": {{b}}}}' for name in names}
    team = crew("F", "P", STUCK, "F", "P", DONE, "A", max_stalls=1, **prompts)
    await team.run(task="{plan}")
    texts = {text for call in range(7) for text in sent(team, call)}
    assert {f'{name} {{plan}} {{"a": {{b}}}}' for name in names} <= texts


async def test_only_the_members_messages_count_towards_termination():
    team = crew("F", "P", GO, GO, termination_condition=MaxMessageTermination(2))
    result = await team.run(task="T")
    assert (result.turns, result.outcome) == (2, "stopped")


async def test_the_orchestrators_tokens_count_towards_a_budget():
    team = crew("F", "P", GO, termination_condition=TokenUsageTermination(150))
    result = await team.run(task="T")
    assert result.usage.by_agent["coder"].total_tokens < 150
    assert f"total token count: {result.usage.total_tokens}," in result.stop_reason


@pytest.mark.parametrize("vision", [True, False])
async def test_a_picture_reaches_the_members_and_is_dropped_only_for_a_blind_model(vision):
    picture = Image(PIL.Image.new("RGB", (2, 2)))
    team = crew("F", "P", GO, DONE, "A", info={"vision": vision})
    result = await team.run(task=MultiModalMessage(source="user", content=["What?", picture]))

    def saw(model):
        return ["What?", picture] in [message.content for message in model.requests[0].messages]

    assert saw(team.participants[0].model_client)
    assert saw(team.model_client) == vision
    assert len(result.own(events.Notice)) == (not vision)


async def test_a_team_and_a_structured_reply_work_as_members():
    class Score(BaseModel):
        stars: int

    judge = says("judge", '{"stars": 4}', output_content_type=Score)
    panel = RoundRobinGroupChat([says("poet", "A rose."), judge], name="panel", max_turns=2)
    model = ReplayChatCompletionClient(["F", "P", ledger("panel", "Go."), DONE, "A"])
    team = MagenticOneGroupChat([panel], model)
    await team.run(task="T")
    assert sent(team)[-3:-1] == ["A rose.", '{"stars":4}']


async def test_a_person_can_comment_on_edit_and_approve_each_plan():
    answers = ["Shorter, please.", "edit: MY PLAN", Answer(action="approve")]
    team = crew("F", "P", "P2", GO, STUCK, "F", "P3", DONE, "A", max_stalls=1, review_plan=True)
    asked = []
    with magnb.answering(lambda question: asked.append(question.subject) or answers.pop(0)):
        await team.run(task="T")
    assert asked == ["P", "P2", "P3"]
    assert "Shorter, please." in sent(team, 2)[-1]
    assert "MY PLAN" in sent(team.participants[0])[1]


async def test_with_nobody_to_review_the_plan_the_team_says_so_and_keeps_it():
    team = crew("F", "P", DONE, "A", review_plan=True)
    with pytest.raises(magnb.NobodyToAskError, match="answering"):
        await team.run(task="T")
    with magnb.answering(lambda question: True):
        assert (await team.run()).answer == "A"


@pytest.mark.parametrize(("turn", "lines"), [(0, ["F"]), (1, [])])
async def test_a_fork_can_have_another_plan(turn, lines):
    team = crew("F", "P", GO, DONE, "A", *lines, GO, DONE, "B")
    result = await team.run(task="T")
    rest = await result.fork(turn, plan="MY PLAN").run()
    assert rest.task_ledgers[-1].plan == "MY PLAN"
    assert "MY PLAN" in sent(team.participants[0])[-2]
    assert team.state.plan == "P"


async def test_a_fork_at_the_start_can_have_another_task():
    team = crew("F", "P", DONE, "A", "F", "P", DONE, "B")
    result = await team.run(task="OLD")
    assert (await result.fork(0, message="NEW").run()).task_ledgers[-1].task == "NEW"


async def test_carrying_on_with_no_task_at_all_is_an_error():
    with pytest.raises(ValueError, match="no task"):
        await crew().run()


async def test_as_a_member_it_does_not_start_over_after_an_error_at_its_final_answer():
    inner = crew("F", "P", GO, DONE, ModelError("down"), DONE, "A", name="inner")
    outer = RoundRobinGroupChat([inner], max_turns=1)
    with pytest.raises(ModelError):
        await outer.run(task="T")
    assert purposes(await outer.run()) == ["progress", "answer"]
