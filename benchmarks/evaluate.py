"""What `evaluate` itself costs, on three-turn scripted runs: python benchmarks/evaluate.py"""

import tempfile
import time
from pathlib import Path

from magnb import AssistantAgent, ReplayChatCompletionClient, RoundRobinGroupChat, evaluate


def timed(label, work):
    wall, cpu = time.perf_counter(), time.process_time()
    value = work()
    print(f"  {label:22}{time.perf_counter() - wall:7.3f} s {time.process_time() - cpu:7.3f} s CPU")
    return value


def measure(runs):
    script = ReplayChatCompletionClient(["Some words on the way. " * 10 + "42"] * 3)
    team = RoundRobinGroupChat([AssistantAgent(name, script) for name in "abc"], max_turns=3)
    tasks = {f"Task {n} of {runs}": 42 for n in range(runs)}
    print(f"{runs:,} runs")
    evaluation = timed("run", lambda: evaluate(team, tasks))
    timed("reuse", lambda: evaluate(team, tasks))
    html = timed("display", evaluation._repr_html_)
    with tempfile.TemporaryDirectory() as folder:
        timed("run into a folder", lambda: evaluate(team, tasks, folder=folder, reuse=False))
        timed("reuse from the folder", lambda: evaluate(team, tasks, folder=folder))
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    print(f"  display {len(html.encode()) // 1000} KB, folder {size // 1000:,} KB")


if __name__ == "__main__":
    for runs in (1, 10, 2_000):  # The first also pays for imports.
        measure(runs)
