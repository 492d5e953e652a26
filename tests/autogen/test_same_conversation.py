import PIL.Image
import pytest
from pydantic import BaseModel

from magnb import scripted_call, scripted_ledger
from tests.support import casts
from tests.support.casts import add, agent


@pytest.mark.parametrize("build", [casts.round_robin, casts.selector, casts.swarm, casts.nested])
@pytest.mark.parametrize("emit_team_events", [False, True])
async def test_a_team_runs_continues_takes_a_new_task_and_resets(agree, build, emit_team_events):
    async def program(lib, model):
        options = {"allow_repeated_speaker": True} if build is casts.selector else {}
        team = build(lib, model, max_turns=4, emit_team_events=emit_team_events, **options)
        results = [await team.run(task="Begin."), await team.run(), await team.run(task="More.")]
        await team.reset()
        return [*results, await team.run(task="Anew.", output_task_messages=False)]

    assert all(len(messages) >= 4 for messages, _ in await agree(program))


async def test_society_of_mind(agree):
    async def program(lib, model):
        return [await casts.society(lib, model, max_turns=2).run(task="Begin.")]

    ((messages, _),) = await agree(program)
    assert [message["source"] for message in messages[-2:]] == ["mind", "cat"]


async def test_magentic_one_through_a_stall_and_a_replan(agree):
    stuck = scripted_ledger("ann", "Again.", progress=False)
    lines = ["Notes 1", "Notes 2", scripted_ledger("ann", "Add."), scripted_call("add", a=1, b=2)]
    lines += [stuck, "Hm.", stuck, "Notes 3", "Notes 4", scripted_ledger("bob", "Try.")]
    lines += ["It is 3.", scripted_ledger("bob", satisfied=True, why="Found."), "Three."]

    async def program(lib, model):
        return [await casts.magentic_one(lib, model).run(task="Begin.")]

    ((messages, reason),) = await agree(program, lines)
    assert (messages[-1]["content"], reason) == ("Three.", "Found.")


async def test_a_graph_with_a_fan_out_a_join_and_a_loop(agree):
    async def program(lib, model):
        result = await casts.graph(lib, model, max_turns=2).run(task="Begin.")
        # AutoGen reports branches in whichever order they finish.
        return [sorted((m.source, m.type, m.to_model_text()) for m in chat(lib, result))]

    def chat(lib, result):
        return [m for m in result.messages if isinstance(m, lib.BaseChatMessage)]

    assert len((await agree(program))[0]) == 4


async def test_a_graph_that_loops_until_a_condition_and_then_runs_again(agree):
    async def program(lib, model):
        writer, critic, printer = (agent(lib, model, name) for name in ("w", "c", "p"))
        builder = lib.DiGraphBuilder().add_node(writer).add_node(critic).add_node(printer)
        builder.add_edge(writer, critic).add_edge(critic, printer, condition="OK")
        builder.add_edge(critic, writer, condition=lambda m: "OK" not in m.to_model_text())
        graph = builder.set_entry_point(writer).build()
        team = lib.GraphFlow(builder.get_participants(), graph, max_turns=9)
        return [await team.run(task="Begin."), await team.run(task="More.")]

    first, _ = await agree(program, ["a", "no", "b", "OK", "done", "c", "OK", "done"])
    assert first[1] == "Digraph execution is complete"


SELECTORS = {
    "no repeats": lambda lib: {},
    "selector_func": lambda lib: {"selector_func": lambda t: "cat" if len(t) == 1 else None},
    "candidate_func": lambda lib: {"candidate_func": lambda thread: ["bob"]},
    "context": lambda lib: {"model_context": lib.BufferedChatCompletionContext(1)},
    "streaming": lambda lib: {"model_client_streaming": True, "emit_team_events": True},
}


@pytest.mark.parametrize("option", SELECTORS)
async def test_selector_options(agree, option):
    async def program(lib, model):
        team = casts.selector(
            lib, model, max_turns=4, max_selector_attempts=9, **SELECTORS[option](lib)
        )
        return [await team.run(task="Begin.")]

    assert len((await agree(program))[0][0]) >= 5


