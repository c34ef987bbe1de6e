"""The one reader of users' tables: finds the header, and keeps each row's number for messages."""

import csv
import dataclasses
import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from motefield.files import spellings, workbook
from motefield.files.text import read_text
from sim.settings import InputError

HEADER_WITHIN_ROWS = 100
MAX_COLUMNS = 1000
MAX_CELLS = 200_000_000

# A column's name in our code, and the headers that users give it, the preferred first.
Columns = Mapping[str, Sequence[str]]

_SEPARATORS = "\t;,|"
_BLANKS = " \t\n\x00\u00a0\u200b\u202f\ufeff"
_SURPLUS = "surplus"


@dataclass(frozen=True)
class Table:
    """`cells` are text, null where empty. `rows` has the file's number for each of their rows.

    `headers` maps the names of the known columns that are present to their headers in `cells`.
    """

    file: Path
    cells: pl.DataFrame
    rows: pl.Series
    separator: str = ","
    headers: Mapping[str, str] = dataclasses.field(default_factory=dict)
    row_word: str = "row"

    def has(self, *names: str) -> bool:
        return all(name in self.headers for name in names)

    def require(self, *names: str, hint: str) -> None:
        if absent := [name for name in names if name not in self.headers]:
            found = spellings.shortened(", ".join(self.cells.columns), 200)
            raise InputError(
                f"{self.file} has no column {' and no column '.join(absent)}: its header has "
                f"{found}. It needs {hint}."
            )

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.file}, {self.row_word} {self.rows[index]}: {cause}.")

    def refuse(self, wrong: pl.Series, name: str, cause: str) -> None:
        """Stops at the first row where `wrong` holds, and quotes its cell in column `name`."""
        if wrong.any():
            index, header = wrong.arg_true()[0], self.headers.get(name, name)
            cell = self.cells[header][index]
            quoted = "" if cell is None else f" {spellings.shortened(cell, 60)!r}"
            raise self.error(index, f"{header}{quoted} {cause}")

    def without(self, unwanted: pl.Series, why: str) -> Self:
        """Leaves rows out, and says so. `why` completes "left out 3 rows"."""
        if not unwanted.any():
            return self
        count, row = int(unwanted.sum()), self.row_word
        if count == len(self.rows):
            raise self.error(0, f"from here on there are only {row}s {why}")
        which = f"1 {row} {why} (" if count == 1 else f"{count:,} {row}s {why} (the first is "
        first = self.rows[unwanted.arg_true()[0]]
        logging.getLogger("motefield").warning(f"{self.file}: left out {which}{row} {first}).")
        kept = ~unwanted.fill_null(value=False)
        return dataclasses.replace(self, cells=self.cells.filter(kept), rows=self.rows.filter(kept))

    def column(self, name: str) -> pl.Series:
        """A known column's cells; all null if the file lacks it."""
        if name in self.headers:
            return self.cells[self.headers[name]]
        return pl.repeat(None, len(self.rows), dtype=pl.String, eager=True)

    def labels(self, name: str) -> pl.Series:
        return self.column(name).str.normalize("NFC")

    def numbers(self, name: str, low: float, high: float, unit: str = "") -> pl.Series:
        """Null where a value is missing. A column of shares may be written in per cent."""
        cells = self.column(name)
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count() or self.separator != ",":
            cells = self._with_points(name, spellings.bare(spellings.plain(cells), unit))
            values = cells.cast(pl.Float64, strict=False)
            if (low, high) == (0, 1):
                shares = cells.str.strip_suffix("%").cast(pl.Float64, strict=False) / 100
                values = values.fill_null(shares)
            self.refuse(values.is_null() & cells.is_not_null(), name, "is not a number")
        values = values.fill_nan(None)
        limits = f"{low:,.10g} to {high:,.10g} {unit}".strip()
        self.refuse(~values.is_between(low, high), name, f"is impossible: it must be from {limits}")
        return values

    def flags(self, name: str) -> pl.Series:
        if not self.has(name):
            return pl.repeat(None, len(self.cells), dtype=pl.Boolean, eager=True)
        cells = spellings.plain(self.column(name))
        flags = spellings.truth(cells)
        self.refuse(flags.is_null() & cells.is_not_null(), name, "is neither true nor false")
        return flags

    def texts(self) -> pl.DataFrame:
        """All cells, with the numbers among them written with a decimal point."""
        return pl.DataFrame([self._with_points(cells.name, cells) for cells in self.cells])

    def _with_points(self, name: str, cells: pl.Series) -> pl.Series:
        """Settles the decimal mark by the column, or else by the table, or else by asking."""
        marks = spellings.decimal_marks(cells)
        doubtful = spellings.doubtful(cells)
        if not marks and doubtful.any():
            marks = set().union(*map(spellings.decimal_marks, self.cells))
            if not cells.filter(doubtful).str.contains(",").any():
                marks = {".", ","} if "," in marks else {"."}
            elif marks == {"."} or (not marks and self.separator != ";"):
                marks = {".", ","}
        if len(marks) > 1:
            self.refuse(
                doubtful,
                name,
                "is ambiguous: the mark may be decimal or may group thousands. Use one decimal "
                "mark throughout, and do not group digits",
            )
        return spellings.with_points(cells, "." if marks == {"."} else ",")


