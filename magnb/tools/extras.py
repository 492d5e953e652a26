"""Importing a library that only some users install."""

from collections.abc import Iterator
from contextlib import contextmanager

from magnb.core.errors import OneLineError


@contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise OneLineError(
            f"{feature} needs magnb's extra {extra!r} ({error}). "
            f'In the folder of magnb\'s source, run: pip install ".[{extra}]"'
        ) from None
