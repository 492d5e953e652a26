"""The same jobs, written for each framework. Each runs in a process and environment of its own.

A module has one async function for each job that it takes part in. `python -m
benchmarks.contestants FRAMEWORK JOB ARGUMENTS` calls it and prints what it returns as JSON.
"""

import time
from collections.abc import Awaitable, Callable

TASK = "Write a short report on how the town should spend its library budget next year."
MEMBERS = {
    "researcher": "Finds facts and figures.",
    "analyst": "Works out what the figures mean.",
    "writer": "Writes clear prose.",
    "reviewer": "Checks the work of the others.",
}
INSTRUCTIONS = "Do your part."


def reply(number: int, size: int = 400) -> str:
    """A reply that differs from every other from its first word."""
    sentence = f"Point {number}: the reading room needs longer hours and more shelves. "
    return (sentence * (size // len(sentence) + 1))[: size - 1] + "."


async def cpu_a_turn(run: Callable[[int], Awaitable[object]], turns: int) -> float:
    """Milliseconds of this process's CPU. A short run first pays for imports and connections."""
    await run(4)
    started = time.process_time()
    await run(turns)
    return (time.process_time() - started) / turns * 1000
