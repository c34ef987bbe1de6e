"""A discrete-event simulator of wireless sensor networks. Every public name is here."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from motefield import floors

floors.pin()

if TYPE_CHECKING:
    from motefield.api import *  # noqa: F403
else:
    # Loaded on first use, so that `motefield --help` needs no numba.
    def __getattr__(name: str) -> object:
        is_module = any(
            module.name == name
            for module in pkgutil.iter_modules(__spec__.submodule_search_locations)
        )
        if not is_module and (name == "__all__" or not name.startswith("_")):
            api = importlib.import_module("motefield.api")
            if name in ("__all__", *api.__all__):
                globals()[name] = getattr(api, name)
                return globals()[name]
        raise AttributeError(f"module 'motefield' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return importlib.import_module("motefield.api").__all__
