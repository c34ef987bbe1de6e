"""The commands. Each imports what it needs when it is called, so that --help answers at once."""

import atexit
import contextlib
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import typer

from motefield.cli import explaining, inspecting, locating, running, studies

COMMANDS: dict[str, Callable[..., None]] = {
    "list": running.list_scenarios,
    "run": running.run,
    "show": inspecting.show,
    "trace": inspecting.trace,
    "explain": explaining.explain,
    "report": explaining.report,
    "export": explaining.export,
    "sweep": studies.sweep,
    "compare": studies.compare,
    "plot": studies.plot,
    "rerun": studies.rerun,
    "reproduce": studies.reproduce,
    "locate": locating.locate,
    "new": explaining.new,
}


def main(scenario: Callable[..., Any] | None = None) -> None:
    """The `motefield` command or, given a scenario function, `motefield run` for that one."""
    # The libraries' objects live to the end, and walking them takes a fifth of a short command.
    gc.set_threshold(500_000, 20, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or they spin while numpy is imported
    app = typer.Typer(
        help="A discrete-event simulator of wireless sensor networks.",
        add_completion=False,
        no_args_is_help=scenario is None,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    commands = COMMANDS if scenario is None else {"run": running.run_of(scenario)}
    for name, command in commands.items():
        app.command(name)(command)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack σ, or a user's name
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("motefield")
    log.handlers = [_ToStandardError()]
    log.setLevel(logging.INFO)
    with _reported():
        app()


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    """Status 2 and one line for bad input; status 1 and the user's own lines for the rest."""
    try:
        yield
    except Exception as error:
        from motefield.building.errors import described
        from sim.settings import InputError

        print(described(error), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


class _ToStandardError(logging.Handler):
    """Looks standard error up for each message, so that a progress bar can make room for it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
