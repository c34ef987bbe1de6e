"""Finds the user's files that a run draws on: to notice changes, and to send them to a cluster."""

import ast
import contextlib
import functools
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from motefield.floors import is_users

ENGINE = "motefield"

_listeners: list[set[Path]] = []


def with_imports(files: Iterable[Path]) -> set[Path]:
    """The files, and the user's modules that those in Python import, directly or not."""
    found: set[tuple[Path, Path]] = set()
    unread = [(file, file.parent) for file in files]
    while unread:
        file, home = reached = unread.pop()
        if reached not in found and file.suffix == ".py":
            unread += [(imported, home) for imported in _imports(file, home)]
        found.add(reached)
    return {file for file, _ in found}


def module_files(name: str, home: Path | None = None) -> list[Path]:
    """The user's files that importing a dotted name would run, from a script in `home`."""
    top, *rest = name.split(".")
    spec = PathFinder.find_spec(top, [str(home)]) if home else None
    if spec is None or spec.origin is None:  # a bare folder gives way to a real module
        spec = next(filter(None, (finder.find_spec(top, None) for finder in sys.meta_path)), None)
    if spec is None:
        return []
    files = [Path(spec.origin)] if spec.origin else []
    for folder in spec.submodule_search_locations or ():
        files += _along(Path(folder), rest)
    return [file.absolute() for file in files if is_users(file)]


@contextlib.contextmanager
def files_read(folders: Iterable[Path]) -> Iterator[set[Path]]:
    """Gives a set that ends up with the data files below `folders` that Python has read."""
    _listen()
    opened: set[Path] = set()
    _listeners.append(opened)
    try:
        yield opened
    finally:
        _listeners.pop()
    below = [(file, top) for top in folders for file in opened if file.is_relative_to(top)]
    opened &= {
        file
        for file, top in below
        if is_users(file)
        and file.suffix not in (".py", ".pyc", ".nbi", ".nbc")
        and not any(
            part.startswith(".") or part.endswith("-info") for part in file.parts[len(top.parts) :]
        )
        and file.parts[1] not in ("proc", "sys")
    }


def absolute(file: str | Path) -> Path:
    """Scripts are resolved, as when they are loaded; a link to data keeps its own name."""
    path = Path(file)
    return path.resolve() if path.suffix == ".py" or ".." in path.parts else path.absolute()


@functools.cache
def _listen() -> None:
    def notice(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and _listeners:
            file, _, flags = details
            if isinstance(file, str | Path) and not flags & (os.O_WRONLY | os.O_RDWR):
                _listeners[-1].add(absolute(file))

    sys.addaudithook(notice)


def _imports(file: Path, home: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # whoever imports it will say so
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from module_files(alias.name, home)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                if node.level:
                    yield from _along(file.parents[node.level - 1], name.split("."))
                else:
                    yield from module_files(name, home)


def _along(folder: Path, parts: list[str]) -> list[Path]:
    stems = [folder.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    return [file for file in files if file.is_file()]
