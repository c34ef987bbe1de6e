"""How people write numbers, truth and nothing."""

import polars as pl

UNITS = r"(?i)^[\[(]?(m|dbm|s|%|°|deg|degrees|utc|-)[\])]?$"

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"]
_TRUE = "1 true t yes y x on anchor wahr ja vrai oui verdadero verdadeiro vero waar si sí sim ✓"
_FALSE = "0 false f no n off falsch nein faux non falso onwaar nee não"


def _number(decimal: str, group: str) -> str:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)"
    return rf"^[+-]?{whole}([{decimal}]\d+)?([eE][+-]?\d+)?%?$"


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}


def shortened(text: str, length: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return text if len(text) <= length else f"{text[:length]}..."


def plain(cells: pl.Series) -> pl.Series:
    """Lower case, with typographic digits and signs made plain, and null for "n/a" and its like."""
    cells = cells.str.normalize("NFKC").str.to_lowercase()
    cells = cells.str.replace_many(["\u2212", "\u2013", " %"], ["-", "-", "%"])
    return cells.set(cells.is_in(_MISSING).fill_null(value=False), None)


def bare(cells: pl.Series, unit: str) -> pl.Series:
    """`plain` cells without the unit that their column has anyway."""
    return cells.str.strip_suffix({"degrees": "°"}.get(unit, unit.lower())).str.strip_chars_end()


def truth(cells: pl.Series) -> pl.Series:
    """Of `plain` cells. Null for what is neither true nor false."""
    meanings = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
    words = cells.str.replace(r"[.,]0*$", "")
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def doubtful(cells: pl.Series) -> pl.Series:
    """Where a cell, such as 1,234 or 1.234, is a different number under each decimal mark."""
    return cells.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$").fill_null(value=False)


def decimal_marks(cells: pl.Series) -> set[str]:
    """The marks that some cell shows beyond doubt to be decimal."""
    point, comma = (cells.str.contains(_NUMBER[mark]) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def with_points(cells: pl.Series, mark: str) -> pl.Series:
    """Rewrites the numbers whose decimal mark is `mark`, and leaves other cells alone."""
    ungrouped = cells.str.replace_many([" ", "'", "," if mark == "." else "."], [""])
    numbers = cells.str.contains(_NUMBER[mark]).fill_null(value=False)
    return ungrouped.str.replace(",", ".", literal=True).zip_with(numbers, cells)
