"""Tables for spreadsheets, in which users' text stays text."""

from pathlib import Path
from typing import IO, TypeVar

import polars as pl

Table = TypeVar("Table", pl.DataFrame, pl.LazyFrame)

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def defused(table: Table) -> Table:
    """Puts an apostrophe before each text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def write_csv(table: pl.DataFrame, file: Path | IO[bytes]) -> None:
    headers = defused(pl.DataFrame({"name": table.columns}))["name"]
    defused(table).rename(dict(zip(table.columns, headers, strict=True))).write_csv(file)
