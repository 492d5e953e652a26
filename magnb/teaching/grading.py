"""Tasks with what is expected of them, and the verdict on a run."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from magnb.core.messages import BaseChatMessage, TextMessage
from magnb.core.text import shorten
from magnb.runs.blocking import awaited
from magnb.runs.result import TaskResult
from magnb.teaching.checks import Checks, expect
from magnb.teaching.evaluation import Verdict
from magnb.teaching.matching import Expected, tokens_of

Check = Expected | Callable[[TaskResult], Any] | None
Tasks = Mapping[str, Check] | Iterable[str | BaseChatMessage | tuple[str | BaseChatMessage, Check]]


@dataclass(frozen=True)
class Case:
    message: BaseChatMessage
    check: Check

    async def grade(self, result: TaskResult) -> tuple[Verdict, str]:
        if result.outcome in ("error", "cancelled"):
            return "error", result.stop_reason or ""
        if self.check is None:
            return "unchecked", ""
        try:
            check = self.check
            given = (
                await awaited(check(result)) if callable(check) else expect(result).answer(check)
            )
            if isinstance(given, Checks) or type(given).__name__ == "bool":  # NumPy's too.
                return ("passed", "") if given else ("failed", "The check returned False.")
        except AssertionError as error:
            return "failed", str(error) or "An assert in the check failed."
        except Exception as error:
            return "error", f"The check raised {type(error).__name__}: {error}"
        # None may be a search that found nothing, or the end of a function whose asserts all held.
        what = "an unfinished check" if inspect.ismethod(given) else shorten(repr(given), 40)
        return "error", f"The check returned {what}. Return True, False or expect(result)..."


def read_cases(tasks: Tasks) -> list[Case]:
    """Every task is looked over before anything is spent."""
    listed: Any = tasks.items() if isinstance(tasks, Mapping) else tasks
    if isinstance(tasks, str | BaseChatMessage):
        listed = [tasks]
    elif hasattr(tasks, "itertuples"):  # Iterating a pandas table would give its headings.
        listed = tasks.itertuples(index=False)
    cases = [_case(number, item) for number, item in enumerate(listed, 1)]
    if not cases:
        raise ValueError("There are no tasks. Give {task: expected answer, ...}.")
    return cases


def _case(number: int, item: Any) -> Case:
    task, check = item if isinstance(item, tuple | list) and len(item) == 2 else (item, None)
    if isinstance(task, str) and task.strip():
        task = TextMessage(source="user", content=task)
    if not isinstance(task, BaseChatMessage):
        raise TypeError(
            f"Task {number} should be some text, or a pair of that and its expected answer, "
            f"not {shorten(repr(item))}."
        )
    try:
        if check is not None and not callable(check):
            tokens_of(check)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Task {number}: {error}") from None
    return Case(task, check)
