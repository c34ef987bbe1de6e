"""Turns failures into messages and exit statuses."""

import contextlib
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from motefield.floors import ROOT


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """Status 2 and one line for bad input; status 1 and the user's own lines for the rest."""
    try:
        yield
    except Exception as error:
        from sim.settings import InputError

        if isinstance(error, InputError | OSError):
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)
        cause = error.__cause__ or error
        own = [
            line for line in traceback.extract_tb(cause.__traceback__) if _is_users(line.filename)
        ]
        if own or isinstance(cause, SyntaxError):
            print(*traceback.format_list(own), sep="", end="", file=sys.stderr)
            print(*traceback.format_exception_only(error), sep="", end="", file=sys.stderr)
        else:
            traceback.print_exception(error)
        sys.exit(1)


def _is_users(file: str) -> bool:
    ours = [ROOT / name for name in ("motefield", "protocols", "scenarios", "sim")]
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "scripts")]
    path = Path(file)
    return path.is_file() and not any(path.is_relative_to(folder) for folder in ours + libraries)
