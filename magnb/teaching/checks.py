"""Checks on a run, for tests and graded cells. A failure says what happened instead."""

import inspect
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self, get_args

from magnb.core.errors import unknown
from magnb.core.events import Outcome, ReplanStarted, RunStarted, Said, TurnEnded
from magnb.core.llm import FunctionCall, FunctionExecutionResult
from magnb.core.messages import BaseChatMessage, ToolCallExecutionEvent, ToolCallRequestEvent
from magnb.core.profile import Profile
from magnb.core.text import shorten
from magnb.runs.result import TaskResult
from magnb.teaching.matching import Expected, gives

__tracebackhide__ = True  # pytest then points at the student's line, and not at ours.


class CheckFailed(AssertionError):
    """A run is not as expected. A notebook shows the message without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"CheckFailed: {self}"]


def expect(result: TaskResult) -> Checks:
    """Begin a chain of checks: `expect(result).spoke("coder").answer(42).within(turns=4)`."""
    if not isinstance(result, TaskResult):
        hint = "Did you forget `await`?" if inspect.isawaitable(result) else "Run the team first."
        raise CheckFailed(f"Expected the result of a run, not {shorten(repr(result))}. {hint}")
    return Checks(result)


class Checks:
    """Each method raises `CheckFailed`, or returns these checks so that another can follow."""

    def __init__(self, result: TaskResult) -> None:
        self._result = result
        self._passed: list[str] = []

    def answer(
        self,
        expected: Expected,
        *,
        by: str | None = None,
        exactly: bool = False,
        tolerance: float = 0,
    ) -> Self:
        """The run's answer, or the last message `by` one member, gives `expected`."""
        result = self._result
        answer = result.answer if by is None else next(reversed(self._texts(by)), None)
        subject = "the answer" if by is None else f"{by}'s last message"
        claim = f"{subject} {'is' if exactly else 'gives'} {expected!r}"
        if result.outcome in ("error", "cancelled"):
            return self._check(False, claim, f"the run did not finish: {result.stop_reason}")
        if answer is None:
            return self._check(False, claim, "there is none")
        holds = gives(answer, expected, exactly=exactly, tolerance=tolerance)
        return self._check(holds, claim, f"it was {shorten(answer, 300)!r}")

    def said(self, expected: Expected, *, by: str | None = None) -> Self:
        """Some message gives `expected`. The task does not count."""
        texts = self._texts(by)
        found = f"the messages were {_listed(repr(shorten(text, 60)) for text in texts)}"
        holds = any(gives(text, expected) for text in texts)
        return self._check(holds, f"{by or 'somebody'} says {expected!r}", found)

    def speakers(self, *names: str) -> Self:
        """Exactly these members of the team took the turns, in this order."""
        wanted = [*names[0]] if len(names) == 1 and not isinstance(names[0], str) else [*names]
        took = self._result.speakers
        first = next(n for n in range(len(took) + 2) if n > len(took) or took[:n] != wanted[:n])
        found = f"they went to {_listed(took, ' → ')} (the first difference is at turn {first})"
        return self._check(took == wanted, f"the turns go to {_listed(wanted, ' → ')}", found)

    def spoke(self, name: str, *, times: int | None = None) -> Self:
        """This member, of the team or of one nested in it, took a turn. `times=0` means never."""
        self._require_member(name)
        count = sum(isinstance(e, TurnEnded) and e.source == name for e in self._result.events)
        found = f"{name} spoke {_times(count)}. The turns: {_listed(self._result.speakers, ' → ')}"
        return self._check(_fits(count, times), f"{name} speaks {_times(times)}", found)

    def called(
        self,
        tool: str,
        arguments: dict[str, Any] | None = None,
        *,
        by: str | None = None,
        times: int | None = None,
    ) -> Self:
        """The tool was called, with at least these arguments, and worked. `times=0`: not tried."""
        tool = getattr(tool, "__name__", tool)
        if by is not None:
            self._require_member(by)
        calls = self._tool_calls()
        count = sum(
            call.name == tool
            and by in (None, caller)
            and _has_arguments(call, arguments or {})
            and (times == 0 or not result.is_error)
            for caller, call, result in calls
        )
        described = (
            f"{caller} called {call.name}({shorten(call.arguments, 60)})"
            + (f", which failed ({shorten(result.content, 60)})" if result.is_error else "")
            for caller, call, result in calls
        )
        claim = f"{by or 'somebody'} calls {tool}{f' with {arguments}' if arguments else ''}"
        found = _listed(described, "; ") if calls else "no tool was called"
        return self._check(_fits(count, times), f"{claim} {_times(times)}", found)

    def replans(self, times: int) -> Self:
        """A Magentic-One team made a new plan exactly so many times."""
        count = len(self._result.own(ReplanStarted))
        found = f"it replanned {_times(count)}"
        return self._check(count == times, f"the team replans {_times(times)}", found)

    def outcome(self, outcome: Outcome) -> Self:
        """The run ended as "complete", "stopped" (by a condition) or "unfinished" (at a limit)."""
        if outcome not in get_args(Outcome):
            raise ValueError(unknown("outcome", outcome, get_args(Outcome)))
        result = self._result
        found = f"it ended as {result.outcome!r}: {result.stop_reason or 'the agent replied'}"
        return self._check(result.outcome == outcome, f"the run ends as {outcome!r}", found)

    def within(
        self,
        *,
        turns: int | None = None,
        model_calls: int | None = None,
        tokens: int | None = None,
        seconds: float | None = None,
    ) -> Self:
        """The run kept to a budget."""
        result, usage = self._result, self._result.usage
        budget = [
            ("turns", turns, result.turns),
            ("model calls", model_calls, len(usage.calls)),
            ("tokens", tokens, usage.total_tokens),
            ("seconds", seconds, round(result.seconds, 3)),
        ]
        if all(limit is None for _, limit, _ in budget):
            raise TypeError("Give a budget: turns, model_calls, tokens or seconds.")
        for unit, limit, used in budget:
            if limit is not None:
                found = "the server did not count them" if used is None else f"it took {used:,}"
                holds = used is not None and used <= limit
                self._check(holds, f"the run takes at most {limit:,} {unit}", found)
        return self

    def _check(self, holds: bool, claim: str, found: str) -> Self:
        if not holds:
            raise CheckFailed(f"Expected that {claim}, but {found.rstrip('.')}.")
        self._passed.append(claim)
        return self

    def _said(self) -> list[Said]:
        events = self._result.events
        return [e for e in events if isinstance(e, Said) and e.role in ("turn", "answer")]

    def _texts(self, by: str | None) -> list[str]:
        if by is not None:
            self._require_member(by)
        said = [event.message for event in self._said() if by in (None, event.source)]
        return [message.to_text() for message in said if isinstance(message, BaseChatMessage)]

    def _tool_calls(self) -> list[tuple[str, FunctionCall, FunctionExecutionResult]]:
        """Each call with its result. They are paired by position, as some servers reuse ids."""
        calls, asked = [], {}
        for event in self._said():
            if isinstance(event.message, ToolCallRequestEvent):
                asked[event.path, event.source] = event.message.content
            elif isinstance(event.message, ToolCallExecutionEvent):
                requests = asked.pop((event.path, event.source), [])
                pairs = zip(requests, event.message.content, strict=False)
                calls += [(event.source, call, result) for call, result in pairs]
        return calls

    def _require_member(self, name: str) -> None:
        """A misspelt name must not pass for a member who kept quiet."""
        started = [e.profile for e in self._result.events if isinstance(e, RunStarted)]
        if name not in (names := [name for profile in started for name in _names(profile)]):
            raise CheckFailed(unknown("member", str(name), names))

    def __repr__(self) -> str:
        return "\n".join(f"✓ {claim}" for claim in self._passed) or "Nothing has been checked."


def _names(profile: Profile) -> list[str]:
    inner = [name for member in profile.members for name in _names(member)]
    return [*inner, profile.name, *filter(None, [profile.manager])]


def _has_arguments(call: FunctionCall, wanted: dict[str, Any]) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        return all(json.loads(call.arguments)[name] == value for name, value in wanted.items())
    return False


def _fits(count: int, times: int | None) -> bool:
    return count > 0 if times is None else count == times


def _times(count: int | None) -> str:
    return {None: "at least once", 1: "once", 2: "twice"}.get(count, f"{count} times")


def _listed(items: Iterable[str], between: str = ", ", most: int = 20) -> str:
    items = list(items)
    more = [f"and {len(items) - most} more"] if len(items) > most else []
    return between.join(items[:most] + more) or "(none)"