async def test_a_swarm_hands_to_the_user_with_context_and_resumes(agree):
    async def program(lib, model):
        def to(target):
            return lib.Handoff(target=target, message=f"Over to {target}.")

        ann = agent(lib, model, "ann", tools=[add], handoffs=[to("bob")])
        bob = agent(lib, model, "bob", handoffs=[to("user")])
        stop = lib.HandoffTermination("user") | lib.TextMentionTermination("Bye")
        team = lib.Swarm([ann, bob], termination_condition=stop)
        reply = lib.HandoffMessage(source="user", target="bob", content="Yes.")
        return [await team.run(task="Begin."), await team.run(task=reply)]

    both = [scripted_call("add", a=1, b=2), scripted_call("transfer_to_bob")]
    first, _ = await agree(program, [both, scripted_call("transfer_to_user"), "Bye"])
    assert len(first[0][3]["context"]) == 2


def already_set(lib):
    condition = lib.ExternalTermination()
    condition.set()
    return condition


CONDITIONS = {
    "messages": lambda lib: lib.MaxMessageTermination(3),
    "messages and events": lambda lib: lib.MaxMessageTermination(5, include_agent_event=True),
    "mention": lambda lib: lib.TextMentionTermination("cat says"),
    "mention in the task": lambda lib: lib.TextMentionTermination("Begin"),
    "mention by source": lambda lib: lib.TextMentionTermination(".", sources=["cat"]),
    "stop message": lambda lib: lib.StopMessageTermination(),
    "tokens": lambda lib: lib.TokenUsageTermination(max_total_token=40),
    "prompt tokens": lambda lib: lib.TokenUsageTermination(max_prompt_token=10),
    "timeout": lambda lib: lib.TimeoutTermination(0),
    "external": already_set,
    "source": lambda lib: lib.SourceMatchTermination(["bob"]),
    "text message": lambda lib: lib.TextMessageTermination("cat"),
    "function call": lambda lib: lib.FunctionCallTermination("add"),
    "functional": lambda lib: lib.FunctionalTermination(lambda ms: ms[-1].source == "bob"),
    "or": lambda lib: lib.MaxMessageTermination(3) | lib.SourceMatchTermination(["bob"]),
    "and": lambda lib: lib.MaxMessageTermination(4) & lib.SourceMatchTermination(["ann"]),
}


@pytest.mark.parametrize("name", CONDITIONS)
async def test_a_condition_stops_at_the_same_point_and_resets(agree, name):
    async def program(lib, model):
        stop = CONDITIONS[name](lib)
        team = casts.round_robin(lib, model, termination_condition=stop, max_turns=6)
        task = [lib.TextMessage(source="user", content="Begin.")]
        task += [lib.StopMessage(source="user", content="Stop.")] * (name == "stop message")
        return [await team.run(task=task), await team.run()]

    (_, reason), _ = await agree(program)
    assert "turns" not in reason


class Sum(BaseModel):
    total: int


CALL = scripted_call("add", a=1, b=2)
OPTIONS = {
    "summary": ({}, [[CALL, scripted_call("add", a=3, b=4)]]),
    "no system message": ({"system_message": None}, ["Hi."]),
    "reflection": ({"reflect_on_tool_use": True}, [CALL, "Three."]),
    "iterations, ending in text": ({"max_tool_iterations": 3}, [CALL, CALL, "Three."]),
    "iterations, used up": ({"max_tool_iterations": 2}, [CALL, CALL]),
    "format": ({"tool_call_summary_format": "{tool_name}{arguments}={result} {is_error}"}, [CALL]),
    "formatter": ({"tool_call_summary_formatter": lambda c, r: f"{c.name}!{r.content}"}, [CALL]),
    "structured": (
        {"tools": [], "output_content_type": Sum, "output_content_type_format": "Sum {total}"},
        ['{"total": 3}'],
    ),
    "thought beside a call": (
        {},
        [
            {
                "content": "Let me add.",
                "tool_calls": [
                    {
                        "id": "1",
                        "type": "function",
                        "function": {"name": "add", "arguments": CALL.arguments},
                    }
                ],
            }
        ],
    ),
    "reasoning": ({}, [{"content": "Three.", "reasoning_content": "One and two."}]),
}


@pytest.mark.parametrize("name", OPTIONS)
async def test_assistant_options(agree, name):
    options, lines = OPTIONS[name]

    async def program(lib, model):
        ann = agent(lib, model, "ann", **{"tools": [add], **options})
        return [await ann.run(task="Begin.")]

    assert (await agree(program, lines))[0][0][-1]["source"] == "ann"


async def test_streamed_chunks_are_yielded_but_not_kept(agree):
    async def program(lib, model):
        ann = agent(lib, model, "ann", model_client_stream=True)
        team = lib.RoundRobinGroupChat([ann], max_turns=1)
        *items, result = [item async for item in team.run_stream(task="Begin.")]
        assert items[1].full_message_id == items[-1].id
        return [[(m.type, m.content) for m in some] for some in (items, result.messages)]

    streamed, kept = await agree(program, ["One two three."])
    assert (len(streamed), len(kept)) == (5, 2)


