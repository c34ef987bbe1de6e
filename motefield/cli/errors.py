"""Turns failures into messages and exit statuses."""

import contextlib
import errno
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from motefield.floors import is_users


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """Status 2 and one line for bad input; status 1 and the user's own lines for the rest."""
    try:
        yield
    except Exception as error:
        from sim.settings import InputError

        print(described(error), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def described(error: BaseException) -> str:
    from sim.settings import InputError

    if isinstance(error, OSError) and error.errno in (errno.EFBIG, errno.ENOSPC, errno.EDQUOT):
        return f"Error: the results cannot be written: {error.strerror}."
    if isinstance(error, InputError | OSError):
        return f"Error: {error}"
    cause = error.__cause__ or error
    lines = traceback.extract_tb(cause.__traceback__)
    own = [line for line in lines if is_users(Path(line.filename))]
    if own or isinstance(cause, SyntaxError):
        return "".join(traceback.format_list(own) + traceback.format_exception_only(error)).rstrip()
    return "".join(traceback.format_exception(error)).rstrip()
