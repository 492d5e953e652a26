"""How much of what a coordinator is sent a prefix cache cannot serve."""

import json
from collections.abc import Iterator
from typing import Any

import magnb
from benchmarks.contestants import MEMBERS, reply
from benchmarks.measuring import Table
from benchmarks.peers import run_job
from magnb.runs.blocking import blocking
from magnb.runs.checkpoints import shared_prefix
from tests.support.server import ScriptedServer

TURNS = 11
FRAMEWORKS = ["magnb", "AutoGen", "Agent Framework"]
JOBS = {"Magentic-One": "magentic_one", "Selector": "selector"}
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

Prompt = list[tuple[str, str]]


def measure() -> Iterator[Table]:
    yield _table("Characters of the coordinator's prompts that no earlier prompt began with", _new)


def measure_tokens() -> Iterator[Table]:
    yield _table("Tokens of the coordinator's prompts that llama-server evaluated", _evaluated)


def _table(title: str, count: Any) -> Table:
    table = Table(f"{title}: four agents, {TURNS} turns", ["Team", *FRAMEWORKS, "AutoGen ÷ magnb"])
    for label, job in JOBS.items():
        counts = [count(_prompts(framework, job)) for framework in FRAMEWORKS]
        table.add(label, *counts, counts[1] / counts[0])
    return table


def _prompts(framework: str, job: str) -> list[Prompt]:
    """What the coordinator is sent in a run with a fixed plot."""
    turns = 0

    def script(body: dict[str, Any]) -> Any:
        nonlocal turns
        speaker = list(MEMBERS)[turns % len(MEMBERS)]
        if body["model"] == "member":
            turns += 1
        elif job == "selector":
            choice = {"terminate": False, "reason": "It is their turn.", "next_speaker": speaker}
            return json.dumps(choice) if "response_format" in body else speaker
        elif "response_format" in body or "is_request_satisfied" in _text(body["messages"][-1]):
            instruction = f"Please do step {turns + 1} of the plan."
            return magnb.scripted_ledger(speaker, instruction, satisfied=turns == TURNS, why="So.")
        return reply(len(server.requests))

    with ScriptedServer() as server:
        server.script = script
        run_job(framework, job, url=server.url, turns=TURNS)
    if turns != TURNS:
        raise RuntimeError(f"{framework} took {turns} turns, not {TURNS}.")
    asked = [body["messages"] for body in server.requests if body["model"] == "coordinator"]
    return [[(message["role"], _text(message)) for message in messages] for messages in asked]


def _text(message: dict[str, Any]) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _new(prompts: list[Prompt]) -> int:
    """With a cache that forgets nothing."""
    texts = [list("".join(f"<{role}>{text}" for role, text in prompt)) for prompt in prompts]
    return sum(
        len(text) - max((shared_prefix(old, text) for old in texts[:index]), default=0)
        for index, text in enumerate(texts)
    )


def _evaluated(prompts: list[Prompt]) -> int:
    """By the server's own count, starting from an empty cache."""
    model, total = magnb.LocalModel(SMALL_MODEL, max_tokens=1), 0
    kinds = {"system": magnb.SystemMessage, "assistant": magnb.AssistantMessage}
    try:
        for prompt in prompts:
            messages = [
                kinds.get(role, magnb.UserMessage)(content=text, source="user")
                for role, text in prompt
            ]
            answer = blocking(model.create(messages))
            total += answer.usage.prompt_tokens - answer.cached_tokens
    finally:
        model.unload()
    return total
