"""The ready-made members of a bare `%%team`. Their tools touch no file, network or program."""

import ast
import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from magnb.agents.assistant import AssistantAgent
from magnb.models.client import ChatCompletionClient

MAX_EXPRESSION = 500
MAX_DIGITS = 1000
MAX_PRIME_CANDIDATE = 10**12


def starter_agents(model: ChatCompletionClient) -> list[AssistantAgent]:
    """A thinker, a mathematician, a speller, a calendar and a writer."""
    return [
        AssistantAgent(
            "thinker",
            model,
            description="Solves every word problem and puzzle, in one step.",
            system_message="Solve the task with a few lines of working, and end with the answer.",
        ),
        AssistantAgent(
            "mathematician",
            model,
            description="Evaluates a given expression. Cannot solve a word problem.",
            tools=[calculate, is_prime],
        ),
        AssistantAgent(
            "speller",
            model,
            description="Counts letters and words.",
            tools=[count_words, count_letter, reverse_text],
        ),
        AssistantAgent(
            "calendar",
            model,
            description="Works with dates.",
            tools=[weekday, days_between, add_days],
        ),
        AssistantAgent(
            "writer",
            model,
            description="Writes, explains, and answers from general knowledge.",
            system_message="You are a writer. Do what was last asked, clearly and briefly.",
        ),
    ]


def calculate(expression: str) -> str:
    """Work out an arithmetic expression, with + - * / ** % and sqrt()."""
    if len(expression) > MAX_EXPRESSION:
        raise ValueError(f"the expression is longer than {MAX_EXPRESSION} characters")
    source = expression.strip().translate(_SYMBOLS)
    if not re.search("gcd|lcm|log", source):  # Only these take arguments with commas between.
        source = re.sub(r"(?<=\d),(?=\d{3}\b)", "", source)
    try:
        value = _value_of(ast.parse(source, mode="eval").body)
    except SyntaxError, TypeError, RecursionError:
        raise ValueError(f"{expression!r} is not arithmetic on numbers") from None
    except OverflowError:
        raise ValueError("the result is too large") from None
    # Fifteen digits are all that a float is sure of: 0.1 + 0.2 is then 0.3.
    return f"{expression.strip()} = {value if isinstance(value, int) else format(value, '.15g')}"


def _power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise OverflowError
    return base**exponent


def _factorial(number: int) -> int:
    if number > MAX_DIGITS:
        raise OverflowError
    return math.factorial(number)


_SYMBOLS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "^": "**"})
_CONSTANTS = {"pi": math.pi, "e": math.e}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "factorial": _factorial,
    "gcd": math.gcd,
    "lcm": math.lcm,
    "log": math.log,
    "sqrt": math.sqrt,
}


def _value_of(node: ast.expr) -> float:
    """Walk the syntax tree ourselves, so that nothing but arithmetic can ever run."""
    value: Any
    match node:
        case ast.Constant(constant):
            value = constant
        case ast.Name(name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value_of(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value_of(left), _value_of(right))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](*map(_value_of, arguments))
        case _:
            raise TypeError
    if type(value) not in (int, float):
        raise TypeError
    if not abs(value) < 10**MAX_DIGITS:
        raise OverflowError
    number: float = value
    return number


def is_prime(number: int) -> str:
    """Say whether a whole number is prime."""
    if number > MAX_PRIME_CANDIDATE:
        raise ValueError(f"only numbers up to {MAX_PRIME_CANDIDATE:,} can be checked")
    if number < 2:
        return f"{number} is not prime."
    for divisor in range(2, math.isqrt(number) + 1):
        if number % divisor == 0:
            return f"{number} is not prime: it is {divisor} × {number // divisor}."
    return f"{number} is prime."


def count_words(text: str) -> str:
    """Count the words in a text."""
    return f"{len(text.split())} words"


def count_letter(letter: str, text: str) -> str:
    """Count how often one letter occurs in a text."""
    if not letter:
        raise ValueError("say which letter to count")
    return f"{letter!r} occurs {text.casefold().count(letter.casefold())} times"


def reverse_text(text: str) -> str:
    """Spell a text backwards."""
    return text[::-1]


def weekday(day: str) -> str:
    """The day of the week of a date, given as YYYY-MM-DD."""
    return f"{_date(day)} is a {_date(day):%A}."


def days_between(start: str, end: str) -> str:
    """Count the days between two dates, given as YYYY-MM-DD."""
    return f"{abs((_date(end) - _date(start)).days)} days from {_date(start)} to {_date(end)}"


def add_days(start: str, days: int) -> str:
    """The date a number of days after a date, given as YYYY-MM-DD."""
    return f"{days} days after {_date(start)} is {_date(start) + timedelta(days=days)}."


def _date(text: str) -> date:
    """A small model often keeps the task's way of writing a date. Results say how it was read."""
    for layout in ("%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%d-%m-%Y"):
        with suppress(ValueError):
            return datetime.strptime(text.strip(), layout).date()
    raise ValueError(f"{text!r} is not a date in the form YYYY-MM-DD")
