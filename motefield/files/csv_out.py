"""Tables for spreadsheets, in which users' text stays text."""

import contextlib
from pathlib import Path
from typing import IO, TypeVar

import polars as pl

Table = TypeVar("Table", pl.DataFrame, pl.LazyFrame)

ROWS_PER_WRITE = 100_000

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def defused(table: Table) -> Table:
    """Puts an apostrophe before each text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def write_csv(table: pl.DataFrame, file: Path | IO[bytes]) -> None:
    headers = defused(pl.DataFrame({"name": table.columns}))["name"]
    table = defused(table).rename(dict(zip(table.columns, headers, strict=True)))
    # Python does the writing, since polars would hide a full disk in an error of its own.
    with file.open("wb") if isinstance(file, Path) else contextlib.nullcontext(file) as stream:
        for start in range(0, len(table) or 1, ROWS_PER_WRITE):
            rows = table.slice(start, ROWS_PER_WRITE)
            stream.write(rows.write_csv(include_header=not start).encode())
