"""Markdown tables of the result rows."""

from collections.abc import Iterable
from statistics import mean
from typing import Any

TITLES = {
    "magnb": "magnb, Magentic-One",
    "direct": "The model, asked directly",
    "single": "magnb, one agent with all tools",
    "autogen": "AutoGen, Magentic-One",
    "smolagents": "smolagents, CodeAgent",
}
COLUMNS = [
    "Right",
    "Wrong but Complete",
    "Seconds per task",
    "Prompt tokens read",
    "Tokens written",
    "Timeouts",
]
Row = dict[str, Any]


def print_tables(split: str, rows: list[Row]) -> None:
    """Print tables for each contestant's set of tasks, with all contestants that ran all of it."""
    results: dict[str, dict[tuple[str, str], Row]] = {}
    for row in rows:
        results.setdefault(row["contestant"], {})[row["team"], row["task"]] = row
    task_sets = dict.fromkeys(frozenset(own_rows) for own_rows in results.values())
    for keys in sorted(task_sets, key=len, reverse=True):
        shared = {
            TITLES[name]: [results[name][key] for key in keys]
            for name in TITLES
            if keys <= results.get(name, {}).keys()
        }
        _print_summary(f"{len(keys)} {split} tasks", shared)
        _print_breakdown(shared)


def _print_summary(title: str, results: dict[str, list[Row]]) -> None:
    _print_header([title, *COLUMNS])
    for name, rows in results.items():
        _print_row(
            [
                name,
                f"{_format_score(rows)} ({mean(row['right'] for row in rows):.0%})",
                sum(row["outcome"] == "complete" and not row["right"] for row in rows),
                f"{mean(row['seconds'] for row in rows):.1f}",
                f"{mean(row['tokens_read'] for row in rows):.0f}",
                f"{mean(row['tokens_written'] for row in rows):.0f}",
                sum(row["outcome"] == "timeout" for row in rows),
            ]
        )


def _print_breakdown(results: dict[str, list[Row]]) -> None:
    def get_groups(row: Row) -> tuple[str, str]:
        return row["kind"], "English" if row["language"] == "en" else "other languages"

    groups = [get_groups(row) for row in next(iter(results.values()))]
    if len(set(groups)) == 1:
        return
    kinds, languages = (sorted(set(names)) for names in zip(*groups, strict=True))
    _print_header(["Right, by kind and language", *results])
    for group in kinds + languages:
        subsets = ([row for row in rows if group in get_groups(row)] for rows in results.values())
        _print_row([group, *map(_format_score, subsets)])


def _format_score(rows: list[Row]) -> str:
    return f"{sum(row['right'] for row in rows)}/{len(rows)}"


def _print_header(cells: list[str]) -> None:
    print()
    _print_row(cells)
    print("|---" * len(cells) + "|")


def _print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|")