def read_table(
    file: str | Path, columns: Columns | None = None, headers: Mapping[str, str] | None = None
) -> Table:
    """The header is the first row that names most of `columns` or, without them, the fullest.

    Of a workbook's sheets, it is that of the first with such a header. `headers` has the user's own
    header for any of `columns`, which the file must then have.
    """
    file = Path(file)
    chosen = {name: own for name, own in (headers or {}).items() if name in (columns or {})}
    taken = set(map(_key, chosen.values()))
    columns = {
        name: [chosen[name]] if name in chosen else [own for own in names if _key(own) not in taken]
        for name, names in (columns or {}).items()
    }
    header, cells = _read(file, columns)
    rows = pl.int_range(header.row + 1, header.row + 1 + len(cells), eager=True)
    filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    table = Table(file, cells.filter(filled > 0), rows.filter(filled > 0), header.separator)
    if table.cells.is_empty():
        raise InputError(f"{file} has a header in row {header.row}, but no rows below it.")
    table = _without_furniture(table, header.names)
    if (surplus := table.cells[_SURPLUS].is_not_null()).any():
        raise table.error(
            surplus.arg_true()[0],
            f"it has more cells than the header's {len(header.names)}. Put quotes around a value "
            f"that holds {header.separator!r}, such as a number with a decimal comma",
        )
    table = _named(table, header, columns)
    for name, own in chosen.items():
        table.require(name, hint=f"the header {own!r} that was named for it")
    return table


class _Header(NamedTuple):
    row: int
    end: int
    separator: str
    names: list[str]
    merit: tuple[int, int]


def _read(file: Path, columns: Columns) -> tuple[_Header, pl.DataFrame]:
    is_workbook = file.suffix.lower() in workbook.SUFFIXES
    texts = (workbook.read_sheets(file) or [""]) if is_workbook else [read_text(file)]
    sheets = [(_find_header(file, text, columns), text) for text in texts]
    header, text = max(sheets, key=lambda sheet: sheet[0].merit[0])
    return header, _parse(file, text, header)


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def _find_header(file: Path, text: str, columns: Columns) -> _Header:
    known = {_key(spelling) for names in columns.values() for spelling in names}
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    candidates: list[_Header] = []
    end = most = 0
    for row, line in enumerate(text[:100_000].split("\n")[:HEADER_WITHIN_ROWS], 1):
        end += len(line) + 1
        if sum(map(_key(line).__contains__, known)) < most:
            continue  # it cannot name as many columns, and sniffing is slow
        try:
            separator = sniffer.sniff(line[:500], _SEPARATORS).delimiter
        except csv.Error:
            separator = "\t"  # a single column, in which a comma is a decimal one
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        names = [cell.strip(_BLANKS) for cell in cells]
        while names and not names[-1]:
            names.pop()
        if names:
            candidates.append(_Header(row, end, separator, names, _merit(names, known)))
            most = max(most, candidates[-1].merit[0])
    if not candidates:
        raise InputError(f"{file} is empty.")

    header = max(candidates, key=lambda header: header.merit)
    width = len(header.names)
    if width > MAX_COLUMNS or width * text.count("\n") > MAX_CELLS:
        raise InputError(
            f"{file} passes the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells."
        )
    return header


