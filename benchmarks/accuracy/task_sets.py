"""Load tasks and tools from YAML. Peers import this, so it needs no package other than PyYAML.

A file is a list of teams, each with `name`, `members` and `tasks` (see `Task`). A member has
`name`, `description`, and optionally `system_message` and `tools`. A tool has `name`,
`description`, `parameters` (name to a key of `TYPES`, or to a list of allowed strings), and
exactly one behaviour:

- `table`: return the value of the first row whose "|"-separated key parts all occur in the
  arguments. A value `{error: text}` raises RuntimeError, and no match raises LookupError.
- `search`: return the values of all rows with a comma-separated keyword in the arguments.
- `formula`: evaluate a Python expression over the parameters. Load only files that you trust.
- `result`: return a constant. In a string, `{parameter}` is replaced by the argument.
- `error`: raise RuntimeError.

With `action: true`, each call that does not raise is appended to the action log.
"""

import inspect
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

TASK_DIRECTORY = Path(__file__).with_name("tasks")
SPLIT_PATTERNS = {"held-out": "held-out.yaml", "tuning": "tuning-*.yaml"}
GSM8K_FILES = {"gsm8k": "test.jsonl", "gsm8k-train": "train.jsonl"}
BEHAVIOURS = {"table", "search", "formula", "result", "error"}
TYPES = {
    "str": str,
    "int": int,
    "float": float,
    "bool": bool,
    "list[str]": list[str],
    "list[float]": list[float],
}
FORMULA_GLOBALS = {
    "__builtins__": {
        f.__name__: f for f in (int, float, round, min, max, abs, sum, len, sorted, str)
    },
    "math": math,
}

Spec = dict[str, Any]
ActionLog = list[dict[str, str]]
"""One `{"tool": name, "arguments": values joined by " | "}` per call of an action tool."""


@dataclass(frozen=True)
class Task:
    """A task and its label.

    Attributes:
        team: The name of the team.
        members: The team's member specifications. GSM8K tasks have none.
        answer: A number or a regular expression that the answer must contain, or a list of them.
        not_answer: A regular expression that the answer must not contain.
        fails: The task cannot be done, and the answer must say so: in English, or as in `answer`.
        actions: One `{"tool": name, "pattern": regular expression}` per requested action.
        solution: Tool calls that solve the task, each `{tool name: arguments}`.
    """

    team: str
    members: Sequence[Spec]
    kind: str
    text: str
    language: str = "en"
    answer: float | str | list[float | str] | None = None
    not_answer: str | None = None
    fails: bool = False
    actions: Sequence[dict[str, str]] = ()
    solution: Sequence[Spec] | None = None


def load_tasks(split: str) -> list[Task]:
    """Load the tasks of `split`: a key of `SPLIT_PATTERNS`, or the path of a YAML file."""
    pattern = SPLIT_PATTERNS.get(split)
    paths = sorted(TASK_DIRECTORY.glob(pattern)) if pattern else [Path(split)]
    return [
        Task(team["name"], team["members"], **task)
        for path in paths
        for team in yaml.safe_load(path.read_text(encoding="utf-8"))
        for task in team["tasks"]
    ]


def load_gsm8k(split: str, data_directory: Path) -> list[Task]:
    with (data_directory / "gsm8k" / GSM8K_FILES[split]).open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    labels = [float(row["answer"].rpartition("####")[2].replace(",", "")) for row in rows]
    return [
        Task(split, (), "gsm8k", row["question"], answer=label)
        for row, label in zip(rows, labels, strict=True)
    ]


