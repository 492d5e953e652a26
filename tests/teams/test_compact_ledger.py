"""Magentic-One with `guided_ledger`, on scripted replies."""

import json
from itertools import pairwise

import pytest

from magnb import (
    AssistantAgent,
    CodeExecutorAgent,
    LocalCommandLineCodeExecutor,
    MagenticOneGroupChat,
    ModelError,
    OpenAIChatCompletionClient,
    ReplayChatCompletionClient,
    answering,
    events,
    expect,
    load_run,
    scripted_call,
    scripted_ledger,
)
from magnb.agents.starter import starter_agents

TASK = "What do 3 pears cost, or else a plum, a fig or a kiwi?"
PLAN = json.dumps({"facts": "The price is unknown.", "plan": ["get the price", "triple it"]})


def price(item: str) -> int:
    """The price of an item."""
    if item != "pear":
        raise LookupError(f"no {item} here")
    return 7


def times(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


def make_step(name, value):
    missing = [] if name.startswith("answer") else ["the cost"]
    return json.dumps({"reasoning": "Noted.", "missing": missing, name: value})


PEAR = make_step("price", {"item": "pear"})
PRODUCT = make_step("times", {"a": 7, "b": 3})
ANSWER = make_step("answer", "They cost 21.")


def look_up(item):
    return make_step("price", {"item": item})


def make_model(*replies):
    return ReplayChatCompletionClient(replies, {"guided_ledger": True})


def make_shop(model, *others, **options):
    clerk = AssistantAgent("clerk", model, tools=[price])
    adder = AssistantAgent("adder", model, tools=[times])
    return MagenticOneGroupChat([clerk, adder, *others], model, **options)


def get_step_schemas(request):
    options = request.response_format.json_schema["anyOf"]
    closed = [option["properties"] for option in options if not option["additionalProperties"]]
    return {list(properties)[-1]: properties for properties in closed}


def get_team_text(request):
    """The request from the real team's description onwards."""
    return "\n".join(str(message.content) for message in request.messages).rpartition("Team:")[2]


def get_stall_counts(result):
    return [event.stalls for event in result.own(events.ProgressJudged)]


async def test_each_round_is_one_call_and_the_request_only_grows(server):
    server.script = [PLAN, PEAR, PRODUCT, ANSWER]
    info = {"guided_ledger": True}
    model = OpenAIChatCompletionClient("small", base_url=server.url, model_info=info)
    result = await make_shop(model).run(task=TASK)
    expect(result).speakers("clerk", "adder").called("times", {"a": 7, "b": 3}).outcome("complete")
    assert result.answer == "They cost 21."
    assert result.task_ledgers[0].plan == "1. get the price\n2. triple it"
    assert [call.purpose for call in result.usage.calls] == ["plan", *["progress"] * 3]
    histories = [body["messages"] for body in server.requests]
    for earlier, later in pairwise(histories):
        assert later[: len(earlier)] == earlier
    assert histories[-1][-1]["content"] == f"times(7, 3) returned: 21\nTask: {TASK}"


async def test_the_schema_allows_only_real_steps():
    model = make_model(PLAN, ANSWER)
    await make_shop(model, AssistantAgent("poet", model)).run(task=TASK)
    schemas = get_step_schemas(model.requests[1])
    assert list(schemas) == [
        "price",
        "ask clerk",
        "times",
        "ask adder",
        "ask poet",
        "answer",
        "cannot",
    ]
    assert schemas["times"]["times"]["properties"]["a"] == {"type": "integer"}


@pytest.mark.parametrize(
    "reply",
    [
        "I think so.",
        make_step("ask nobody", "Help."),
        make_step("price", "pear"),
        json.dumps({"reasoning": "About 20."}),
    ],
)
async def test_a_reply_that_breaks_the_schema_is_retried_and_then_refused(reply):
    result = await make_shop(make_model(PLAN, reply, PEAR, ANSWER)).run(task=TASK)
    expect(result).speakers("clerk")
    with pytest.raises(ModelError, match="No usable progress ledger in 2 attempts"):
        await make_shop(make_model(PLAN, reply, reply), max_json_retries=2).run(task=TASK)


async def test_the_view_says_which_fields_the_model_wrote(tmp_path):
    (await make_shop(make_model(PLAN, PEAR, ANSWER)).run(task=TASK)).save(tmp_path / "run.json")
    result = load_run(tmp_path / "run.json")
    for text in (result.to_html(), result.to_markdown()):
        assert text.count("From the model: Done, Next speaker, Instruction.") == 1
        assert "exact repeats: Progress, Loop." in text


async def test_a_task_that_the_model_cannot_do_is_unfinished():
    model = make_model(PLAN, look_up("plum"), make_step("cannot", "There are no plums."))
    result = await make_shop(model).run(task=TASK)
    assert (result.outcome, result.answer) == ("unfinished", "There are no plums.")
    assert "no plum here" in result.progress_ledgers[1].is_progress_being_made.reason


async def test_a_failed_call_is_ruled_out_until_the_team_is_run_again():
    give_up = make_step("cannot", "No plums.")
    model = make_model(PLAN, *[look_up("plum")] * 2, give_up, look_up("plum"), give_up)
    team = make_shop(model)
    result = await team.run(task=TASK)
    expect(result).speakers("clerk")
    assert "price" not in get_step_schemas(model.requests[3])
    assert result.progress_ledgers[1].is_in_loop.answer
    expect(await team.run()).speakers("clerk")


async def test_errors_are_stalls_and_the_model_replans_with_the_results_so_far():
    new_plan = json.dumps({"facts": "Only pears are sold.", "plan": ["triple 7"]})
    failures = [look_up("plum"), look_up("fig"), look_up("kiwi")]
    model = make_model(PLAN, PEAR, *failures, new_plan, look_up("plum"), PRODUCT, ANSWER)
    result = await make_shop(model, max_stalls=2).run(task=TASK)
    expect(result).speakers("clerk", "clerk", "clerk", "adder").outcome("complete")
    assert get_stall_counts(result) == [0, 0, 1, 2, 1, 0]
    assert [ledger.plan for ledger in result.task_ledgers][1:] == ["1. triple 7"]
    assert 'price {"item": "pear"} -> 7' in get_team_text(model.requests[-1])


async def test_an_exact_repeat_is_a_stall_and_is_not_executed_again():
    result = await make_shop(make_model(PLAN, PEAR, PEAR, PRODUCT, ANSWER)).run(task=TASK)
    expect(result).speakers("clerk", "adder")
    assert [ledger.is_in_loop.answer for ledger in result.progress_ledgers] == [False, True, False]
    assert get_stall_counts(result) == [0, 1, 0]


async def test_a_second_repeat_leaves_no_tool_to_call():
    model = make_model(PLAN, look_up("fig"), PRODUCT, look_up("fig"), PRODUCT, ANSWER)
    expect(await make_shop(model).run(task=TASK)).speakers("clerk", "adder")
    assert list(get_step_schemas(model.requests[-1])) == ["answer", "cannot"]
    assert "gave: 21" in model.requests[-1].messages[-1].content


async def test_a_tool_that_does_not_exist_is_sent_back_and_then_cannot_be_named():
    model = make_model(PLAN, make_step("bake", {}), make_step("cannot", "No oven."))
    result = await make_shop(model).run(task=TASK)
    assert (result.outcome, result.speakers) == ("unfinished", [])
    assert "There is no bake" in model.requests[2].messages[-1].content
    assert not any(
        o["additionalProperties"] for o in model.requests[2].response_format.json_schema["anyOf"]
    )


@pytest.mark.parametrize(("second_choice", "item"), [(PEAR, "pear"), (look_up("B10"), "B10")])
async def test_an_identifier_from_nowhere_is_sent_back_once(second_choice, item):
    model = make_model(PLAN, look_up("B10"), second_choice, ANSWER)
    result = await make_shop(model).run(task=TASK)
    [call] = result.messages[-2].tool_calls
    assert json.loads(call.arguments) == {"item": item}
    assert '"B10" is in neither the task nor a result' in result.own(events.Notice)[0].text


async def test_the_steps_that_the_model_left_open_follow_each_result():
    model = make_model(PLAN, json.dumps({"price": {"item": "pear"}}), ANSWER)
    await make_shop(model).run(task=TASK)
    assert model.requests[2].messages[-1].content.endswith("Not done yet: triple it")


async def test_a_tool_that_two_members_have_is_chosen_with_its_member():
    model = make_model(PLAN, make_step("grocer.price", {"item": "pear"}), ANSWER)
    result = await make_shop(model, AssistantAgent("grocer", model, tools=[price])).run(task=TASK)
    expect(result).called("price", by="grocer")


@pytest.mark.parametrize(
    "steps", [[PEAR.replace('"the cost"', '"the price", "the cost"'), PEAR], [PEAR, PRODUCT, PEAR]]
)
async def test_a_call_is_made_again_if_it_was_listed_twice_or_its_result_may_differ(steps):
    result = await make_shop(make_model(PLAN, *steps, ANSWER)).run(task=TASK)
    assert result.speakers.count("clerk") == 2


async def test_two_calls_cannot_alternate_for_ever():
    result = await make_shop(make_model(PLAN, *[PEAR, PRODUCT] * 2, ANSWER)).run(task=TASK)
    expect(result).speakers("clerk", "adder", "clerk")


async def test_at_the_turn_limit_the_model_can_only_say_what_is_open():
    model = make_model(PLAN, PEAR, make_step("cannot", "A pear costs 7."), PRODUCT, ANSWER)
    team = make_shop(model, max_turns=1)
    result = await team.run(task=TASK)
    assert (result.outcome, result.answer) == ("unfinished", "A pear costs 7.")
    assert list(get_step_schemas(model.requests[-1])) == ["cannot"]
    team.max_turns = 5
    expect(await team.run()).speakers("adder").answer(21)


async def test_a_member_on_another_kind_of_model_makes_its_own_call():
    own_model = ReplayChatCompletionClient([scripted_call("price", item="pear")])
    clerk = AssistantAgent("clerk", own_model, tools=[price], system_message="Never sell figs.")
    model = make_model(PLAN, PEAR, ANSWER)
    await MagenticOneGroupChat([clerk], model).run(task=TASK)
    assert own_model.requests[0].messages[-1].content == 'Call price(item="pear").'
    assert "Never sell figs." in get_team_text(model.requests[0])


async def test_a_delegated_call_still_needs_approval():
    model = make_model(PLAN, PEAR, make_step("cannot", "Refused."))
    clerk = AssistantAgent("clerk", model, tools=[price], require_approval=True)
    with answering(lambda question: "no"):
        await MagenticOneGroupChat([clerk], model).run(task=TASK)
    assert "failed: The user refused" in get_team_text(model.requests[-1])


async def test_a_members_reply_can_be_the_answer_word_for_word():
    poem = 'Pears, "three":\n  a line\n  and another'
    model = make_model(
        PLAN, make_step("ask poet", "Write."), poem, make_step("answer_from", "poet")
    )
    result = await make_shop(model, AssistantAgent("poet", model)).run(task=TASK)
    assert (result.answer, result.outcome) == (poem, "complete")


async def test_failed_code_is_a_stall():
    run_code = make_step("ask shell", "Run it.")
    model = make_model(
        PLAN, make_step("ask coder", "Write."), "```python\n1 / 0\n```", run_code, ANSWER
    )
    async with LocalCommandLineCodeExecutor() as executor:
        shell = CodeExecutorAgent("shell", executor, approval_func=lambda request: True)
        result = await make_shop(model, AssistantAgent("coder", model), shell).run(task=TASK)
    assert "exit code 1" in result.progress_ledgers[-1].is_progress_being_made.reason


async def test_a_nested_orchestrators_ledgers_are_not_taken_for_the_outer_ones():
    inner = make_shop(make_model(PLAN, PEAR, PRODUCT, ANSWER), name="shop")
    model = make_model(PLAN, make_step("ask shop", "Find out."), make_step("answer_from", "shop"))
    result = await MagenticOneGroupChat([inner], model).run(task=TASK)
    assert result.answer == "They cost 21."
    assert "Call price" not in get_team_text(model.requests[-1])


async def test_an_edited_plan_and_feedback_reach_the_model():
    answers = iter(["Use plums.", "edit: Ask the clerk\r\n\r\nStop"])
    model = make_model(PLAN, PLAN, ANSWER)
    with answering(lambda question: next(answers)):
        await make_shop(model, review_plan=True).run(task=TASK)
    assert "Use plums." in model.requests[1].messages[-1].content
    assert '"plan": ["Ask the clerk", "Stop"]' in get_team_text(model.requests[2])


async def test_a_steering_message_joins_the_task_and_a_chosen_speaker_uses_its_model():
    model = make_model(PLAN, scripted_call("times", a=7, b=4), ANSWER)
    team = make_shop(model)
    team.steering.send("Make it 4.")
    team.steering.choose("adder")
    expect(await team.run(task=TASK)).speakers("adder")
    assert (
        model.requests[-1].messages[-1].content
        == f"times(7, 4) returned: 28\nTask: {TASK} Make it 4."
    )


async def test_a_follow_up_sees_the_earlier_work_and_may_repeat_its_calls():
    model = make_model(PLAN, PEAR, ANSWER, PLAN, PEAR, ANSWER)
    team = make_shop(model)
    await team.run(task=TASK)
    assert get_stall_counts(await team.run(task="And now?")) == [0, 0]
    assert "They cost 21." in get_team_text(model.requests[3])


async def test_a_fork_continues_with_the_same_request():
    model = make_model(PLAN, PEAR, PRODUCT, ANSWER, PRODUCT, ANSWER)
    result = await make_shop(model).run(task=TASK)
    expect(await result.fork(turn=1).run()).speakers("adder")
    assert model.requests[4] == model.requests[2]


async def test_a_state_saved_by_the_keyword_planner_resumes(request):
    model = make_model(PRODUCT, ANSWER)
    team = make_shop(model)
    team.load(request.config.rootpath / "tests/fixtures/guided-state-1.0.0.json")
    expect(await team.run()).speakers("adder").answer(21).outcome("complete")
    assert (
        model.requests[0].messages[-1].content
        == "price(pear) returned: 7\nTask: What do 3 pears cost?"
    )


async def test_an_overridden_prompt_is_sent_as_to_any_model():
    model = make_model(PLAN, ANSWER, "Arr, 21.")
    result = await make_shop(model, final_answer_prompt="As a pirate: {task}").run(task=TASK)
    assert (result.answer, model.requests[-1].messages[-1].content) == (
        "Arr, 21.",
        f"As a pirate: {TASK}",
    )
    model = make_model("Facts.", "Plan.", scripted_ledger(satisfied=True), "Done.")
    result = await make_shop(model, progress_ledger_prompt="Lead {names}.").run(task=TASK)
    assert result.own(events.ProgressJudged)[0].computed_fields == []


async def test_a_saved_starter_team_with_a_clerk_resumes(request):
    model = make_model(make_step("answer", "3"))
    team = MagenticOneGroupChat(starter_agents(model), model)
    team.load(request.config.rootpath / "tests/fixtures/starter-state-0.3.json")
    expect(await team.run()).answer(3).outcome("complete")
    assert "occurs 3 times" in get_team_text(model.requests[0])
    assert "occurs 3 times" in json.dumps((await team.save_state())["agent_states"]["speller"])
