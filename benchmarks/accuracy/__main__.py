"""Measure accuracy and seconds per task on the embedded model.

All contestants call one llama.cpp server, so weights, sampling and cache are the same, and the
token counts are that server's own. The server is restarted for each contestant, so times include
reading fixed prompts for the first time, and exclude loading the weights.
"""

import argparse
import asyncio
import json
import re
import sys
import time
import urllib.request
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path

from benchmarks.accuracy.contestants import run_in_process, run_peer
from benchmarks.accuracy.marking import is_right
from benchmarks.accuracy.tables import TITLES, Row, print_tables
from benchmarks.accuracy.task_sets import GSM8K_FILES, Task, load_gsm8k, load_tasks, stratify_tasks
from benchmarks.peers import get_peer_python
from magnb import LocalModel
from magnb.models.local.process import Endpoint

PEERS = ["autogen", "smolagents"]
TEAM_CONTESTANTS = ["magnb", "single", *PEERS]
GSM8K_CONTESTANTS = ["magnb", "direct"]
GSM8K_DEFAULT_LIMIT = 40
IDLE_TIMEOUT = 600


def parse_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a non-negative integer, got {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("--split", default="held-out", help="held-out, tuning, gsm8k, gsm8k-train or a YAML file")
    add("--data", type=Path, metavar="DIRECTORY", help="contains gsm8k/{test,train}.jsonl")
    add("--contestants", nargs="+", choices=TITLES, help="default: all that suit the split")
    add("--match", metavar="REGEX", help="select tasks by team name, kind or text")
    add("--limit", type=parse_count, help="task count, spread over teams and kinds (GSM8K: 40)")
    add("--offset", type=parse_count, default=0, help="skip the tasks that --limit OFFSET selects")
    add("--single-limit", type=parse_count, help="a lower task count for the single agent")
    add("--peer-limit", type=parse_count, help="a lower task count for AutoGen and smolagents")
    add("--peer-python", help="an interpreter with the peers (default: installed on first use)")
    add("--model", help="the first argument of LocalModel")
    add("--timeout", type=float, default=300, help="seconds after which a task counts as wrong")
    add("--save", type=Path, metavar="FILE.jsonl", help="append rows here, and reuse existing ones")
    add("--quiet", action="store_true", help="omit the task text from progress lines")
    return parser


def select_tasks(args: argparse.Namespace) -> list[Task]:
    is_gsm8k = args.split in GSM8K_FILES
    tasks = load_gsm8k(args.split, args.data) if is_gsm8k else load_tasks(args.split)
    if args.match:
        pattern = re.compile(args.match, re.I)
        tasks = [t for t in tasks if any(map(pattern.search, (t.team, t.kind, t.text)))]
    if is_gsm8k:
        return tasks[args.offset :][: GSM8K_DEFAULT_LIMIT if args.limit is None else args.limit]
    return stratify_tasks(tasks)[args.offset :][: args.limit]


def mark_row(task: Task, row: Row) -> Row:
    has_answer = row["outcome"] not in ("timeout", "error")
    return row | {"right": has_answer and is_right(task, row["answer"], row["actions"])}


def load_rows(path: Path | None, model_name: str, tasks: list[Task]) -> list[Row]:
    """Load the saved rows of `model_name` for `tasks`, marked against the current labels."""
    if path is None or not path.exists():
        return []
    tasks_by_key = {(task.team, task.text): task for task in tasks}
    return [
        mark_row(task, row)
        for row in map(json.loads, path.read_text().splitlines())
        if row["model"] == model_name and (task := tasks_by_key.get((row["team"], row["task"])))
    ]


def fetch_token_counts(endpoint: Endpoint) -> tuple[int, int]:
    """Wait until the server is idle, and return its totals of tokens read and written.

    The request of a killed peer can keep running, and must not delay the next task.
    """
    url = endpoint.base_url.removesuffix("/v1") + "/metrics"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {endpoint.api_key}"})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + IDLE_TIMEOUT
    while time.monotonic() < deadline:
        with opener.open(request, timeout=IDLE_TIMEOUT) as response:
            pairs = re.findall(r"^llamacpp:(\w+) (\S+)$", response.read().decode(), re.M)
        metrics = {name: float(value) for name, value in pairs}
        if not metrics.get("requests_processing"):
            return int(metrics["prompt_tokens_total"]), int(metrics["tokens_predicted_total"])
        time.sleep(0.5)
    raise TimeoutError(f"The model server is still processing a request after {IDLE_TIMEOUT} s.")


async def run_contestant(
    contestant: str, tasks: list[Task], args: argparse.Namespace
) -> AsyncIterator[Row]:
    python = (args.peer_python or get_peer_python()) if contestant in PEERS else None
    model = LocalModel(args.model)
    try:
        for task in tasks:
            endpoint = await model.load()
            read_before, written_before = fetch_token_counts(endpoint)
            if python:
                server = endpoint.base_url, endpoint.api_key
                attempt = run_peer(contestant, python, *server, task, args.timeout)
            else:
                attempt = await run_in_process(contestant, model, task, args.timeout)
            read, written = await asyncio.to_thread(fetch_token_counts, endpoint)
            row = {
                "contestant": contestant,
                "model": model.model,
                "team": task.team,
                "kind": task.kind,
                "language": task.language,
                "task": task.text,
                "tokens_read": read - read_before,
                "tokens_written": written - written_before,
            }
            yield mark_row(task, row | asdict(attempt))
    finally:
        await model.close()
        model.unload()


def print_progress(row: Row, position: str, quiet: bool) -> None:
    mark = "right" if row["right"] else "WRONG"
    line = f"{row['contestant']} {position} {mark} {row['outcome']} {row['seconds']:.0f} s"
    text = "" if quiet else " ".join(row["task"].split())
    print(f"{line} [{row['kind']}] {text}".rstrip(), file=sys.stderr, flush=True)


async def run_benchmark(args: argparse.Namespace, tasks: list[Task]) -> list[Row]:
    rows = load_rows(args.save, LocalModel(args.model).model, tasks)
    limits = {"single": args.single_limit} | dict.fromkeys(PEERS, args.peer_limit)
    for contestant in args.contestants:
        saved = {(row["team"], row["task"]) for row in rows if row["contestant"] == contestant}
        selected = tasks[: limits.get(contestant)]
        pending = [task for task in selected if (task.team, task.text) not in saved]
        pending.sort(key=lambda task: task.team)  # A team's description is then prefilled once.
        finished_count = len(selected) - len(pending)
        async for row in run_contestant(contestant, pending, args):
            rows.append(row)
            if args.save:
                with args.save.open("a") as file:
                    file.write(json.dumps(row) + "\n")
            finished_count += 1
            print_progress(row, f"{finished_count}/{len(selected)}", args.quiet)
    return rows


def main() -> None:
    parser = build_parser()
    args = parser.parse_args()
    supported = GSM8K_CONTESTANTS if args.split in GSM8K_FILES else TEAM_CONTESTANTS
    args.contestants = args.contestants or supported
    if not set(args.contestants) <= set(supported):
        parser.error(f"--contestants for --split {args.split} must be among {supported}")
    if args.split in GSM8K_FILES and args.data is None:
        parser.error(f"--split {args.split} requires --data DIRECTORY")
    try:
        tasks = select_tasks(args)
        if args.save:
            args.save.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, re.error) as error:
        parser.error(str(error))
    if not tasks:
        parser.error(f"no task of --split {args.split} is selected")
    print_tables(Path(args.split).stem, asyncio.run(run_benchmark(args, tasks)))


if __name__ == "__main__":
    main()
