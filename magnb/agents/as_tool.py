"""An agent or a team as another agent's tool."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from pydantic import BaseModel, Field

from magnb.agents.toolbox import current_say
from magnb.core.messages import BaseChatMessage
from magnb.runs.cancellation import CancellationToken
from magnb.runs.participant import Participant
from magnb.runs.result import TaskResult
from magnb.tools.base import BaseTool


class _Task(BaseModel):
    task: str = Field(description="What to do, with every detail that is needed.")


class TeamTool(BaseTool[_Task, TaskResult]):
    """Gives a team a task. The result is all that its members said, or only the last message."""

    def __init__(
        self,
        team: Participant,
        name: str,
        description: str,
        return_value_as_last_message: bool = False,
    ) -> None:
        super().__init__(_Task, TaskResult, name, description, strict=True)
        self._worker = team
        self._only_last = return_value_as_last_message
        self._one_at_a_time = asyncio.Lock()  # A model may call the same tool twice at once.

    async def run(self, args: _Task, cancellation_token: CancellationToken) -> TaskResult:
        say = current_say.get()
        stream = self._worker.run_stream(task=args.task, cancellation_token=cancellation_token)
        async with self._one_at_a_time, aclosing(stream):
            async for item in stream:
                if isinstance(item, TaskResult):
                    result = item
                elif say is not None:
                    say(item)
        return result

    def return_value_as_string(self, value: TaskResult) -> str:
        said = [message for message in value.messages if isinstance(message, BaseChatMessage)]
        if self._only_last:
            return said[-1].to_model_text()
        return "\n\n".join(f"{m.source}: {m.to_model_text()}" for m in said if m.source != "user")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_one_at_a_time": asyncio.Lock()}  # A lock belongs to its loop.

    async def save_state_json(self) -> Mapping[str, Any]:
        return await self._worker.save_state()

    async def load_state_json(self, state: Mapping[str, Any]) -> None:
        await self._worker.load_state(state)


class AgentTool(TeamTool):
    """Gives an agent a task. The tool has the agent's name and description."""

    def __init__(self, agent: Participant, return_value_as_last_message: bool = False) -> None:
        super().__init__(agent, agent.name, agent.description, return_value_as_last_message)
