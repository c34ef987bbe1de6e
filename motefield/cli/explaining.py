"""Commands that explain and export one run."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
