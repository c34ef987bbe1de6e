"""Turns a failure into what its user needs to read."""

import errno
import traceback
from pathlib import Path

from motefield.floors import is_users
from sim.settings import InputError


def described(error: BaseException) -> str:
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
