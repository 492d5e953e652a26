"""The kinds of team that people build, on the default embedded model. No reply is scripted."""

import sys

import pytest

from magnb import (
    AssistantAgent,
    CodeExecutorAgent,
    FunctionCallTermination,
    LocalCommandLineCodeExecutor,
    LocalModel,
    MagenticOneGroupChat,
    McpWorkbench,
    SelectorGroupChat,
    SourceMatchTermination,
    StdioServerParams,
    Swarm,
    answering,
    expect,
)
from magnb.agents.starter import starter_agents
from tests.models.local.support import prepared

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def model_name():
    yield (name := prepared("3B"))
    LocalModel(name).unload()


@pytest.fixture
async def model(model_name):
    async with LocalModel(model_name) as client:
        yield client


def get_price(item: str) -> int:
    """Get the price of an item, in euros."""
    return {"kettle": 37, "toaster": 52}[item.lower()]


def refund_order(order_id: str) -> str:
    """Refund an order."""
    return f"Order {order_id} is refunded."


def make_shop(model, **options):
    clerk = AssistantAgent("clerk", model, tools=[get_price], description="Knows prices.")
    return MagenticOneGroupChat([clerk], model, max_turns=4, **options)


async def test_the_starter_team_does_the_readmes_task_from_the_saved_prompt_cache(model):
    team = MagenticOneGroupChat(starter_agents(model), model, max_turns=4)
    result = await team.run(task="What is 347 × 29, and is the result prime?")
    expect(result).answer(10063).called("calculate").outcome("complete")
    first_reply = result.usage.calls[0].reply
    assert first_reply.usage.prompt_tokens - first_reply.cached_tokens < 50


async def test_a_writer_and_a_critic_need_no_tools(model):
    members = [
        AssistantAgent(name, model, description=description, system_message=instructions)
        for name, description, instructions in [
            ("writer", "Writes slogans.", "Reply with one slogan, and nothing else."),
            ("critic", "Criticises slogans.", "Suggest one improvement, in one sentence."),
        ]
    ]
    team = MagenticOneGroupChat(members, model, max_turns=6)
    result = await team.run(task="Write a slogan for a bakery, and improve it after criticism.")
    assert (result.speakers[:3], result.outcome) == (["writer", "critic", "writer"], "complete")


async def test_a_coders_program_is_really_run(model):
    coder = AssistantAgent("coder", model, description="Writes Python code")
    async with LocalCommandLineCodeExecutor() as executor:
        terminal = CodeExecutorAgent(
            "executor", executor, description="Executes code", approval_func=lambda request: True
        )
        team = MagenticOneGroupChat([coder, terminal], model, max_turns=6)
        result = await team.run(task="Calculate the 20th Fibonacci number")
    expect(result).said("6765", by="executor").answer(6765).outcome("complete")


async def test_mcp_tools_are_offered_to_the_orchestrator(model, request):
    path = request.config.rootpath / "notebooks/data/library_server.py"
    async with McpWorkbench(StdioServerParams(command=sys.executable, args=[str(path)])) as library:
        team = MagenticOneGroupChat([AssistantAgent("librarian", model, workbench=library)], model)
        result = await team.run(task="Which shelf is Middlemarch on?")
    expect(result).called("find_shelf").answer("C4").outcome("complete")


async def test_a_nested_team_is_a_member(model):
    shop = make_shop(model, name="shop", description="Knows the prices of all items.")
    result = await MagenticOneGroupChat([shop], model, max_turns=3).run(
        task="What is a kettle's price?"
    )
    expect(result).speakers("shop").answer(37).outcome("complete")


async def test_an_edited_plan_is_followed(model):
    with answering(lambda question: "edit: 1. get the toaster's price\n2. get the kettle's price"):
        result = await make_shop(model, review_plan=True).run(task="What does a kettle cost?")
    expect(result).called("get_price", {"item": "toaster"}).answer(37)


async def test_a_steering_message_changes_the_task(model):
    team = make_shop(model)
    async for message in team.run_stream(task="What does a kettle cost?"):
        if (
            getattr(message, "type", None) == "ToolCallRequestEvent"
            and "kettle" in message.to_text()
        ):
            team.steering.send("Sorry, I meant a toaster.")
    expect(team.last_result).answer(52).outcome("complete")


@pytest.mark.parametrize(
    ("task", "expected_speaker"),
    [
        ("How long should I boil an egg?", "chef"),
        ("Mi gato no quiere comer.", "vet"),
        ("My brakes squeal.", "mechanic"),
    ],
)
async def test_a_selector_chooses_by_description(model, task, expected_speaker):
    subjects = {"mechanic": "cars", "chef": "cooking", "vet": "pets"}
    members = [
        AssistantAgent(
            name, model, description=f"Knows about {subject}.", system_message="Use one sentence."
        )
        for name, subject in subjects.items()
    ]
    result = await SelectorGroupChat(members, model, max_turns=1).run(task=task)
    expect(result).speakers(expected_speaker)


async def test_a_selector_follows_the_stages_of_a_task(model):
    roles = {
        "editor": "Corrects a draft.",
        "translator": "Translates text.",
        "writer": "Drafts text.",
    }
    members = [
        AssistantAgent(name, model, description=role, system_message=f"{role} Reply in one line.")
        for name, role in roles.items()
    ]
    stop = SourceMatchTermination(["translator"])
    team = SelectorGroupChat(members, model, termination_condition=stop, max_turns=4)
    result = await team.run(task="Draft a greeting, correct it, and then translate it to French.")
    expect(result).speakers("writer", "editor", "translator")


@pytest.mark.parametrize(
    ("task", "expected_speaker", "expected_tool"),
    [
        ("How much is a toaster?", "sales", "get_price"),
        ("I want my money back for order A17.", "refunds", "refund_order"),
        ("Please refund B22, it arrived broken.", "refunds", "refund_order"),
    ],
)
async def test_a_swarm_hands_off_to_the_right_member(model, task, expected_speaker, expected_tool):
    instructions = "Pass questions about prices to sales, and refunds to refunds."
    members = [
        AssistantAgent("desk", model, handoffs=["sales", "refunds"], system_message=instructions),
        AssistantAgent("sales", model, tools=[get_price], handoffs=["desk"]),
        AssistantAgent("refunds", model, tools=[refund_order], handoffs=["desk"]),
    ]
    stop = FunctionCallTermination(expected_tool)
    result = await Swarm(members, termination_condition=stop, max_turns=3).run(task=task)
    expect(result).speakers("desk", expected_speaker).called(expected_tool)
