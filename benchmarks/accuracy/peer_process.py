"""Run one task with AutoGen or smolagents, at the library's default settings.

`python -m benchmarks.accuracy.peer_process` reads one job as JSON from stdin. It writes the
attempt so far as a JSON line after the imports, after each step, and at the end with an `outcome`.
"""

import asyncio
import inspect
import json
import os
import sys
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from benchmarks.accuracy.task_sets import ActionLog, build_agents, build_tools

SAMPLING = {"temperature": 0, "max_tokens": 512}  # LocalModel's defaults.
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}

Job = dict[str, Any]
Runner = Callable[[], tuple[str, str]]
"""Runs the task, and returns the outcome and the answer."""


def build_autogen(job: Job, log: ActionLog, record_step: Callable[[str], None]) -> Runner:
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.base import TaskResult
    from autogen_agentchat.teams import MagenticOneGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    features = {"function_calling": True, "json_output": True, "structured_output": True}
    model = OpenAIChatCompletionClient(
        model="local",
        model_info={"vision": False, "family": "unknown", **features},
        base_url=job["base_url"],
        api_key=job["api_key"],
        **SAMPLING,
    )
    team = MagenticOneGroupChat(build_agents(AssistantAgent, model, job["members"], log), model)

    async def run_team() -> tuple[str, str]:
        async for item in team.run_stream(task=job["task"]):
            if not isinstance(item, TaskResult):
                record_step(f"{item.source}: {item.to_text()}")
        is_at_limit = (item.stop_reason or "").startswith(("Max rounds", "Maximum number"))
        return "unfinished" if is_at_limit else "complete", item.messages[-1].to_text()

    # Unlike asyncio.run, this does not wait for the team's remaining tasks after an error.
    return lambda: asyncio.new_event_loop().run_until_complete(run_team())


def build_smolagents(job: Job, log: ActionLog, record_step: Callable[[str], None]) -> Runner:
    from smolagents import CodeAgent, OpenAIServerModel

    def record_action_step(step: Any) -> None:
        record_step(f"agent: {step.model_output}\nobservation: {step.error or step.observations}")

    model = OpenAIServerModel("local", api_base=job["base_url"], api_key=job["api_key"], **SAMPLING)
    tools = [convert_to_smolagents(function) for function in build_tools(job["members"], log)]
    agent = CodeAgent(tools, model, step_callbacks=[record_action_step])

    def run_agent() -> tuple[str, str]:
        result = agent.run(job["task"], return_full_result=True)
        return "complete" if result.state == "success" else "unfinished", str(result.output)

    return run_agent


def convert_to_smolagents(function: Callable[..., Any]) -> Any:
    """Wrap `function` in a `Tool`. `smolagents.tool` needs source code, which it does not have."""
    from smolagents import Tool

    def build_schema(annotation: Any) -> dict[str, Any]:
        if get_origin(annotation) is Literal:
            # CodeAgent's prompt omits `enum`, so the description lists the allowed values.
            values = list(get_args(annotation))
            return {"type": "string", "enum": values, "description": f"One of {values}."}
        json_type = JSON_TYPES.get(get_origin(annotation) or annotation, "any")
        return {"type": json_type, "description": ""}

    signature = inspect.signature(function)

    class FunctionTool(Tool):
        name = function.__name__
        description = function.__doc__
        inputs = {p.name: build_schema(p.annotation) for p in signature.parameters.values()}  # noqa: RUF012
        output_type = build_schema(signature.return_annotation)["type"]
        forward = staticmethod(function)

    return FunctionTool()


def main() -> None:
    import openai.resources.chat  # noqa: F401  # Otherwise imported by the first, timed, request.

    job = json.load(sys.stdin)
    output, sys.stdout = sys.stdout, sys.stderr  # smolagents logs to stdout.
    attempt: dict[str, Any] = {"actions": [], "transcript": []}

    def write_attempt(**fields: str) -> None:
        print(json.dumps(attempt | fields), file=output, flush=True)

    def record_step(text: str) -> None:
        attempt["transcript"].append(text)
        write_attempt()

    build_runner = {"autogen": build_autogen, "smolagents": build_smolagents}[job["contestant"]]
    run_task = build_runner(job, attempt["actions"], record_step)
    write_attempt()
    try:
        outcome, answer = run_task()
    except Exception as error:
        record_step(repr(error)[:500])
        outcome, answer = "error", ""
    write_attempt(outcome=outcome, answer=answer)
    os._exit(0)  # Interpreter shutdown would wait for threads, and count as task time.


if __name__ == "__main__":
    main()
