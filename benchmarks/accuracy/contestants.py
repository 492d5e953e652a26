"""The contestants. Each runs one task with new agents, at its library's default settings."""

import asyncio
import io
import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Coroutine
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from benchmarks.accuracy.task_sets import ActionLog, Task, build_agents, build_tools
from benchmarks.peers import ROOT, get_peer_environment
from magnb import AssistantAgent, MagenticOneGroupChat, SystemMessage, TaskResult, UserMessage

DIRECT_SYSTEM_MESSAGE = "Solve the problem with a few lines of working, and end with the answer."


@dataclass
class Attempt:
    outcome: str = "timeout"
    """A value of `TaskResult.outcome`, or "timeout"."""
    answer: str = ""
    actions: ActionLog = field(default_factory=list)
    seconds: float = 0.0
    transcript: list[str] = field(default_factory=list)
    model_calls: list[dict[str, Any]] = field(default_factory=list)

    def record_result(self, result: TaskResult | None) -> None:
        if result is None:
            return
        self.outcome, self.answer = result.outcome or "error", result.answer or ""
        self.transcript = [f"{message.source}: {message.to_text()}" for message in result.messages]
        self.model_calls = [
            {
                "source": call.source,
                "purpose": call.purpose,
                "reply": call.reply.model_dump(mode="json")["content"] if call.reply else None,
                "error": call.error,
                "seconds": call.seconds,
            }
            for call in result.usage.calls
        ]


async def run_in_process(contestant: str, model: Any, task: Task, timeout: float) -> Attempt:
    """Run `task` with "magnb", "single" or "direct", and cancel it after `timeout` seconds."""
    attempt = Attempt()
    run = asyncio.create_task(_build_run(contestant, model, task, attempt))
    start_time = time.perf_counter()
    done, _ = await asyncio.wait([run], timeout=timeout)
    attempt.seconds = min(time.perf_counter() - start_time, timeout)
    run.cancel()
    [error] = await asyncio.gather(run, return_exceptions=True)
    if not done:
        attempt.outcome, attempt.answer = "timeout", ""
    elif attempt.outcome == "cancelled":  # `%%team` handles SIGINT by cancelling its run.
        raise KeyboardInterrupt
    elif error:
        attempt.outcome, attempt.answer = "error", ""
        attempt.transcript.append(repr(error)[:500])
    return attempt


def _build_run(
    contestant: str, model: Any, task: Task, attempt: Attempt
) -> Coroutine[Any, Any, None]:
    if contestant == "direct":
        return _ask_model(model, task, attempt)
    if contestant == "single":
        tools = build_tools(task.members, attempt.actions)
        agent = AssistantAgent(
            "assistant", model, tools=tools, max_tool_iterations=5, reflect_on_tool_use=True
        )
        return _run_team(agent, task, attempt)
    if not task.members:
        return _run_cell(_get_shell(), model, task, attempt)
    agents = build_agents(AssistantAgent, model, task.members, attempt.actions)
    return _run_team(MagenticOneGroupChat(agents, model), task, attempt)


async def _ask_model(model: Any, task: Task, attempt: Attempt) -> None:
    question = UserMessage(content=task.text, source="user")
    reply = await model.create([SystemMessage(content=DIRECT_SYSTEM_MESSAGE), question])
    attempt.outcome = "unfinished" if reply.finish_reason == "length" else "complete"
    attempt.answer = reply.content
    attempt.transcript = [f"user: {task.text}", f"assistant: {reply.content}"]


async def _run_team(team: Any, task: Task, attempt: Attempt) -> None:
    try:
        await team.run(task=task.text)
    finally:
        attempt.record_result(team.last_result)


@cache
def _get_shell() -> InteractiveShell:
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_line_magic("load_ext", "magnb")
    return shell


async def _run_cell(shell: InteractiveShell, model: Any, task: Task, attempt: Attempt) -> None:
    shell.magics_manager.registry["TeamMagics"].model = model
    cell = f"%%team -o result --raw\n{task.text}"
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        execution = await shell.run_cell_async(
            cell, silent=True, transformed_cell=shell.transform_cell(cell)
        )
    attempt.record_result(shell.user_ns.pop("result", None))
    execution.raise_error()


def run_peer(
    contestant: str, python: str, base_url: str, api_key: str, task: Task, timeout: float
) -> Attempt:
    """Run `task` in a process of `python`, and kill it `timeout` seconds after its imports."""
    job = {"contestant": contestant, "base_url": base_url, "api_key": api_key, "task": task.text}
    with (
        tempfile.TemporaryFile() as stderr,
        subprocess.Popen(
            [python, "-m", "benchmarks.accuracy.peer_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=ROOT,
            env=get_peer_environment() | {"no_proxy": "*"},
        ) as process,
    ):
        timer = threading.Timer(timeout, process.kill)
        try:
            process.stdin.write(json.dumps(job | {"members": task.members}, default=str).encode())
            process.stdin.close()
            first_line = process.stdout.readline()
            start_time = time.perf_counter()
            timer.start()
            lines = [line for line in (first_line, *process.stdout) if line.endswith(b"\n")]
            seconds = min(time.perf_counter() - start_time, timeout)
        finally:
            timer.cancel()
            process.kill()
        attempt = Attempt(seconds=seconds, **json.loads(lines[-1] if lines else "{}"))
        if attempt.outcome == "timeout" and seconds < timeout:
            stderr.seek(0)
            details = stderr.read().decode(errors="replace")[-3000:]
            raise RuntimeError(f"{contestant} exited without a result in {python}:\n{details}")
    return attempt
