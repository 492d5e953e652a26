"""Client CPU a turn, beside the peers."""

from collections.abc import Iterator
from statistics import median

from benchmarks.contestants import reply
from benchmarks.measuring import Table
from benchmarks.peers import PEERS, run_job
from tests.support.server import ScriptedServer

TURNS, REPEATS = 200, 3


def measure() -> Iterator[Table]:
    frameworks = ["magnb", *PEERS]
    table = Table(
        f"CPU a turn, in ms: two agents, {TURNS} turns over loopback HTTP, median of {REPEATS}",
        ["Replies", *frameworks, "Best peer ÷ magnb"],
    )
    for label, stream in [("Whole", False), ("Streamed", True)]:
        # Taking turns spreads any disturbance over all of them.
        rounds = [[_once(name, stream) for name in frameworks] for _ in range(REPEATS)]
        ours, *theirs = map(median, zip(*rounds, strict=True))
        table.add(label, ours, *theirs, min(theirs) / ours)
    yield table


def _once(framework: str, stream: bool) -> float:
    with ScriptedServer() as server:
        server.script = lambda body: reply(len(server.requests))
        cpu: float = run_job(framework, "round_robin", url=server.url, turns=TURNS, stream=stream)
    if len(server.requests[-1]["messages"]) < TURNS:
        raise RuntimeError(f"{framework} did not send the whole history of {TURNS} turns.")
    return cpu
