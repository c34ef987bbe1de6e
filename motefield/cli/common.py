"""Options and output that several commands share."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from motefield.results.numbers import readable

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A bundled name, or the path of a script.")
]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Set a parameter, or a path such as router.tries."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


def assignments(option: str, texts: Iterable[str] | None) -> dict[str, str]:
    from sim.settings import InputError

    values: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"{option} {text}: expected NAME=VALUE.")
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} twice, as {values[name]} and as {value}.")
    return values


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share done. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=1)
        yield lambda share: bar.update(task, completed=share)


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_summary(summary: Mapping[str, object], *, as_json: bool) -> None:
    """JSON has every key; the table leaves out those that are undefined."""
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_rows([(key, readable(value)) for key, value in summary.items() if value is not None])
