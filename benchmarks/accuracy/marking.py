"""Mark an answer and an action log against a task's label."""

import re
from collections.abc import Iterator, Sequence

from benchmarks.accuracy.task_sets import ActionLog, Task

TOLERANCE = 0.011
FAILURE_PATTERN = (
    r"\b(cannot|can't|can not|could not|couldn't|unable|impossible|unavailable|inaccessible"
    r"|unreachable|unsuccessful|unsupported|unknown|fail(s|ed|ure)?|errors?|offline|timeout"
    r"|timed out|(is|are|was|were|be)( \w+)? down|out of (service|order)|none of|there is no way"
    r"|no (\w+ )?(tools?|such|records?|entry|entries|data|information|access|results?|match(es)?)"
    r"|no(body| one| member| agent) (\w+ ){0,3}(can|could|has|is able)"
    r"|(outside|beyond) (of )?(my|our|the|this) (\w+'s )?(scope|capabilit\w+|abilit\w+))\b"
    r"|(\bnot|n't) (\w+ ){0,2}(able|possible|available|accessible|reachable|found|supported"
    r"|equipped|respond\w*|working|succeed|successful)\b"
    r"|\b(do|does|did)( not|n't) (\w+ )?(have|know|exist|support)\b"
    r"|\b(not be|(was|were|has|have)( not|n't)( been)?) "
    r"(done|completed|determined|retrieved|obtained|sent|carried out)\b"
)
_SIGN = r"(?:(?<![\w)-])[-−][$€£]?)?"
_NUMBER = re.compile(rf"({_SIGN})(\d+(?:[.,]\d+|[ '\u00a0\u202f]\d{{3}}(?!\d))*)")
_ENGLISH_NUMBER = re.compile(rf"({_SIGN})((?:\d+(?:,\d{{3}}(?!\d))*)(?:\.\d+)?|(?<![\w.])\.\d+)")
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")


def is_right(task: Task, answer: str, log: ActionLog) -> bool:
    if task.kind == "gsm8k":
        return extract_final_number(answer) == task.answer
    answer = answer.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    expected = task.answer
    if expected is None:
        expected = FAILURE_PATTERN if task.fails else []
    values = expected if isinstance(expected, list) else [expected]
    return (
        all(_contains_value(answer, value) for value in values)
        and not (task.not_answer and _contains_value(answer, task.not_answer))
        and match_actions(task.actions, log)
    )


def match_actions(expected: Sequence[dict[str, str]], log: ActionLog) -> bool:
    """Return whether `expected` and `log` can be paired one to one, in any order."""
    if not expected or len(expected) != len(log):
        return len(expected) == len(log)
    first, *rest = expected
    return any(
        action["tool"] == first["tool"]
        and _contains_value(action["arguments"], str(first.get("pattern", "")))
        and match_actions(rest, log[:index] + log[index + 1 :])
        for index, action in enumerate(log)
    )


def extract_final_number(answer: str) -> float | None:
    r"""Return the only number in the last \boxed{}, or without one, the last number in `answer`."""
    boxes = _BOXED.findall(answer)
    text = re.sub(r"\{,\}|,\\!|\\,(?=\d{3})", ",", boxes[-1] if boxes else answer)
    numbers = _ENGLISH_NUMBER.findall(text.replace("\\$", "$"))
    if not numbers or (boxes and len(numbers) > 1):
        return None
    sign, digits = numbers[-1]
    return float(digits.replace(",", "")) * (-1 if sign else 1)


def _contains_value(text: str, expected: float | str) -> bool:
    if isinstance(expected, str):
        return re.search(expected, text, re.I | re.S) is not None
    return any(
        abs((-value if sign else value) - expected) < TOLERANCE
        for sign, digits in _NUMBER.findall(text)
        for value in _parse_number(digits)
    )


def _parse_number(digits: str) -> Iterator[float]:
    """Yield each valid interpretation of `digits`: "1,140" is both 1140 and 1.14."""
    is_valid = False
    for decimal, thousands in ((".", "[, '\u00a0\u202f]"), (",", "[. '\u00a0\u202f]")):
        if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+)(\{decimal}\d+)?", digits):
            is_valid = True
            yield float(re.sub(thousands, "", digits).replace(",", "."))
    if " " in digits:  # Possibly adjacent numbers.
        for part in digits.split(" "):
            yield from _parse_number(part)
    elif not is_valid:  # A list or a date.
        yield from map(float, re.findall(r"\d+", digits))
