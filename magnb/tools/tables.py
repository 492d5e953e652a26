"""The corner of a DataFrame, as text.

This file also runs inside a code executor's kernel, where magnb may not be installed, so it
imports nothing of ours.
"""

from typing import Any

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 30, 20, 200
MIME_TYPE = "application/vnd.magnb.table+json"


def table_fields(value: Any) -> dict[str, Any] | None:
    """The fields of a `Table`, if `value` is a pandas DataFrame or Series."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    if ("pandas", "Series") in kinds:
        value = value.to_frame("value" if value.name is None else value.name)
    elif ("pandas", "DataFrame") not in kinds:
        return None
    corner = value.iloc[:MAX_ROWS, :MAX_COLUMNS]
    # An index is data, such as the months of a groupby, unless it only numbers the rows.
    labelled = corner.index.name is not None or list(corner.index) != list(range(len(corner)))
    names = [name or "" for name in corner.index.names] if labelled else []
    columns = [_text(tuple(names))] if labelled else []
    return {
        "columns": [*columns, *map(_text, corner.columns)],
        "rows": [list(map(_text, row)) for row in corner.itertuples(index=labelled, name=None)],
        "total_rows": len(value),
        "total_columns": len(columns) + len(value.columns),
    }


def _text(cell: Any) -> str:
    if isinstance(cell, tuple):
        return " ".join(map(_text, cell)).strip()
    text = str(float(f"{cell:.15g}") if isinstance(cell, float) else cell)  # 0.1 + 0.2 is 0.3.
    return text if len(text) <= MAX_CELL else text[: MAX_CELL - 1] + "…"


def show_tables_in(shell: Any) -> None:
    """Have an IPython shell send the fields of every table that it displays."""
    from IPython.core.formatters import JSONFormatter

    formatter: Any = JSONFormatter(parent=shell.display_formatter, format_type=MIME_TYPE)
    formatter.for_type(object, table_fields)
    shell.display_formatter.formatters[MIME_TYPE] = formatter
