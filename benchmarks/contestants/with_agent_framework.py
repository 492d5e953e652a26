from typing import Any

from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import GroupChatBuilder, MagenticBuilder

from benchmarks.contestants import INSTRUCTIONS, MEMBERS, TASK, cpu_a_turn


def model(url: str, name: str = "member") -> Any:
    return OpenAIChatCompletionClient(name, base_url=url, api_key="none")


def members(client: Any, count: int = 4) -> list[Any]:
    chosen = list(MEMBERS.items())[:count]
    return [Agent(client, INSTRUCTIONS, name=name, description=text) for name, text in chosen]


async def round_robin(url: str, turns: int, stream: bool = False) -> float:
    client, names = model(url), list(MEMBERS)

    async def run(turns: int) -> None:
        workflow = GroupChatBuilder(
            participants=members(client, 2),
            selection_func=lambda state: names[state.current_round % 2],
            max_rounds=turns,
        ).build()
        workflow._runner._max_iterations = 10 * turns  # The builder has no setting for it.
        if stream:
            async for _ in workflow.run(TASK, stream=True):
                pass
        else:
            await workflow.run(TASK)

    return await cpu_a_turn(run, turns)


async def magentic_one(url: str, turns: int) -> None:
    manager = Agent(model(url, "coordinator"), name="manager")
    await MagenticBuilder(participants=members(model(url)), manager_agent=manager).build().run(TASK)


async def selector(url: str, turns: int) -> None:
    manager, agents = Agent(model(url, "coordinator"), name="manager"), members(model(url))
    builder = GroupChatBuilder(participants=agents, orchestrator_agent=manager, max_rounds=turns)
    await builder.build().run(TASK)
