"""A discrete-event simulator of wireless sensor networks. Every public name is here."""

import importlib
from typing import TYPE_CHECKING

from motefield import floors

floors.pin()

if TYPE_CHECKING:
    from motefield.api import *  # noqa: F403
else:
    # Loaded on first use, so that `motefield --help` needs no numba.
    def __getattr__(name: str) -> object:
        if name in ("api", "cli") or (name.startswith("_") and name != "__all__"):
            raise AttributeError(name)
        api = importlib.import_module("motefield.api")
        if name == "__all__":
            return [name for name in vars(api) if not name.startswith("_")]
        if not hasattr(api, name):
            raise AttributeError(f"module 'motefield' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return dir(importlib.import_module("motefield.api"))
