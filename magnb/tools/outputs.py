"""What a tool returns, in two forms: pictures and tables for people, bounded text for a model."""

import csv
import sys
from collections.abc import Iterable
from io import BytesIO, StringIO
from typing import Any

from magnb.core.events import Shown
from magnb.core.media import Image, Table
from magnb.runs.log import emit
from magnb.tools.tables import table_fields

MAX_OUTPUT = 20_000
"""The most characters that a model is given from one tool call or one run of code."""
PICTURE_SHOWN = "[A picture was shown to the user.]"


def output_limit(context_tokens: int | None) -> int:
    """At four characters a token, one output may fill a quarter of a model's window."""
    return min(MAX_OUTPUT, context_tokens or MAX_OUTPUT)


class Clipped:
    """Text that arrives in pieces. It keeps the start, and the end, where the errors are."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = ""
        self._left_out = 0

    def write(self, text: str) -> None:
        kept = self._kept + text
        if (excess := len(kept) - self._limit) > 0:
            middle = self._limit // 2
            kept = kept[:middle] + kept[middle + excess :]
            self._left_out += excess
        self._kept = kept

    def __str__(self) -> str:
        middle = self._limit // 2
        gap = f"\n[{self._left_out:,} characters are left out here.]\n" if self._left_out else ""
        return self._kept[:middle] + gap + self._kept[middle:]


def clip(text: str, limit: int) -> str:
    clipped = Clipped(limit)
    clipped.write(text)
    # A file name that is not UTF-8 reaches Python as text that no request could carry.
    return str(clipped).encode(errors="replace").decode()


def as_media(value: Any) -> Image | Table | None:
    """`value` as a picture or a table, if it is one."""
    if isinstance(value, (Image, Table)):
        return value
    if _is_a(value, "PIL.Image", "Image"):
        return Image(value)
    if _is_a(value, "IPython.core.display", "Image") and isinstance(value.data, bytes):
        return Image.from_bytes(value.data)
    if _is_a(value, "matplotlib.artist", "Artist") and value.figure is not None:
        return _picture_of(value.figure)
    fields = table_fields(value)
    return None if fields is None else Table(**fields)


def _is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` without the import: a library that is not loaded has made no values."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _picture_of(figure: Any) -> Image:
    file = BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # Or the notebook would show it a second time, below the cell.
    return Image.from_bytes(file.getvalue())


def table_text(table: Table) -> str:
    """A table as CSV, which takes few tokens. It says so if it is only a part."""
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows([table.columns, *table.rows])
    if (len(table.rows), len(table.columns)) != (table.total_rows, table.total_columns):
        text.write(
            f"[The first {len(table.rows)} of {table.total_rows:,} rows, "
            f"and {len(table.columns)} of {table.total_columns:,} columns.]"
        )
    return text.getvalue().rstrip("\n")


def show(media: Iterable[Image | Table], source: str, call_id: str | None = None) -> None:
    """Put pictures and tables in the transcript of the run in progress."""
    for each in media:
        if isinstance(each, Image):
            emit(Shown(source=source, call_id=call_id, image=each))
        else:
            emit(Shown(source=source, call_id=call_id, table=each))
