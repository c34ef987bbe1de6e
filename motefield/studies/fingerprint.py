"""Hashes functions, classes and objects, the same in every process.

What a notebook or the main script defines has no file to hash, and its pickle differs each time.
"""

import dataclasses
import dis
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from motefield.building.scripts import file_hash
from motefield.floors import is_users
from motefield.studies.sources import absolute, module_files


class Fingerprint:
    """`digest` covers code and state. `files` are the user's files that they refer to.

    `strays` are those of the user's modules behind them that another process could not import.
    """

    def __init__(self, value: object) -> None:
        self.files: set[Path] = set()
        self.strays: set[types.ModuleType] = set()
        self._open: list[int] = []
        self.digest = self._hash(value)

    def _hash(self, value: Any) -> str:
        if id(value) in self._open:
            return f"back {self._open.index(id(value))}"
        if type(value) in (str, bytes, int, float, complex, bool, type(None)):
            return hashlib.sha256(repr(value).encode()).hexdigest()
        self._open.append(id(value))
        parts = [self._hash(part) for part in self._parts(value)]
        self._open.pop()
        ordered = sorted(parts) if isinstance(value, set | frozenset) else parts
        return hashlib.sha256(repr((type(value).__name__, ordered)).encode()).hexdigest()

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) in (list, tuple, set, frozenset):
            yield from value
        elif type(value) in (dict, types.MappingProxyType):
            yield from value.items()
        elif isinstance(value, PurePath):
            self.files.update([absolute(Path(value))] if Path(value).is_file() else [])
            yield value.as_posix()
        elif isinstance(value, types.ModuleType):
            is_copied = not self._can_import(value) and value in self.strays
            file = _file_of(value)
            yield value.__name__, file_hash(file) if is_copied and file.is_file() else None
        elif isinstance(value, types.CodeType):
            yield value.co_code, value.co_consts, value.co_names, value.co_varnames
        elif isinstance(value, type | types.FunctionType):
            yield from self._definition(value)
        elif isinstance(value, property):
            yield value.fget, value.fset
        elif inner := getattr(value, "__dict__", {}).get("__wrapped__"):
            yield inner  # a cached or compiled function, or a static or class method
        else:
            yield from _state(value)

    def _definition(self, value: Any) -> Iterator[object]:
        yield value.__qualname__
        is_class = isinstance(value, type)
        home = value.__module__ if is_class else value.__globals__.get("__name__")
        is_local = "<" in (value.__qualname__ if is_class else value.__code__.co_qualname)
        if home in sys.modules and self._can_import(sys.modules[home]) and not is_local:
            return
        if is_class:
            yield value.__bases__
            yield {name: part for name, part in vars(value).items() if _is_own(name, part)}
            for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
                yield field.name, field.default, field.default_factory
            return
        yield value.__code__, value.__defaults__, value.__kwdefaults__
        yield [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        yield from self._named_by(value.__code__, value.__globals__)

    def _can_import(self, module: types.ModuleType) -> bool:
        if module.__name__ == "__main__":
            return False
        # One made in memory, as tools that execute documents do, has neither a spec nor a file.
        is_made = module.__spec__ is None and "." not in module.__name__
        if not (is_made or is_users(_file_of(module))):
            return True
        files = module_files(module.__name__)
        if _file_of(module).resolve() not in map(Path.resolve, files):
            self.strays.add(module)
            return False
        self.files.update(files)
        return True

    def _named_by(self, code: types.CodeType, names: Mapping[str, object]) -> Iterator[object]:
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME" and step.argval:
                for member in code.co_names:
                    self.files.update(module_files(f"{step.argval}.{member}"))
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in names:
                yield names[step.argval]
            elif isinstance(step.argval, types.CodeType):
                yield from self._named_by(step.argval, names)


def _file_of(module: types.ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "")


def _is_own(name: str, member: object) -> bool:
    """Whether the user wrote a class's member, and not Python or a decorator."""
    if isinstance(member, types.FunctionType):
        return member.__code__.co_qualname == member.__qualname__ or not name.startswith("__")
    return not name.startswith(("__", "_abc_"))


def _state(value: object) -> Iterator[object]:
    yield type(value)
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:  # such as a lock, which has no state that matters
        return
    if isinstance(reduced, str):
        yield reduced
    else:
        yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)
