"""Watching the processes that a test has started."""

import asyncio
import time

import psutil

from magnb import LocalCommandLineCodeExecutor
from tests.support.needs import missing


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        await asyncio.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def needs_sandbox():
    if not LocalCommandLineCodeExecutor().sandboxed:
        missing("a working bubblewrap")
