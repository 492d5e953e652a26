"""The first line of the cell."""

import shlex
from argparse import ArgumentTypeError, Namespace
from itertools import takewhile

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser

from magnb.magic.variables import Variables, unknown

KINDS = ("magentic-one", "round-robin", "selector", "swarm")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"needs a whole number from 1 up, not {text!r}")
    return int(text)


def _text(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("cannot be empty")
    return text


def _variable(text: str) -> str:
    if not text.isidentifier():
        raise ArgumentTypeError(f"needs a variable's name, not {text!r}")
    return text


PARSER = MagicArgumentParser(prog="%team")  # type: ignore[no-untyped-call]
PARSER.allow_abbrev = False
_add = PARSER.add_argument
_add("names", nargs="*", metavar="NAME", help=f"a team; or {'|'.join(KINDS)}, and then agents")
_add("-o", "--output", type=_variable, metavar="NAME", help="keep the result in this variable")
_add("--max-turns", type=_count, metavar="N", help="stop after this many turns")
_add("--until", type=_text, metavar="TEXT", help="stop when a member says this")
_add("--model", type=_text, help="a variable that holds a model client, or a model's name")
_add("--raw", action="store_true", help="leave {{names}} as they are")
_add("--reset", action="store_true", help="forget the conversation first")
_add("--step", action="store_true", help="start paused")
_add("--review-plan", action="store_const", const=True, help="approve or edit each plan")
_add("--max-stalls", type=_count, metavar="N", help="replan at this stall count")
_add("--autosave", type=_text, metavar="FILE", help="save the team's state after every turn")
_add("--record", type=_text, metavar="FILE", help="record the model's replies")
_add("--replay", type=_text, metavar="FILE", help="use recorded replies, and no model")
_add("--folder", type=_text, metavar="DIR", help="add agents that work on this folder's files")


def parse(line: str, variables: Variables) -> Namespace:
    words = _words(line)
    if "--raw" not in words:
        words = [variables.fill(word) for word in words]
    options, strays = PARSER.parse_known_intermixed_args(words)
    if strays:
        known = [flag for action in PARSER._actions for flag in action.option_strings]
        raise unknown("option", strays[0].partition("=")[0], known)
    if options.record and options.replay:
        raise UsageError("Give --record or --replay, not both.")
    return options


def _words(line: str) -> list[str]:
    """Split at spaces outside quotes, as far as a comment."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace += "\N{NO-BREAK SPACE}"
    lexer.whitespace_split = True
    lexer.escape = lexer.commenters = ""  # A Windows path has backslashes, and C# has a hash.
    try:
        return list(takewhile(lambda word: word != "#", lexer))
    except ValueError:
        raise UsageError("A quote is not closed. The task goes below the %%team line.") from None
