"""A digest of everything that decides what a team does: the same in any process, until it changes.

A pickle would not do. It names a function without its code, and its bytes vary between processes.
"""

import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pydantic import BaseModel

from magnb.conditions.limits import TimeoutTermination
from magnb.core.messages import BaseMessage
from magnb.models.client import ChatCompletionClient
from magnb.models.local.model import LocalModel
from magnb.models.openai.endpoint import Endpoint
from magnb.tools.code.base import FolderExecutor
from magnb.tools.mcp.session import McpSession

MAX_PARTS = 3_000_000

_PLAIN = (type(None), bool, int, float, complex, str)
_SETTINGS = (int, float, str, dict, Path)
# What a model client has learned or counted, and how it connects. None of it makes a new team.
_INCIDENTAL = {"_used", "_quirks", "_notice", "api_key", "azure_ad_token", "timeout", "max_retries"}


class Fingerprint:
    """`digest` identifies `value`. `parts` holds every object that was met inside it."""

    def __init__(self, value: object) -> None:
        self._hash = sha256()
        self._met: dict[int, tuple[int, object]] = {}
        unread = [value]
        while unread:
            unread += self._read(unread.pop())
            if len(self._met) > MAX_PARTS:
                raise ValueError(
                    f"The team and the globals that its tools use hold over {MAX_PARTS:,} objects, "
                    "too many to compare with an earlier batch. Have the tool read a file instead."
                )
        self.digest = self._hash.hexdigest()[:32]
        self.parts = [part for _, part in self._met.values()]

    def _read(self, value: Any) -> list[Any]:
        """Add one value to the digest, and return the values that it holds."""
        if type(value) is bytes:  # Perhaps the whole of an array.
            label, inner = sha256(value).hexdigest(), list[Any]()
        elif type(value) in _PLAIN:
            label, inner = ascii(value), []
        elif isinstance(value, tuple | frozenset) or id(value) not in self._met:
            if not isinstance(value, tuple | frozenset):  # Python shares equal ones as it likes.
                self._met[id(value)] = len(self._met), value
            label, inner = type(value).__qualname__, _contents(value)
        else:
            label, inner = f"again {self._met[id(value)][0]}", []
        self._hash.update(f"{label} {len(inner)}\n".encode())
        return inner


def _contents(value: Any) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    match value:
        case set() | frozenset():
            return sorted(Fingerprint(item).digest for item in value)
        case ModuleType():
            return [value.__name__]
        case CodeType():  # Not its file or line, which change when a cell is run again.
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        case FunctionType():
            return _of_function(value)
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case staticmethod() | classmethod():
            return [value.__func__]
        case type():
            return _of_class(value)
        case BaseMessage():
            return [value.model_dump(mode="json", exclude={"id", "created_at"})]
        case BaseModel():
            return [type(value), dict(value)]
        case LocalModel():  # Its `model_info` is filled in as it loads.
            return [_essential(value.__getstate__() | {"_model_info": None})]
        case ChatCompletionClient() if isinstance(state := value.__getstate__(), dict):
            return [type(value), _essential(state)]
        case TimeoutTermination():  # Without the reading of its clock.
            return [str(value)]
        case FolderExecutor():  # Its settings, and not its processes.
            return [{k: v for k, v in vars(value).items() if isinstance(v, _SETTINGS)}]
        case McpSession():
            return [value.server]
        case Endpoint():
            return [str(value), _essential(value.settings)]
    with suppress(Exception):  # Anything else is what pickle would rebuild it from.
        if isinstance(recipe := value.__reduce_ex__(4), str):
            return [recipe, getattr(value, "__wrapped__", None)]
        return [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]
    return []  # A lock, a file or a connection.


def _essential(fields: dict[str, Any]) -> list[Any]:
    return [(name, fields[name]) for name in sorted(fields.keys() - _INCIDENTAL)]


def _of_function(function: FunctionType) -> list[Any]:
    closure = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            closure.append(cell.cell_contents)
    if _is_installed(function.__globals__.get("__name__")):
        return [function.__module__, function.__qualname__, closure]
    names = _names_in(function.__code__)
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    modules = [m for m in used.values() if type(m) is ModuleType and not _is_installed(m.__name__)]
    borrowed = [vars(module).get(name) for module in modules for name in names]
    return [
        *(function.__name__, function.__code__, function.__defaults__, function.__kwdefaults__),
        *(closure, used, borrowed),
    ]


def _names_in(code: CodeType) -> list[str]:
    inner = [name for c in code.co_consts if isinstance(c, CodeType) for name in _names_in(c)]
    return [*code.co_names, *inner]


def _of_class(kind: type) -> list[Any]:
    if _is_installed(kind.__module__):
        return [kind.__module__, kind.__qualname__]
    own = {name: value for name, value in vars(kind).items() if not _is_bookkeeping(name, value)}
    fields = kind.model_fields if issubclass(kind, BaseModel) else None
    return [kind.__qualname__, kind.__doc__, kind.__bases__, own, fields]


def _is_bookkeeping(name: str, value: object) -> bool:
    return name.startswith(("__", "_abc_")) and not isinstance(value, FunctionType)


@cache
def _is_installed(module: str | None) -> bool:
    """Whether a module is Python's, magnb's or a library's, and so is not edited between runs."""
    if (module or "").partition(".")[0] in (*sys.stdlib_module_names, "magnb"):
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return module != "__main__" and "-packages" in file  # Site-packages or dist-packages.
