"""The jobs in AgentChat's API, which magnb and AutoGen share. `api` holds the classes."""

import json
import time
from pathlib import Path
from typing import Any

from benchmarks.contestants import INSTRUCTIONS, MEMBERS, TASK, cpu_a_turn, reply

ABLE = {
    "vision": False,
    "function_calling": True,
    "json_output": True,
    "structured_output": True,
    "family": "unknown",
}


def model(api: Any, url: str, name: str = "member") -> Any:
    return api.OpenAIChatCompletionClient(model=name, base_url=url, api_key="none", model_info=ABLE)


def members(api: Any, client: Any, count: int = 4, **options: Any) -> list[Any]:
    return [
        api.AssistantAgent(name, client, description=text, system_message=INSTRUCTIONS, **options)
        for name, text in list(MEMBERS.items())[:count]
    ]


async def round_robin(api: Any, url: str, turns: int, stream: bool = False) -> float:
    client = model(api, url)

    async def run(turns: int) -> None:
        agents = members(api, client, 2, model_client_stream=stream)
        await api.RoundRobinGroupChat(agents, max_turns=turns).run(task=TASK)

    return await cpu_a_turn(run, turns)


async def magentic_one(api: Any, url: str, turns: int) -> None:
    coordinator = model(api, url, "coordinator")
    await api.MagenticOneGroupChat(members(api, model(api, url)), coordinator).run(task=TASK)


async def selector(api: Any, url: str, turns: int) -> None:
    agents, coordinator = members(api, model(api, url)), model(api, url, "coordinator")
    await api.SelectorGroupChat(agents, coordinator, max_turns=turns).run(task=TASK)


def long_team(api: Any, messages: int) -> Any:
    client = api.ReplayChatCompletionClient([reply(number) for number in range(messages)])
    return api.RoundRobinGroupChat(members(api, client), max_turns=messages)


async def snapshot(api: Any, path: str, messages: int) -> dict[str, float]:
    """The state after the last turn, as a JSON file."""
    team, fresh, file = long_team(api, messages), long_team(api, messages), Path(path)
    await team.run(task=TASK)
    started = time.process_time()
    file.write_text(json.dumps(await team.save_state(), default=str, separators=(",", ":")))
    saved = time.process_time()
    await fresh.load_state(json.loads(file.read_text()))
    return {
        "size": file.stat().st_size,
        "save": saved - started,
        "load": time.process_time() - saved,
    }
