"""What figures of several series share: panels, looks and legends."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from motefield.results.figures.looks import Look, method_looks, numbered_look
from motefield.results.figures.style import COLUMN_INCHES, PAGE_INCHES, StyledFigure

_CHARACTERS_PER_INCH = 19
_HANDLE_CHARACTERS = 10


def looks(methods: Sequence[str | None]) -> list[Look]:
    """Each series has its method's look or, if they are no methods, that of its place."""
    named = [method for method in methods if method is not None]
    if len(named) < len(methods):
        return [*map(numbered_look, range(len(methods)))]
    return method_looks(named)


def panels(count: int, *, columns: int | None = None) -> tuple[Figure, list[Axes]]:
    """One column of a page for one column of panels, and otherwise the page's width."""
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    width = COLUMN_INCHES if columns == 1 else PAGE_INCHES
    figure = StyledFigure(figsize=(width, (2.3 if count == 1 else 2.0) * rows))
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[divmod(place, columns)]) for place in range(count)]


def legend(figure: Figure, entries: Sequence[tuple[str, Line2D]], title: str = "") -> None:
    """Puts a legend below the panels, in as many columns as fit, and makes room for it."""
    if not entries:
        return
    width, height = figure.get_size_inches()
    room = int(width * _CHARACTERS_PER_INCH)
    labels = [textwrap.fill(label, room - _HANDLE_CHARACTERS) for label, _ in entries]
    most = max(1, room // (max(map(len, labels)) + _HANDLE_CHARACTERS))
    rows = math.ceil(len(labels) / most)
    lines = rows + sum(label.count("\n") for label in labels) + bool(title)
    figure.set_size_inches(width, height + 0.14 * lines + 0.1)
    handles = [handle for _, handle in entries]
    columns = math.ceil(len(labels) / rows)
    figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=columns,
        title=title or None,
        handlelength=3.2,
    )
