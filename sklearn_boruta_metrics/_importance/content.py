"""Digest a callable or a model by its code and its state, which its ``repr`` does not show.

A hash of a pickle will not do. Even cloudpickle stores an importable function, class or module by
its name alone, so it misses an edit and reload of the user's module, or a changed global there.
"""

import hashlib
import inspect
import pickle
import site
import sysconfig
import uuid
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


def content_digest(thing: Any) -> str:
    """Return text that changes when the thing, or anything that its code refers to, does."""
    digest = hashlib.sha256()
    try:
        _ContentPickler(SimpleNamespace(write=digest.update), protocol=5).dump(thing)
    except Exception:  # it holds something that cannot be read, so it may always have changed
        return uuid.uuid4().hex
    return digest.hexdigest()


class _ContentPickler(pickle.Pickler):
    """Writes out the user's functions and classes, of which a pickle holds only the names."""

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        self._seen: dict[Any, int] = {}

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # a pickle would tell equal strings from identical ones
            return thing.encode(errors="surrogatepass")
        if isinstance(thing, FunctionType | type):
            if thing in self._seen:
                return self._seen[thing]
            self._seen[thing] = len(self._seen)
            return _of_class(thing) if isinstance(thing, type) else _of_function(thing)
        if isinstance(thing, CodeType):
            return [thing.co_code, list(thing.co_consts), list(thing.co_names)]
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, cached_property):
            return [thing.func]
        if isinstance(thing, MappingProxyType):
            return dict(thing)
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, staticmethod | classmethod) or hasattr(thing, "cache_info"):
            return [thing.__wrapped__]
        return None


def _of_function(function: FunctionType) -> list[Any]:
    code = function.__code__
    is_library = code.co_filename.startswith(_LIBRARIES)
    if is_library and "<" not in function.__qualname__:  # neither a lambda nor a closure
        return [function.__module__, function.__qualname__, getattr(function, "__wrapped__", None)]
    names = [] if is_library else _names_in(code)
    referred = [function.__globals__.get(name) for name in names]
    referred += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [m for m in referred if isinstance(m, ModuleType) and not _is_library(m)]
    referred += [vars(module).get(name) for module in modules for name in names]
    return [code, function.__defaults__, function.__kwdefaults__, vars(function), referred]


def _of_class(cls: type) -> list[Any]:
    if _is_library(inspect.getmodule(cls)):
        return [cls.__module__, cls.__qualname__]
    members = {
        name: member
        for name, member in vars(cls).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    members.pop("__annotate_func__", None)  # it refers to the whole class, with its caches
    return [cls.__qualname__, list(cls.__bases__), members]


def _names_in(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names_in(inner))]


def _is_library(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    path = getattr(module, "__file__", None)
    return path is None or path.startswith(_LIBRARIES)
