"""Finds the packages below this one, whatever the user's own files are called."""

import importlib.machinery
import importlib.util
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def is_users(file: Path) -> bool:
    """Whether a file exists, and is part of neither motefield nor a library."""
    ours = [ROOT / name for name in ("motefield", "protocols", "scenarios", "sim")]
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "scripts")]
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return (
        not is_installed and not any(map(file.is_relative_to, ours + libraries)) and file.is_file()
    )


def pin() -> None:
    """Imports `sim` and `protocols` from beside motefield, ahead of any sim.py of the user's."""
    for name in ("sim", "protocols"):
        if loaded := sys.modules.get(name):
            file = getattr(loaded, "__file__", None)
            if file is None or Path(file).resolve().parent != ROOT / name:
                raise ImportError(
                    f"motefield needs the module name '{name}', but {file or loaded} was imported "
                    "under it. Rename that module."
                )
            continue
        spec = importlib.machinery.PathFinder.find_spec(name, [str(ROOT)])
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
