"""The embedded model: llama.cpp, in a process that belongs to this kernel."""

from magnb.models.local.model import LocalModel

__all__ = ["LocalModel"]
