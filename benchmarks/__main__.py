"""Measure magnb beside AutoGen, Microsoft Agent Framework and LangGraph, and print tables."""

import argparse
import os
import platform
from pkgutil import resolve_name

ROWS = {
    "prompts": "prompts:measure",
    "tokens": "prompts:measure_tokens",
    "cpu": "cpu:measure",
    "start": "start:measure",
    "files": "files:measure",
    "display": "display:measure",
    "growth": "growth:measure",
    "features": "features:measure",
    "evaluate": "others:measure_evaluate",
    "live": "others:measure_live_view",
    "first-answer": "first_answer:measure",
    "accuracy": "others:measure_accuracy",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default all: {', '.join(ROWS)}")
    parser.add_argument("--skip", nargs="+", default=[], choices=ROWS, metavar="ROW")
    options = parser.parse_args()
    if strange := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row {strange[0]}. Choose from: {', '.join(ROWS)}.")
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores\n")
    for row in options.rows or ROWS:
        if row not in options.skip:
            for table in resolve_name(f"benchmarks.rows.{ROWS[row]}")():
                print(f"[{row}] {table}", flush=True)


main()
