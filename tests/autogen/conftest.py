"""The same program on magnb and on the real AutoGen 0.7.5, against one scripted HTTP server."""

import importlib
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

import magnb
from tests.support.casts import line_for

INFO = {
    "vision": True,
    "function_calling": True,
    "json_output": True,
    "structured_output": True,
    "multiple_system_messages": True,
    "family": "unknown",
}
MANAGERS = ("orchestrator", "selector", "mind")
MODULES = [
    *(f"autogen_core{part}" for part in ("", ".memory", ".model_context", ".models", ".tools")),
    *(f"autogen_agentchat.{part}" for part in ("agents", "base", "conditions", "messages")),
    *(f"autogen_agentchat.{part}" for part in ("state", "teams", "tools", "ui")),
    "autogen_ext.models.openai",
]


@pytest.fixture(scope="session")
def autogen():
    """AutoGen's public names in one namespace, as magnb has them."""
    modules = map(importlib.import_module, MODULES)
    return SimpleNamespace(**{name: getattr(m, name) for m in modules for name in m.__all__})


def words(message):
    """A request's message without the speaker's name, which the two libraries send differently."""
    content = message.get("content") or ""
    parts = [content] if isinstance(content, str) else [p.get("text", "[image]") for p in content]
    text = " ".join(filter(None, (re.sub(r"^\w+ said:\s*", "", part) for part in parts)))
    calls = [
        (c["function"]["name"], c["function"]["arguments"]) for c in message.get("tool_calls", [])
    ]
    return message["role"], text if message["role"] == "user" else content, calls


def heard(body):
    """What a member's model was shown. Managers' prompts are each library's own."""
    messages = [words(message) for message in body["messages"]]
    nudge = ("user", "Go on.", [])  # Sent because some providers want the roles to alternate.
    return [m for m in messages if m != nudge and not is_task_ledger(m[1])]


def is_task_ledger(text):
    return "Notes" in text and len(text) > 20


@pytest.fixture
async def stage(server):
    """Gives a function from a library to its model maker, and scripts the server."""
    clients, asked = [], {}

    def script(body):
        name = body["model"]
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        tools = [] if body.get("tool_choice") == "none" else tools
        if name in MANAGERS:
            texts = asked[name] = asked.get(name, 0) + 1
        else:
            texts = heard(body)
        line = line_for(name, texts, tools, "response_format" in body, seed=2)
        is_call = isinstance(line, magnb.FunctionCall)
        return replace(line, id=f"call_{len(texts)}") if is_call else line

    def models_for(lib):
        asked.clear()
        server.requests.clear()

        def model(name):
            options = {"base_url": server.url, "api_key": "none", "model_info": INFO}
            clients.append(lib.OpenAIChatCompletionClient(model=name, **options))
            return clients[-1]

        return model

    server.script = script
    yield models_for
    for client in clients:
        await client.close()


@pytest.fixture
def agree(autogen, server, stage):
    """Runs `program(lib, model)` on both, and checks that results and requests are the same."""

    async def check(program, lines=None, requests=True):
        seen = []
        for lib in (autogen, magnb):
            model = stage(lib)
            if lines is not None:
                server.script = list(lines)
            results = await program(lib, model)
            by_model = sorted(server.requests, key=lambda body: body["model"])
            asked = [
                (body["model"], None if body["model"] in MANAGERS or not requests else heard(body))
                for body in by_model
            ]
            seen.append(([outline(result) for result in results], asked))
        assert seen[1][0] == seen[0][0]
        assert seen[1][1] == seen[0][1]
        return seen[1][0]

    return check


def outline(result):
    """A result without its ids and times, and without what each library words in its own way."""
    if not hasattr(result, "messages"):
        return result
    messages = []
    for message in result.messages:
        fields = message.dump()
        del fields["id"], fields["created_at"]
        fields.pop("request_id", None)
        if is_task_ledger(str(fields["content"])):
            fields["content"] = re.findall(r"Notes \d+", fields["content"])
        messages.append(fields)
    return messages, result.stop_reason
