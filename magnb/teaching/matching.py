"""Whether a text gives an expected answer. Whole words and whole numbers count; parts do not."""

import re
import unicodedata
from decimal import Decimal
from numbers import Number

Expected = str | int | float | Decimal | re.Pattern[str]
Token = str | Decimal

_TOKEN = re.compile(
    r"""
      \d+ (?:\.\d+){2,} | \d+ (?:[/:^]\d+)+ | \d{4}-\d\d-\d\d   # 1.12.3, 1/12, 12:30, a date
    | (?P<number>
        (?: (?<![\w)]) - )?                                     # The dash in 3-12 is no sign.
        (?: \d{1,3} (?:,\d{3})+ (?!\d) (?:\.\d+)? | \d+ (?:\.\d+)? | (?<![\w.]) \.\d+ )
        (?: e[-+]?\d{1,3} (?!\d) )?
      )
    | [\u3040-\u30ff\u4e00-\u9fff]                              # These scripts have no spaces.
    | [^\W\d_] [^\W_\u3040-\u30ff\u4e00-\u9fff]* (?:'t\b)?      # A word, such as h2o or isn't.
    | [^\s*_`]                                                  # Anything else but Markdown.
    """,
    re.VERBOSE,
)
# A typeset minus and apostrophe, and the ways that thousands are set apart: 10{,}063, 10\,063.
_PLAIN = str.maketrans("−’", "-'")
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|\\,|,\\!|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))")


def gives(text: str, expected: Expected, *, exactly: bool = False, tolerance: float = 0) -> bool:
    """Whether `expected` is in `text`, other than straight after a "not". Or is all of it."""
    if isinstance(expected, re.Pattern):
        return bool(expected.fullmatch(text.strip()) if exactly else expected.search(text))
    wanted, found, slack = tokens_of(expected), _tokens(text), Decimal(str(tolerance))

    def same(one: Token, other: Token) -> bool:
        if slack and isinstance(one, Decimal) and isinstance(other, Decimal):
            return abs(one - other) <= slack
        return one == other

    if exactly:
        return len(wanted) <= len(found) and (
            all(map(same, wanted, found, strict=False))
            and found[len(wanted) :] in ([], ["."], ["!"])
        )
    return any(
        all(map(same, wanted, found[start : start + len(wanted)], strict=False))
        and not _denied(found, start)
        for start in range(len(found) - len(wanted) + 1)
    )


def tokens_of(expected: Expected) -> list[Token]:
    """The words and numbers to look for. Refuses what would match anything, or nothing."""
    if not isinstance(expected, (str, Number, re.Pattern)):
        raise TypeError(f"An expected answer is text, a number or a pattern, not {expected!r}.")
    if not (tokens := _tokens(str(expected))):
        raise ValueError("The expected answer is empty, so any answer would pass.")
    return tokens


def _tokens(text: str) -> list[Token]:
    text = _THOUSANDS.sub(",", unicodedata.normalize("NFC", text)).translate(_PLAIN).casefold()
    return [
        Decimal(match[0].replace(",", "")) if match["number"] else match[0]
        for match in _TOKEN.finditer(text)
    ]


def _denied(tokens: list[Token], start: int) -> bool:
    """Whether what begins at `start` follows a denial: "not prime", "isn't a prime"."""
    before = [t for t in tokens[max(0, start - 2) : start] if t not in ("a", "an", "the", "-")]
    word = str(before[-1]) if before else ""
    return word in ("not", "non", "never") or word.endswith("n't")