@pytest.mark.parametrize("kind", ["Buffered", "HeadAndTail"])
async def test_model_contexts(agree, server, kind):
    async def program(lib, model):
        context = getattr(lib, f"{kind}ChatCompletionContext")(*[2, 3][: 1 + (kind != "Buffered")])
        ann = agent(lib, model, "ann", model_context=context)
        await lib.RoundRobinGroupChat([ann], max_turns=8).run(task="Begin.")
        shown = await context.get_messages()
        return [[message.content for message in shown if message.source != "System"]]

    assert (await agree(program, "abcdefgh", requests=False))[0][-2:] == ["g", "h"]


async def test_an_image_and_on_messages(agree):
    async def program(lib, model):
        picture = lib.Image(PIL.Image.new("RGB", (2, 2)))
        message = lib.MultiModalMessage(source="user", content=["What is it?", picture])
        ann = agent(lib, model, "ann", tools=[add])
        response = await ann.on_messages([message], lib.CancellationToken())
        return [response.chat_message.content, [m.type for m in response.inner_messages]]

    assert (await agree(program, [CALL]))[0] == "3"


async def test_memory(agree, server):
    async def program(lib, model):
        memory = lib.ListMemory()
        await memory.add(lib.MemoryContent(content="Likes tea.", mime_type=lib.MemoryMimeType.TEXT))
        result = await agent(lib, model, "ann", memory=[memory]).run(task="Begin.")
        assert "1. Likes tea." in str(server.requests[0]["messages"])
        return [result]

    assert (await agree(program, ["Tea."], requests=False))[0][0][1]["type"] == "MemoryQueryEvent"


async def test_a_user_proxy_and_a_message_filter(agree):
    async def program(lib, model):
        async def typed(prompt, token):
            return "Async."

        last_of_me = lib.PerSourceFilter(source="me", position="last", count=1)
        members = [
            lib.UserProxyAgent("me", input_func=lambda prompt: "Sync."),
            lib.UserProxyAgent("you", input_func=typed),
            lib.MessageFilterAgent(
                "ann", agent(lib, model, "ann"), lib.MessageFilterConfig(per_source=[last_of_me])
            ),
        ]
        return [await lib.RoundRobinGroupChat(members, max_turns=3).run(task="Begin.")]

    assert len((await agree(program))[0][0]) == 6


@pytest.mark.parametrize("only_last", [False, True])
async def test_an_agent_and_a_team_as_tools(agree, only_last):
    async def program(lib, model):
        pair = lib.RoundRobinGroupChat([agent(lib, model, name) for name in "xy"], max_turns=2)
        tools = [
            lib.AgentTool(agent(lib, model, "bob"), only_last),
            lib.TeamTool(pair, "pair", "Two heads.", only_last),
        ]
        ann = agent(lib, model, "ann", tools=tools, max_tool_iterations=2)
        return [await lib.RoundRobinGroupChat([ann], max_turns=1).run(task="Begin.")]

    lines = [
        scripted_call("bob", task="One."),
        "B.",
        scripted_call("pair", task="Two."),
        "X.",
        "Y.",
    ]
    assert (await agree(program, lines))[0][0][-1]["content"].endswith("Y.")


async def test_a_custom_agent_with_its_own_state(agree):
    async def program(lib, model):
        class CountState(lib.BaseState):
            type: str = "CountState"
            count: int = 0

        class Counter(lib.BaseChatAgent):
            count = 0
            produced_message_types = (lib.TextMessage,)

            async def on_messages(self, messages, cancellation_token):
                self.count += len(messages) + 1
                reply = lib.TextMessage(source=self.name, content=str(self.count))
                return lib.Response(chat_message=reply)

            async def on_reset(self, cancellation_token):
                self.count = 0

            async def save_state(self):
                return CountState(count=self.count).model_dump()

            async def load_state(self, state):
                self.count = CountState.model_validate(state).count

        first, second = (
            lib.RoundRobinGroupChat([Counter(name, "Counts.") for name in "ab"], max_turns=3)
            for _ in range(2)
        )
        await first.run(task="Begin.")
        await second.load_state(await first.save_state())
        return [await second.run()]

    assert [message["content"] for message in (await agree(program))[0][0]] == ["5", "6", "7"]
