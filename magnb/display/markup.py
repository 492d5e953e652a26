"""Text and pictures from models, tools and people, as HTML in which they can do no harm."""

import base64
import html
import re
from contextlib import suppress
from functools import cache, lru_cache
from io import BytesIO
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_alias
from pygments.token import Comment, Keyword, Number, String
from pygments.util import ClassNotFound

from magnb.core.media import Image
from magnb.display.budget import budget, clip, left_out

# Short tags keep the output small. Bold and italic survive in an untrusted notebook,
# where the style sheet's colours do not.
_HIGHLIGHTS = [
    (Keyword, "<b>{}</b>"),
    (Comment, "<i>{}</i>"),
    (String, "<samp>{}</samp>"),
    (Number, "<var>{}</var>"),
]
_PARAGRAPH = '<p style="margin:0 0 4px">'
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
TIMES = re.compile(r"(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9(])|(?<=[0-9A-Za-z)])\*(?=[A-Za-z])")


def plain(text: str) -> Markup:
    """Text as it was typed, for an element that keeps its line breaks."""
    text, rest = clip(text)
    return Markup(_escape(text)) + rest


def markdown(text: str) -> Markup:
    text, rest = clip(text)
    return Markup(_parser().render(text).strip()) + rest


def code(text: str, language: str = "") -> Markup:
    text, rest = clip(text)
    # Jupyter would break a long line in the middle of a word.
    tag = '<pre style="word-break:normal;background:#8881">' if len(text) > 60 else "<pre>"
    return Markup(f"{tag}{_highlight(text.rstrip(), language)}</pre>") + rest


def picture(image: Image) -> Markup:
    allowed = budget.get()
    shown = _shrink(image, allowed.picture) if allowed.limited else image
    if shown is None:
        return left_out(f"A picture of {len(image.data) * 3 // 4000:,} KB")
    tag = '<img src="{}" alt="A picture" style="display:block;max-width:100%;margin:8px 0">'
    note = "" if shown is image else left_out("Some of this picture's detail is")
    return Markup(tag).format(shown.data_uri) + note


def svg_uri(svg: str) -> str:
    """An untrusted notebook strips an inline drawing, but keeps one that is an image's source."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"


def _escape(text: str) -> str:
    return html.escape(_TERMINAL_COLOURS.sub("", text), quote=False)


def _highlight(text: str, language: str) -> str:
    if (lexer := _lexer(language.lower())) is None:
        return _escape(text)
    runs = groupby(lexer.get_tokens(text), key=lambda token: _form(token[0]))
    return "".join(form.format(_escape("".join(t for _, t in run))) for form, run in runs)


@cache
def _form(token_type: Any) -> str:
    return next((form for kind, form in _HIGHLIGHTS if token_type in kind), "{}")


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    with suppress(ClassNotFound):
        return get_lexer_by_alias(language, ensurenl=False) if language else None
    return None


def _shrink(image: Image, size: int) -> Image | None:
    """The picture in at most `size` bytes, if it can still be made out at that size."""
    if len(image.data) <= size:
        return image
    with suppress(Exception):  # Pillow is optional, and fails in many ways on a damaged file.
        smaller = image.image.convert("RGBA")
        for side in (900, 600, 400, 250):
            smaller.thumbnail((side, side))
            smaller.save(file := BytesIO(), "WEBP", method=0)
            if file.tell() * 4 / 3 <= size:
                return Image.from_bytes(file.getvalue())
    return None


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


@cache
def _parser() -> MarkdownIt:
    # Without "reference", a line such as "[1]: https://…" stays visible.
    parser = _Markdown("js-default", {"breaks": True, "maxNesting": 20}).disable("reference")
    parser.inline.ruler.before("emphasis", "times", _keep_times)
    rules = {
        "fence": lambda token: code(token.content, (token.info.split() or [""])[0]),
        "code_block": lambda token: code(token.content),
        # Loading a remote image would tell its server what the address holds.
        "image": lambda token: _escape(f"![{token.content}]({token.attrs['src']})"),
        "paragraph_open": lambda token: "" if token.hidden else _PARAGRAPH,
        # Real headings would enter the notebook's table of contents.
        "heading_open": lambda token: f"{_PARAGRAPH}<b>",
        "heading_close": lambda token: "</b></p>",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _, tokens, at, *more, rule=rule: str(rule(tokens[at])))
    return parser


def _keep_times(state: StateInline, silent: bool) -> bool:
    """The stars in 2*3*4 are arithmetic. As emphasis they would vanish, and leave 234."""
    if not (match := TIMES.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True
