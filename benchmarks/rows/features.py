"""Every other feature, small and large, through the API and the magic, in a real kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Table
from benchmarks.peers import ROOT
from tests.support.kernel import Kernel

RUN = "result = await team.run(task='Go.')"
CELL = "%%team team {}\nGo."
RECORD = """
Path('tape.json').unlink(missing_ok=True)
team = plots.round_robin(size)
for member in team.participants:
    member.model_client.origin = 'live'
"""
RECORDING = f"with magnb.recording('tape.json'):\n    {RUN}"
FINISHED = f"team = plots.round_robin(size)\n{RUN}"


@dataclass
class Feature:
    name: str
    setup: str
    api: str = RUN
    magic: str | None = CELL.format("")
    sizes: tuple[int, int] = (10, 500)
    clock: str = "process_time"
    live_view: bool = True


def _executor(name: str, kind: str) -> Feature:
    setup = f"{kind} = globals().get('{kind}') or magnb.{kind}()\nteam = plots.coder(size, {kind})"
    return Feature(f"{name}, blocks run (by the clock)", setup, sizes=(2, 20), clock="perf_counter")


FEATURES = [
    Feature("Round robin, turns", "team = plots.round_robin(size)"),
    Feature("Selector, turns", "team = plots.selector(size)"),
    Feature("Magentic-One, turns", "team = plots.magentic_one(size)"),
    Feature("Function tool, calls", "team = plots.tool_user(size)"),
    Feature(
        "MCP over stdio, calls (by the clock)",
        "mcp = globals().get('mcp') or plots.time_server()\nteam = plots.mcp_user(size, mcp)",
        sizes=(10, 200),
        clock="perf_counter",
    ),
    _executor("Jupyter executor", "JupyterCodeExecutor"),
    _executor("Command-line executor", "LocalCommandLineCodeExecutor"),
    Feature("Autosave, turns", "team = plots.round_robin(size, autosave='team.json')"),
    Feature("Record, turns", RECORD, RECORDING, CELL.format("--record tape.json")),
    Feature(
        "Replay, turns",
        f"{RECORD}{RECORDING}\nteam = plots.round_robin(size)",
        f"with magnb.replaying('tape.json'):\n    {RUN}",
        CELL.format("--replay tape.json"),
        live_view=False,  # For a watcher, a replay slows itself to reading speed.
    ),
    Feature("Fork in the middle, turns", FINISHED, "fork = result.fork(turn=size // 2)", None),
    Feature("Export to HTML, turns", FINISHED, "result.to_html('run.html')", None),
]


def measure() -> Iterator[Table]:
    columns = ["Feature", "Sizes", "API, small", "API, large", "Magic, small", "Magic, large"]
    table = Table("Features on scripted replies, in the kernel's CPU ms", columns)
    with TemporaryDirectory() as folder, Kernel(Path(folder), {"PYTHONPATH": str(ROOT)}) as kernel:
        kernel.run("%load_ext magnb\nimport time, magnb\nfrom pathlib import Path")
        kernel.run("from benchmarks import plots")
        for feature in FEATURES:
            _time(kernel, feature, feature.magic or feature.api, 2)  # Imports, and processes.
            times = [
                code and _time(kernel, feature, code, size)
                for code in (feature.api, feature.magic)
                for size in feature.sizes
            ]
            table.add(feature.name, "{} and {}".format(*feature.sizes), *times)
    yield table


def _time(kernel: Kernel, feature: Feature, code: str, size: int) -> float:
    kernel.run(f"size = {size}\n{feature.setup}")
    started: float = kernel.value(f"time.{feature.clock}()")
    # The magic shows its live view only where somebody could type.
    kernel.run(code, typed=[] if feature.live_view else None, timeout=600)
    return 1000 * (kernel.value(f"time.{feature.clock}()") - started)
