"""Gives each user's script the modules that lie beside it now, as `python script.py` would."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from motefield.floors import is_users

_imported: dict[str, tuple[Path, bytes]] = {}


def forget_stale(folder: Path) -> bool:
    """Forgets what scripts imported, if some of it was edited or has a namesake in `folder`."""
    importlib.invalidate_caches()

    def is_stale(name: str, file: Path, source: bytes) -> bool:
        namesake = PathFinder.find_spec(name.partition(".")[0], [str(folder)])
        elsewhere = namesake is not None and not file.is_relative_to(folder)
        return elsewhere or not file.is_file() or file.read_bytes() != source

    if not any(is_stale(name, *origin) for name, origin in _imported.items()):
        return False
    while _imported:
        sys.modules.pop(_imported.popitem()[0], None)
    return True


@contextlib.contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Puts a folder first on the path meanwhile, and last afterwards, where it shadows nothing."""
    before, was_writing = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # cached bytecode misses an edit within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_writing
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        for name in set(sys.modules) - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if file.is_relative_to(folder) and is_users(file):
                _imported[name] = file, file.read_bytes()