def stratify_tasks(tasks: Sequence[Task]) -> list[Task]:
    """Order `tasks` so that every prefix is spread evenly over teams, kinds and languages.

    A fixed stride would alias with the task count per team and select one kind repeatedly.
    """
    kind_totals = Counter(task.kind for task in tasks)
    language_totals = Counter(task.language == "en" for task in tasks)
    teams, kinds, languages = Counter[str](), Counter[str](), Counter[bool]()

    def get_priority(index: int) -> tuple[float, ...]:
        task = tasks[index]
        is_english = task.language == "en"
        return (
            teams[task.team],
            kinds[task.kind] / kind_totals[task.kind],
            languages[is_english] / language_totals[is_english],
            index * 0.618034 % 1,  # A low-discrepancy sequence spreads ties over the file.
        )

    remaining, ordered = list(range(len(tasks))), []
    while remaining:
        remaining.remove(index := min(remaining, key=get_priority))
        ordered.append(task := tasks[index])
        teams[task.team] += 1
        kinds[task.kind] += 1
        languages[task.language == "en"] += 1
    return ordered


def build_agents(agent_type: Any, model: Any, members: Iterable[Spec], log: ActionLog) -> list[Any]:
    """Build one agent per member. `agent_type` is magnb's or AutoGen's `AssistantAgent`."""
    return [
        agent_type(
            member["name"],
            model,
            tools=build_tools([member], log),
            **{key: member[key] for key in ("description", "system_message") if key in member},
        )
        for member in members
    ]


def build_tools(members: Iterable[Spec], log: ActionLog) -> list[Callable[..., Any]]:
    specs = {spec["name"]: spec for member in members for spec in member.get("tools") or ()}
    return [build_tool(spec, log) for spec in specs.values()]


def build_tool(spec: Spec, log: ActionLog) -> Callable[..., Any]:
    """Build a function with the name, signature, annotations and docstring in `spec`."""
    if len(BEHAVIOURS & spec.keys()) != 1:
        raise ValueError(f"Tool {spec['name']!r} needs exactly one of {sorted(BEHAVIOURS)}.")
    annotations = {
        name: Literal[tuple(type_name)] if isinstance(type_name, list) else TYPES[type_name]
        for name, type_name in (spec.get("parameters") or {}).items()
    }
    signature = inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)
            for name, annotation in annotations.items()
        ],
        return_annotation=_infer_return_type(spec),
    )

    def call_tool(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        result = deepcopy(_compute_result(spec, arguments))
        if spec.get("action"):
            text = " | ".join(map(_format_argument, arguments.values()))
            log.append({"tool": spec["name"], "arguments": text})
        return result

    call_tool.__name__ = call_tool.__qualname__ = spec["name"]
    call_tool.__doc__ = spec["description"]
    call_tool.__annotations__ = annotations | {"return": signature.return_annotation}
    call_tool.__signature__ = signature  # type: ignore[attr-defined]
    return call_tool


def _compute_result(spec: Spec, arguments: dict[str, Any]) -> Any:
    text = " ".join(map(_format_argument, arguments.values()))
    query = _normalize_text(text)
    match spec:
        case {"table": table}:
            for key, value in table.items():
                if all(_normalize_text(part) in query for part in str(key).split("|")):
                    if _is_error_row(value):
                        raise RuntimeError(value["error"])
                    return value
            raise LookupError(f"no entry for {text}")
        case {"search": rows}:
            return [
                value
                for keywords, value in rows.items()
                if any(_normalize_text(keyword) in query for keyword in str(keywords).split(","))
            ]
        case {"formula": formula}:
            return eval(formula, FORMULA_GLOBALS | arguments)
        case {"result": str(template)}:
            for name, value in arguments.items():
                template = template.replace(f"{{{name}}}", _format_argument(value))
            return template
        case {"result": result}:
            return result
    raise RuntimeError(spec["error"])


def _infer_return_type(spec: Spec) -> type:
    """Return the type of all of the tool's results, or `object` if it is unknown or varies."""
    if "search" in spec:
        return list
    values = [spec["result"]] if "result" in spec else spec.get("table", {}).values()
    types = {type(value) for value in values if not _is_error_row(value)}
    if types == {int, float}:
        return float
    return types.pop() if len(types) == 1 else object


def _is_error_row(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"error"}


def _format_argument(value: Any) -> str:
    """Format `value` identically whether or not a framework has coerced 12 to 12.0."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_format_argument, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _normalize_text(text: str) -> str:
    return text.lower().replace("_", " ").strip()
