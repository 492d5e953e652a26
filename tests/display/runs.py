"""Scripted teams whose runs exercise every part of the display."""

import json
import random

from bs4 import BeautifulSoup

from magnb import (
    AgentTool,
    AssistantAgent,
    CreateResult,
    DiGraphBuilder,
    GraphFlow,
    MagenticOneGroupChat,
    RequestUsage,
    RoundRobinGroupChat,
    SelectorGroupChat,
    SocietyOfMindAgent,
    Swarm,
    TextMentionTermination,
    scripted_call,
    scripted_ledger,
)
from magnb import ReplayChatCompletionClient as Script


def agent(name, *replies, **options):
    return AssistantAgent(name, Script(replies), **options)


def multiply(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


def look_up(item: str) -> str:
    """Find an item's price."""
    if item != "notebook":
        raise KeyError(item)
    return "$29"


def magentic_one():
    """Stalls twice, replans, and then finishes."""
    orchestrator = Script(
        [
            "- 347 students need one each.\n- The price must be looked up.",
            "1. shopper finds the price of a jotter.\n2. calculator multiplies it by 347.",
            scripted_ledger("shopper", "Find the price of a jotter.", why="It has the catalogue."),
            scripted_ledger("shopper", "Try the plural.", progress=False, why="No price yet."),
            scripted_ledger("shopper", "Again.", loop=True, why="The same search fails each time."),
            "- 347 students need one each.\n- The catalogue has no “jotter”.",
            "1. shopper finds the price of a notebook.\n2. calculator multiplies it by 347.",
            scripted_ledger("shopper", "Find the price of a notebook."),
            scripted_ledger("calculator", "Multiply 347 by 29."),
            scripted_ledger(satisfied=True, why="The total is known."),
            "At $29 each, 347 notebooks cost **$10,063**.",
        ]
    )
    searches = [scripted_call("look_up", item=item) for item in ("jotter", "jotters", "notebook")]
    members = [
        agent("shopper", *searches, tools=[look_up], description="Finds prices."),
        agent(
            "calculator",
            scripted_call("multiply", a=347, b=29),
            tools=[multiply],
            description="Does arithmetic.",
        ),
    ]
    return MagenticOneGroupChat(members, orchestrator, max_stalls=2)


def round_robin(verdict="Line two limps."):
    coded = "Counted with:\n```python\ndef beats(line):  # roughly\n    return len(line) // 3\n```"
    poet = agent("poet", "Rain on the *Seine*,\nand rain again.", "Rain on the Seine,\nagain.")
    critic = agent("critic", verdict, f"{coded}\nAPPROVE")
    until = TextMentionTermination("APPROVE")
    return RoundRobinGroupChat([poet, critic], termination_condition=until)


def selector():
    """The model's second choice takes two tries, and its third falls back."""
    chooser = Script(["writer", "writer or nobody", "editor", "hmm", "well", "no idea"])
    members = [agent("writer", "A draft.", "A rewrite."), agent("editor", "Cut it.")]
    return SelectorGroupChat([*members, agent("checker")], chooser, max_turns=3)


def swarm():
    members = [
        agent("triage", scripted_call("transfer_to_refunds"), handoffs=["refunds", "sales"]),
        agent("refunds", "Refunded. DONE", handoffs=["triage", "user"]),
        agent("sales", handoffs=["triage"]),
    ]
    return Swarm(members, termination_condition=TextMentionTermination("DONE"))


def graph():
    """Fans out to two reviewers at once, joins, and leaves one conditional edge untaken."""
    names = ("writer", "style", "facts", "editor", "printer", "lawyer")
    members = [agent(name, f"{name} says OK") for name in names]
    writer, style, facts, editor, printer, lawyer = members
    builder = DiGraphBuilder()
    for member in members:
        builder.add_node(member)
    builder.add_edge(writer, style).add_edge(writer, facts)
    builder.add_edge(style, editor).add_edge(facts, editor)
    builder.add_edge(editor, printer, condition="OK").add_edge(editor, lawyer, condition="RISK")
    return GraphFlow(members, builder.build())


def nested():
    """A team as a member, a society of mind, and an agent as a tool."""
    desk = RoundRobinGroupChat([agent("ann", "A."), agent("bob", "B.")], name="desk", max_turns=2)
    voices = RoundRobinGroupChat([agent("pro", "Yes."), agent("con", "No.")], max_turns=2)
    mind = SocietyOfMindAgent("mind", voices, Script(["On balance, yes."]))
    expert = AgentTool(agent("expert", "It is 42."))
    boss = agent("boss", scripted_call("expert", task="How many?"), tools=[expert])
    return RoundRobinGroupChat([desk, mind, boss], max_turns=3)


TEAMS = [magentic_one, round_robin, selector, swarm, graph, nested]


def prose(seed, length=400):
    """Text with a little Markdown in it, and another for each seed."""
    words = random.Random(seed).choices(
        ["the", "survey", "shows", "a", "rise", "of", "12%,"], k=length
    )
    return f"**Point {seed}.** {' '.join(words)}"[:length]


def ten_turns():
    """Magentic-One at an ordinary size: four members, and a reason for every answer."""
    names = ["reader", "coder", "checker", "writer"]
    ledgers = []
    for turn in range(11):
        ledger = scripted_ledger(names[turn % 4], prose(turn, 100), satisfied=turn == 10)
        answers = ledger.model_dump()
        for key, answer in answers.items():
            answer["reason"] = prose(f"{turn}{key[-3:]}", 60).replace("*", "")
        ledgers.append(json.dumps(answers))
    script = Script([prose("facts"), prose("plan"), *ledgers, prose("answer")])
    members = [agent(name, *(prose(f"{name}{n}") for n in range(3))) for name in names]
    return MagenticOneGroupChat(members, script)


def long_talk(turns, members=4, length=400):
    used = RequestUsage(100, 10)
    replies = [CreateResult(content=prose(turn, length), usage=used) for turn in range(turns)]
    speakers = [agent(f"agent_{m}", *replies[m::members]) for m in range(members)]
    return RoundRobinGroupChat(speakers, max_turns=turns)


def page(thing):
    """What a notebook shows for `thing`, parsed, without the style sheet."""
    soup = BeautifulSoup(thing._repr_html_(), "html.parser")
    soup.style.decompose()
    return soup


def words(element):
    return " ".join(element.get_text(" ").split())


def section(soup, title):
    return next(each for each in soup("section") if each.summary.text == title)
