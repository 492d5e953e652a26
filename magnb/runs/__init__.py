"""The machinery of a run: its event log, its stream, cancelling it, and keeping its result."""

from magnb.runs.log import current_run, emit, watching

__all__ = ["current_run", "emit", "watching"]
