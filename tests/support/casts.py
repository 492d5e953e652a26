"""Every kind of team, on scripted replies that depend only on what the model is sent.

Each builder takes a library (magnb or AutoGen) and a function that makes a model from a name, so
the same program can run on either, and a copy in another process says the same things.
"""

import asyncio
import zlib

import magnb
from magnb import scripted_call, scripted_ledger
from magnb.core.llm import text_of


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def line_for(name, texts, tools, wants_json, seed=0):
    """What the model `name` replies, given the texts of its request and the tools on offer."""
    dice = zlib.crc32(repr((seed, name, texts)).encode())
    if name == "orchestrator":
        if not wants_json:
            return f"Notes {dice % 100}."
        speaker = ["ann", "bob"][dice % 2]
        return scripted_ledger(speaker, f"Do step {dice % 100}.", progress=dice % 5 > 1)
    if name == "selector":
        return ["ann", "bob", "cat"][dice % 3]
    if tools and dice % 3:
        tool = tools[dice // 3 % len(tools)]
        return scripted_call(tool, a=dice % 10, b=2) if tool == "add" else scripted_call(tool)
    return f"{name} says {dice % 1000}."


class DiceModel(magnb.ChatCompletionClient):
    """Replies by `line_for`. `before_call` lets a test interrupt it."""

    origin = "scripted"

    def __init__(self, name, seed=0, before_call=None):
        super().__init__(name)
        self.seed, self.before_call = seed, before_call

    async def complete(self, request, on_text):
        if self.before_call:
            await self.before_call()
        await asyncio.sleep(0)
        tools = [tool["name"] for tool in request.tools if request.tool_choice != "none"]
        texts = [text_of(message) for message in request.messages]
        line = line_for(self.model, texts, tools, request.response_format, self.seed)
        return await magnb.ReplayChatCompletionClient([line]).complete(request, on_text)


def agent(lib, model, name, **options):
    settings = {"description": f"This is {name}.", "system_message": f"You are {name}."}
    return lib.AssistantAgent(name, model(name), **settings | options)


def trio(lib, model, tool=add):
    return [
        agent(lib, model, "ann", tools=[tool]),
        agent(lib, model, "bob", tools=[tool], reflect_on_tool_use=True, max_tool_iterations=2),
        agent(lib, model, "cat"),
    ]


def round_robin(lib, model, tool=add, **options):
    return lib.RoundRobinGroupChat(trio(lib, model, tool), **options)


def selector(lib, model, tool=add, **options):
    return lib.SelectorGroupChat(trio(lib, model, tool), model("selector"), **options)


def swarm(lib, model, tool=add, **options):
    def to(target):
        return lib.Handoff(target=target, description="Pass on.", message=f"Over to {target}.")

    members = [
        agent(lib, model, "ann", tools=[tool], handoffs=[to("bob"), to("cat")]),
        agent(lib, model, "bob", tools=[tool], handoffs=[to("cat")]),
        agent(lib, model, "cat", tools=[tool], handoffs=[to("ann")]),
    ]
    return lib.Swarm(members, **options)


def magentic_one(lib, model, tool=add, **options):
    members = trio(lib, model, tool)[:2]
    patience = {"max_replans": 100} if lib is magnb else {}
    return lib.MagenticOneGroupChat(
        members, model("orchestrator"), max_stalls=2, **patience, **options
    )


def graph(lib, model, tool=add, **options):
    """ann fans out to bob and cat, who join at dan, who sends it round again."""
    ann, bob, cat = trio(lib, model, tool)
    dan, eve = agent(lib, model, "dan"), agent(lib, model, "eve")
    builder = lib.DiGraphBuilder()
    for member in (ann, bob, cat, dan, eve):
        builder.add_node(member)
    builder.add_edge(ann, bob).add_edge(ann, cat).add_edge(bob, dan).add_edge(cat, dan)
    builder.add_edge(dan, ann, condition="says").add_edge(dan, eve, condition="never")
    builder.set_entry_point(ann)
    return lib.GraphFlow(builder.get_participants(), builder.build(), **options)


def nested(lib, model, tool=add, **options):
    ann, bob, cat = trio(lib, model, tool)
    pair = lib.RoundRobinGroupChat([ann, bob], name="pair", max_turns=3)
    return lib.RoundRobinGroupChat([pair, cat], **options)


def society(lib, model, tool=add, **options):
    ann, bob, cat = trio(lib, model, tool)
    pair = lib.RoundRobinGroupChat([ann, bob], max_turns=2)
    mind = lib.SocietyOfMindAgent("mind", pair, model("mind"))
    return lib.RoundRobinGroupChat([mind, cat], **options)


TEAMS = [round_robin, selector, swarm, magentic_one, graph, nested, society]


def transcript(messages):
    """Messages without their ids and times."""
    return [(m.type, m.source, repr(getattr(m, "content", None))) for m in messages]


def says(name, *lines, **options):
    """An agent with a script of its own."""
    return magnb.AssistantAgent(name, magnb.ReplayChatCompletionClient(lines), **options)


def sent(participant, call=-1):
    """The texts of a request that a participant's scripted model received."""
    return [text_of(message) for message in participant.model_client.requests[call].messages]
