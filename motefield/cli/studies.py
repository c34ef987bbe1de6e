"""Commands over many runs."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
