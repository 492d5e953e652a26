import pytest

from magnb import (
    AssistantAgent,
    BaseChatAgent,
    ChatCompletionClient,
    CostTermination,
    CreateResult,
    OpenAIChatCompletionClient,
    ReplayChatCompletionClient,
    RequestUsage,
    Response,
    RoundRobinGroupChat,
    SelectorGroupChat,
    TextMessage,
    load_run,
)

THOUSAND = RequestUsage(1000, 100)
GPT_4O = 0.0035  # At $2.50 a million tokens in, and $10 out.


class Paid(ChatCompletionClient):
    def __init__(self, model="gpt-4o", **reply):
        super().__init__(model)
        self.reply = CreateResult(**{"content": "a", "usage": THOUSAND} | reply)

    async def complete(self, request, on_text):
        return self.reply


def team(model, condition, agent=None):
    agents = [agent or AssistantAgent("a", model)]
    return RoundRobinGroupChat(agents, termination_condition=condition, max_turns=9)


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        (Paid(server="api.openai.com"), GPT_4O),
        (Paid(server="gateway.example"), GPT_4O),
        (Paid(cached_tokens=1000), GPT_4O - 0.00125),
        (Paid("openai/gpt-4o", server="openrouter.ai"), GPT_4O),
        (Paid("deepseek-chat", server="127.0.0.1"), None),
        (Paid("gpt-oss-20b", server="gpu.example"), None),
        (Paid("no-such-model", server="api.openai.com"), None),
        (Paid(usage=None), None),
        (ReplayChatCompletionClient(["Scripted."]), None),
    ],
)
async def test_cost_is_known_only_for_a_live_call_with_a_listed_price(model, cost):
    result = await AssistantAgent("a", model).run(task="Hello.")
    assert result.usage.cost == (None if cost is None else pytest.approx(cost))


async def test_cost_splits_by_agent_and_survives_saving(server, tmp_path):
    server.script = lambda body: "Hi."
    agents = [
        AssistantAgent(name, OpenAIChatCompletionClient(model, base_url=server.url))
        for name, model in [("paid", "gpt-4o"), ("free", "mistral")]
    ]
    (await RoundRobinGroupChat(agents, max_turns=2).run(task="Hello.")).save(tmp_path / "run.json")
    usage = load_run(tmp_path / "run.json").usage
    assert usage.by_agent["paid"].cost == pytest.approx(0.000075)
    assert (usage.by_agent["free"].cost, usage.cost) == (None, None)


async def test_the_run_stops_at_the_budget_and_the_next_has_a_new_one():
    crew = team(Paid(), CostTermination(0.01))
    for result in [await crew.run(task="Talk."), await crew.run()]:
        assert len(result.usage.calls) == 3
        assert result.stop_reason == "Cost limit of $0.01 reached, total cost: $0.0105."


async def test_a_coordinators_calls_count():
    agents = [AssistantAgent(name, Paid()) for name in "ab"]
    crew = SelectorGroupChat(
        agents, Paid(), termination_condition=CostTermination(0.007), allow_repeated_speaker=True
    )
    assert len((await crew.run(task="Talk.")).messages) == 2


@pytest.mark.parametrize(
    ("model", "words"), [(Paid("home-made"), "prices={'home-made'"), (Paid(usage=None), "usage")]
)
async def test_a_budget_that_cannot_be_kept_stops_the_run_at_once(model, words):
    result = await team(model, CostTermination(100)).run(task="Talk.")
    assert len(result.usage.calls) == 1
    assert "cannot be kept" in result.stop_reason
    assert words in result.stop_reason


async def test_an_agent_that_spends_behind_the_logs_back_stops_the_run():
    class Own(BaseChatAgent):
        async def on_messages(self, messages, cancellation_token):
            return Response(
                chat_message=TextMessage(source="own", content="", models_usage=THOUSAND)
            )

        async def on_reset(self, cancellation_token):
            pass

    result = await team(None, CostTermination(1), Own("own", "")).run(task="Talk.")
    assert "own calls a model without" in result.stop_reason


async def test_a_task_that_was_paid_for_earlier_and_a_script_cost_nothing():
    task = TextMessage(source="earlier", content="Talk.", models_usage=THOUSAND)
    result = await team(ReplayChatCompletionClient(["Hi."] * 9), CostTermination(1)).run(task=task)
    assert "turns" in result.stop_reason


async def test_prices_can_be_given():
    condition = CostTermination(0.004, prices={"home-made": (1, 10)})
    assert len((await team(Paid("home-made"), condition).run(task="Talk.")).usage.calls) == 2


@pytest.mark.parametrize(
    "arguments", [(0,), (-1,), (float("nan"),), ("5",), (1, {"m": 2}), (1, {"m": (1, -1)})]
)
def test_a_senseless_budget_is_refused(arguments):
    with pytest.raises(ValueError, match="must be"):
        CostTermination(*arguments)
