"""Keeps text from acting as anything but text in Markdown, Mermaid and spreadsheets."""

import re

from markdown_it import MarkdownIt

from magnb.display.markup import TIMES

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
# What could open a tag, link, image, formula, heading or fence. A plain code span can stay.
_ACTIVE = re.compile(rf"(?P<span>`[^`<\[$&\\\n]+`)|[`<\[$&\\#~]|{TIMES.pattern}")
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


def for_markdown(text: str) -> str:
    """Emphasis, lists, tables and code blocks keep their meaning. Nothing else does."""
    lines, pieces, done = re.split(r"\r\n?|\n", text), [], 0
    for token in _BLOCKS.parse(text):
        if token.type == "fence" and token.level == 0 and token.map:
            language = re.sub(r"[^\w+-].*", "", token.info.strip())
            pieces += [_escape(lines[done : token.map[0]]), fenced(token.content, language)]
            done = token.map[1]
    return "\n\n".join(filter(None, [*pieces, _escape(lines[done:])]))


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    # Jupyter and GitHub would draw a block in these languages, instead of showing it.
    shown = "" if language.lower() in ("mermaid", "math", "geojson", "topojson") else language
    return f"{fence}{shown}\n{text.rstrip()}\n{fence}"


def inline(text: str) -> str:
    """Markdown for one line of plain text, such as a table's cell."""
    return re.sub(r"[`<\[$&\\#~|*]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def for_mermaid(text: str) -> str:
    return re.sub(r"[^\w ,.-]", lambda match: f"#{ord(match[0])};", text)


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    text = _UNPRINTABLE.sub("�", text)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _escape(lines: list[str]) -> str:
    def escaped(match: re.Match[str]) -> str:
        return match["span"] or "".join(f"\\{mark}" for mark in match[0])

    return _ACTIVE.sub(escaped, "\n".join(lines)).strip("\n")
