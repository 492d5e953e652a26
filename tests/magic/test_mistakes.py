"""Every mistake is a UsageError of one line, before any model is called."""

import pytest
from IPython.core.error import UsageError

import magnb


def front(text, line=""):
    return f"%%team {line}\n---\n{text}\n---\nGo."


def agent(text, line=""):
    return front(f"agents:\n  a: {text}", line)


MISTAKES = [
    ("%%team crwe\nGo.", "Did you mean 'crew'?"),
    ("%%team roundrobin poet\nGo.", "Did you mean 'round-robin'?"),
    ("%%team selector poet critc\nGo.", "Did you mean 'critic'?"),
    ("%%team poet selector\nGo.", "The kind of team comes first"),
    ("%%team city\nGo.", "city is of type str"),
    ("%%team selector poet\nGo.", "at least two"),
    ("%%team round-robin poet poet\nGo.", "'poet' is used twice"),
    ("%%team --max-turn 3\nGo.", "Did you mean '--max-turns'?"),
    ("%%team --max-turns 0\nGo.", "from 1 up"),
    ("%%team --until\nGo.", "expected one argument"),
    ("%%team --until ''\nGo.", "cannot be empty"),
    ("%%team --until 'open\nGo.", "quote is not closed"),
    ("%%team -o 1st\nGo.", "a variable's name"),
    ("%%team --model modle\nGo.", "Did you mean 'model'?"),
    ("%%team --model poet\nGo.", "A model is a client or a name"),
    ("%%team crew --model model\nGo.", "already has its models"),
    ("%%team round-robin poet critic --model model\nGo.", "would do nothing"),
    ("%%team crew --review-plan\nGo.", "for a Magentic-One team"),
    ("%%team poet --max-turns 2\nGo.", "for a team"),
    ("%%team poet --step\nGo.", "single agent"),
    ("%%team --record a --replay b\nGo.", "not both"),
    ("%%team --replay absent.jsonl\nGo.", "absent.jsonl"),
    ("%%team --folder absent\nGo.", "absent"),
    ("%%team --autosave .\nGo.", "folder"),
    ("%team", "no task"),
    ("%%team crew\n", "no task"),
    ("%team crew --reset", "give a new one"),
    ("%%team\nIn {{ctiy}}.", "Did you mean 'city'?"),
    ("%%team\nIn {{city.name}}.", "put city.name in one first"),
    ("%%team\n---\nagents:\n  a: b\nGo.", "no second ---"),
    ("%%team\nagents:\n  a: b\n---\nGo.", "make --- the first line"),
    ("%%team\n```yaml\n---\nagents:\n  a: b\n---\n```\nGo.", "the first line below"),
    (front("agnets:\n  a: b"), "Did you mean 'agents'?"),
    (front("Just some words."), "starts with the line 'agents:'"),
    (front("agents: [a, b]"), "name: instructions"),
    (front("agents:\n  a: b\n  a: c"), "Line 3 of the front matter: 'a' is there twice"),
    (front("agents:\n  a: b\nAGENTS:\n  c: d"), "'agents' twice"),
    (front("agents:\n\ta: b"), "Indent with spaces"),
    (front("agents:\n  my poet: b"), "unlike 'my poet'"),
    (front("agents:\n  {{city}}: b"), "unlike '{{city}}'"),
    (front("a: &a [x, x]\nb: &b [*a, *a]\nagents: [*b, *b]"), "starts with &"),
    (agent("!!python/object/apply:os.getcwd []"), "starts with &, * or !"),
    (agent("[" * 20_000), "nested more than 8"),
    (agent("x" * 100_000), "over 100,000 characters"),
    (agent("Rule one: rhyme."), "put quotes round"),
    (agent("You are the #1 poet."), "would start a comment"),
    (agent("bell \a"), "control character"),
    (agent("{tool: [count]}"), "Did you mean 'tools'?"),
    (agent("{tools: [cuont]}"), "Did you mean 'count'?"),
    (agent("{tools: [city]}"), "not a function"),
    (agent("{max_tool_iterations: many}"), "max_tool_iterations"),
    (agent("{handoffs: [user]}"), "only a swarm"),
    (agent("{handoffs: [peot]}", "swarm poet"), "Did you mean 'poet'?"),
    ("%%team swarm poet critic\nGo.", "has no handoffs"),
]


@pytest.mark.parametrize(("cell", "advice"), MISTAKES, ids=[advice for _, advice in MISTAKES])
def test_a_mistake_is_one_line_that_says_what_to_do(session, cell, advice):
    model = session.script()
    crew = magnb.RoundRobinGroupChat(session.agents(poet=[], critic=[]))
    session.variables.update(crew=crew, city="Oslo", count=lambda: 1)
    with pytest.raises(UsageError) as raised:
        session.run(cell)
    assert advice in str(raised.value)
    assert "\n" not in str(raised.value)
    assert model.requests == []
