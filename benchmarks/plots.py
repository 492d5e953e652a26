"""Scripted teams of any size, so that all that is timed is magnb."""

import sys
from collections.abc import Sequence

import magnb
from benchmarks.contestants import reply


class Script(magnb.ChatCompletionClient):
    """Unlike `ReplayChatCompletionClient`, it neither keeps requests nor counts their words."""

    origin = "scripted"

    def __init__(self, lines: Sequence[str | list[magnb.FunctionCall]]) -> None:
        super().__init__("script")
        self.lines, self.position = lines, 0

    async def complete(self, request: magnb.ModelRequest, on_text: object) -> magnb.CreateResult:
        line = self.lines[self.position % len(self.lines)]
        self.position += 1
        return magnb.CreateResult(content=line, usage=magnb.RequestUsage(100, 100))


def talkers(turns: int, count: int = 4, **options: object) -> list[magnb.AssistantAgent]:
    model = Script([reply(number) for number in range(turns)])
    return [magnb.AssistantAgent(f"agent_{n}", model, **options) for n in range(count)]


def round_robin(turns: int, count: int = 4, **options: object) -> magnb.RoundRobinGroupChat:
    return magnb.RoundRobinGroupChat(talkers(turns, count), max_turns=turns, **options)


def selector(turns: int, count: int = 4) -> magnb.SelectorGroupChat:
    model = Script([f"agent_{n % count}" for n in range(turns)])
    return magnb.SelectorGroupChat(talkers(turns, count), model, max_turns=turns)


def magentic_one(turns: int, count: int = 4) -> magnb.MagenticOneGroupChat:
    ledgers = [magnb.scripted_ledger(f"agent_{n % count}", f"Do step {n}.") for n in range(turns)]
    ledgers.append(magnb.scripted_ledger(satisfied=True))
    script = [reply(-1), reply(-2), *(ledger.model_dump_json() for ledger in ledgers), reply(-3)]
    model = Script(script)
    return magnb.MagenticOneGroupChat(talkers(turns, count), model, max_turns=None)


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def tool_user(turns: int) -> magnb.RoundRobinGroupChat:
    return _caller(turns, magnb.scripted_call("add", a=1, b=2), tools=[add])


def mcp_user(turns: int, workbench: object) -> magnb.RoundRobinGroupChat:
    call = magnb.scripted_call("get_current_time", timezone="UTC")
    return _caller(turns, call, workbench=workbench)


def time_server() -> object:
    arguments = ["-m", "mcp_server_time", "--local-timezone", "UTC"]
    return magnb.McpWorkbench(magnb.StdioServerParams(command=sys.executable, args=arguments))


def coder(turns: int, executor: object) -> magnb.RoundRobinGroupChat:
    """Each of `turns` replies is a line of Python, which is run."""
    model = Script(["```python\nprint(6 * 7)\n```"])
    terminal = magnb.CodeExecutorAgent("terminal", executor, approval_func=lambda request: True)
    members = [magnb.AssistantAgent("coder", model), terminal]
    return magnb.RoundRobinGroupChat(members, max_turns=2 * turns)


def _caller(turns: int, call: magnb.FunctionCall, **tools: object) -> magnb.RoundRobinGroupChat:
    calls = [[magnb.FunctionCall(f"call_{n}", call.arguments, call.name)] for n in range(turns)]
    model = Script(calls)
    return magnb.RoundRobinGroupChat(
        [magnb.AssistantAgent("user_of_tools", model, **tools)], max_turns=turns
    )
