"""What figures of several series share: panels, legends, and the words on axes."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from motefield.results.figures.style import COLUMN_INCHES, PAGE_INCHES, PALETTE, StyledFigure

MARKERS = "os^Dv<>P"
DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_CHARACTERS_PER_INCH = 19

_UNITS = {"bit_s": "bit/s", "m_s": "m/s", "m": "m", "s": "s", "j": "J"}
_UNITS |= {"db": "dB", "dbm": "dBm", "hz": "Hz", "w": "W", "ppm": "ppm"}
_WORDS = {
    "alive": "Nodes alive",
    "cpu_s": "CPU time (s)",
    "delay_mean_s": "Mean delay (s)",
    "delay_so_far_s": "Mean delay so far (s)",
    "delivery_by_generation": "Delivery by time of generation",
    "delivery_so_far": "Delivery ratio so far",
    "epsilon": "ε",
    "event_delay_mean_s": "Mean delay to pick-up (s)",
    "collected_share": "Share of events collected",
    "localization_error_mean_m": "Mean localization error (m)",
    "localization_error_rms_m": "RMS localization error (m)",
    "localized": "Share localized",
    "localized_share": "Share localized",
    "localization_energy_j": "Radio energy to localize (J)",
    "value": "Value of information",
    "voi": "Value of information",
    "voi_share": "Share of value collected",
    "yield_so_far": "Data yield so far",
}


def words(name: str) -> str:
    """A key or a parameter as an axis label: "range_m" is "Range (m)"."""
    if name in _WORDS:
        return _WORDS[name]
    unit = next((unit for unit in _UNITS if name.endswith(f"_{unit}")), None)
    stem = (name.removesuffix(f"_{unit}") if unit else name).replace("_", " ")
    stem = stem.replace(".", " ").strip()
    return stem[:1].upper() + stem[1:] + (f" ({_UNITS[unit]})" if unit else "")


def look(series: int) -> dict[str, Any]:
    """A colour for each series, and other dashes when the colours run out."""
    dashes, colour = divmod(series, len(PALETTE))
    return {"color": PALETTE[colour], "linestyle": DASHES[dashes % len(DASHES)]}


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
    labels = [textwrap.fill(label, room - 8) for label, _ in entries]
    most = max(1, room // (max(map(len, labels)) + 8))
    rows = math.ceil(len(labels) / most)
    lines = rows + sum(label.count("\n") for label in labels) + bool(title)
    figure.set_size_inches(width, height + 0.14 * lines + 0.1)
    handles = [handle for _, handle in entries]
    columns = math.ceil(len(labels) / rows)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, title=title or None)