def _merit(names: list[str], known: set[str]) -> tuple[int, int]:
    words = [name for name in names if name and not re.fullmatch(r"[-+\d.,]+", name)]
    matches = len(known.intersection(map(_key, words)))
    is_data = len(words) < sum(map(bool, names))
    return matches, 0 if is_data or (known and not matches) else len(words)


def _parse(file: Path, text: str, header: _Header) -> pl.DataFrame:
    """The rows below the header, with one more column for whatever overflows it."""
    separator = header.separator
    numbered = separator.join([*map(str, range(len(header.names))), _SURPLUS])
    body = f"{numbered}\n{text[header.end :]}".encode()
    if b' "' in body:
        body = re.sub(f'{re.escape(separator)} +"'.encode(), f'{separator}"'.encode(), body)
    stripped = pl.all().str.strip_chars(_BLANKS)
    try:
        cells = pl.scan_csv(
            body, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
        return cells.select(pl.when(stripped != "").then(stripped)).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        whole = re.compile(rf'(?:^|(?<=[{separator}]))"(?:[^"]|"")*"(?=[{separator}]|$)')
        lines = enumerate(body.decode().split("\n"), header.row)
        row = next((row for row, line in lines if '"' in whole.sub("", line)), header.row)
        raise InputError(f'{file}, row {row}: a quotation mark (") is out of place.') from None


def _without_furniture(table: Table, names: Sequence[str]) -> Table:
    """Drops what people put among their rows: units, comments, the header again, totals."""
    first, others = pl.nth(0), pl.exclude("0")
    comment = first.str.contains("^(#|//|```)") & pl.all_horizontal(others.is_null())
    again = pl.all_horizontal(pl.nth(i).eq_missing(name or None) for i, name in enumerate(names))
    unit = pl.all().str.contains(spellings.UNITS)
    units = pl.any_horizontal(unit) & pl.all_horizontal(unit.fill_null(value=True))
    total = first.last().str.contains(r"(?i)^(grand )?(totals?|sum|mean|average):?$") & (
        pl.int_range(pl.len()) == pl.len() - 1
    )
    table = table.without(
        table.cells.head(1).select(units).to_series().extend_constant(False, len(table.rows) - 1),
        "of units",
    )
    for rule, why in (
        (comment, "of comment"),
        (again, "with the header again"),
        (total, "of totals"),
    ):
        table = table.without(table.cells.select(rule).to_series(), why)
    return table


def _named(table: Table, header: _Header, columns: Columns) -> Table:
    """Gives the columns their headers, and finds the known ones among them."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(header.names):
        if name:
            places.setdefault(_key(name), []).append(place)
    found = {
        name: key
        for name, names in columns.items()
        if (key := next((key for key in map(_key, names) if key in places), None))
    }
    for name, key in found.items():  # a header that the user named to the letter settles it
        exact = [place for place in places[key] if [header.names[place]] == columns[name]]
        places[key] = exact or places[key]
    for key in found.values() if columns else places:
        first, *others = (table.cells[:, place] for place in places[key])
        if not all(map(first.equals, others)):
            name = header.names[places[key][0]]
            raise InputError(f"{table.file}, row {header.row}: two columns are called {name!r}.")
    titles = {key: header.names[first] for key, (first, *_) in places.items()}
    cells = table.cells.select(pl.nth(places[key][0]).alias(title) for key, title in titles.items())
    headers = {name: titles[key] for name, key in found.items()}
    return dataclasses.replace(table, cells=cells, headers=headers)
