"""An agent's tools and handoffs: what its model is offered, and how the calls are answered."""

import asyncio
import json
from collections.abc import Collection, Sequence
from contextvars import ContextVar

from magnb import prompts
from magnb.agents.handoff import Handoff
from magnb.core.errors import unknown
from magnb.core.llm import FunctionCall, FunctionExecutionResult, ToolSchema
from magnb.core.questions import Question
from magnb.core.text import fill
from magnb.runs.cancellation import CancellationToken
from magnb.runs.participant import Say
from magnb.runs.people import ask_person
from magnb.tools.outputs import MAX_OUTPUT, PICTURE_SHOWN, clip, show
from magnb.tools.workbench import ToolResult, Workbench

current_say: ContextVar[Say | None] = ContextVar("current_say", default=None)
"""Lets a tool that runs an agent or a team add its messages to the calling agent's stream."""


class Toolbox:
    def __init__(
        self,
        owner: str,
        workbenches: Sequence[Workbench],
        handoffs: Sequence[Handoff | str],
        require_approval: bool | Collection[str],
        max_output: int = MAX_OUTPUT,
    ) -> None:
        if max_output < 1:
            raise ValueError(f"max_tool_output must be at least 1, not {max_output}.")
        self._max_output = max_output
        self.owner = owner
        self.workbenches = list(workbenches)
        listed = [Handoff(target=each) if isinstance(each, str) else each for each in handoffs]
        self.handoffs = {handoff.name: handoff for handoff in listed}
        self._require_approval = require_approval
        self._workbench_of: dict[str, Workbench] = {}
        names = [tool["name"] for tool in self.known_tools()] + [each.name for each in listed]
        if len(set(names)) < len(names):
            raise ValueError(f"The tools and handoffs of {owner} need unique names: {names}.")

    def known_tools(self) -> list[ToolSchema]:
        return [tool for workbench in self.workbenches for tool in workbench.known_tools()]

    async def offer(self) -> list[ToolSchema]:
        """The schemas for the next model call. A workbench's tools may change between calls."""
        tools, self._workbench_of = [], {}
        for workbench in self.workbenches:
            for tool in await workbench.list_tools():
                if self._workbench_of.setdefault(tool["name"], workbench) is not workbench:
                    raise ValueError(f"Two workbenches of {self.owner} have a {tool['name']!r}.")
                tools.append(tool)
        # A misspelt name would otherwise let the tool that was meant run unapproved.
        for name in () if isinstance(self._require_approval, bool) else self._require_approval:
            if name not in self._workbench_of:
                raise ValueError(f"require_approval: {unknown('tool', name, self._workbench_of)}")
        return tools + [handoff.tool_schema for handoff in self.handoffs.values()]

    def handoff_in(self, calls: Sequence[FunctionCall]) -> Handoff | None:
        """The handoff that a reply takes: its first."""
        return next((self.handoffs[c.name] for c in calls if c.name in self.handoffs), None)

    async def run(
        self,
        calls: Sequence[FunctionCall],
        results: list[FunctionExecutionResult | None],
        token: CancellationToken,
    ) -> None:
        """Run, all at once, each call that has no result yet. Fill in `results` as they finish."""

        async def run_one(index: int) -> None:
            results[index] = await self._answer(calls[index], self.handoff_in(calls), token)

        open_calls = [index for index, result in enumerate(results) if result is None]
        for index in list(open_calls):  # A person answers one question at a time.
            if (refusal := await self._refusal(calls[index])) is not None:
                results[index] = result_of(calls[index], refusal, is_error=True)
                open_calls.remove(index)
        try:
            async with asyncio.TaskGroup() as group:
                for index in open_calls:
                    group.create_task(run_one(index))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from errors.exceptions[0].__cause__
        if None in results:  # A tool was cancelled from within, as by Interrupt at its prompt.
            raise asyncio.CancelledError

    async def _refusal(self, call: FunctionCall) -> str | None:
        if (workbench := self._workbench_of.get(call.name)) is None:
            return None
        chosen = self._require_approval
        needed = chosen if isinstance(chosen, bool) else call.name in chosen
        if not needed and not workbench.requires_approval(call.name):
            return None
        question = Question(
            kind="approval",
            source=self.owner,
            prompt=f"May I call {call.name}?",
            subject=call.arguments,
            language="json",
        )
        answer = await ask_person(question)
        if answer.action == "approve":
            return None
        return f"The user refused this call. {answer.text}".strip()

    async def _answer(
        self, call: FunctionCall, taken: Handoff | None, token: CancellationToken
    ) -> FunctionExecutionResult:
        if taken is not None and call.name in self.handoffs:
            if call.name == taken.name:
                return result_of(call, taken.message)
            return result_of(call, fill(prompts.HANDOFF_NOT_TAKEN, target=taken.target), True)
        result = await self._call(call, token)
        show(result.media, self.owner, call.id)
        text = clip(result.to_text(PICTURE_SHOWN), self._max_output)
        return result_of(call, text, result.is_error)

    async def _call(self, call: FunctionCall, token: CancellationToken) -> ToolResult:
        def failure(text: str) -> ToolResult:
            return ToolResult.of_text(call.name, f"Error: {text}", is_error=True)

        if (workbench := self._workbench_of.get(call.name)) is None:
            return failure(unknown("tool", call.name, [*self._workbench_of, *self.handoffs]))
        try:
            # Broken JSON is never repaired: a cut-off path would become a valid, wrong one.
            arguments = json.loads(call.arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            return failure(f"the arguments are not valid JSON: {error}")
        if not isinstance(arguments, dict):
            return failure("the arguments must be a JSON object.")
        return await workbench.call_tool(call.name, arguments, token, call.id)


def result_of(call: FunctionCall, text: str, is_error: bool = False) -> FunctionExecutionResult:
    return FunctionExecutionResult(content=text, name=call.name, call_id=call.id, is_error=is_error)
