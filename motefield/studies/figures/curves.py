"""Summary keys against a parameter, with their 95% intervals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from motefield.results.figures.looks import MARKER_POINTS, Look, unlined, unmarked
from motefield.results.figures.style import GREY, styled
from motefield.studies.figures.series import legend, looks, panels
from motefield.studies.statistics.curves import Curves, are_numbers
from motefield.studies.statistics.samples import as_text, method_parameter

MOST_TICKS = 10
LOGARITHMIC_SPAN = 100
# The width over which the marks of one place may spread, as a share of the way to the next.
SPREAD = 0.55
AXIS_SHARE = 0.7  # of a panel's width


@styled()
def curves_figure(
    curves: Curves, keys: Sequence[str], *, columns: int | None = None, logarithmic: bool = False
) -> Figure:
    """A panel for each key. A hollow mark is a mean over only those runs that define the key."""
    figure, axes = panels(len(keys), columns=columns)
    styles = looks(curves.methods)
    if not are_numbers(curves.xs):
        styles = [*map(unlined, styles)]
    some_lack = [
        _draw(panel, curves, key, styles, logarithmic)
        for panel, key in zip(axes, keys, strict=True)
    ]
    entries = [
        (text, Line2D([], [], **style))
        for text, style in zip(curves.texts, styles, strict=True)
        if text
    ]
    if any(some_lack):
        hollow = Line2D([], [], color=GREY, marker="o", markersize=3.5, linestyle="", mfc="white")
        entries.append(("defined in only some runs", hollow))
    legend(figure, entries, ", ".join(map(curves.title, curves.by)))
    return figure


def _draw(axes: Axes, curves: Curves, key: str, styles: Sequence[Look], logarithmic: bool) -> bool:
    """Returns whether any mean rests on fewer than all of its runs."""
    is_numeric = are_numbers(curves.xs)
    positions = np.array(curves.xs if is_numeric else range(len(curves.xs)), dtype=float)
    step_inches = _step_inches(axes, curves)
    some_lack, means = False, []
    for series, (label, found) in enumerate(curves.intervals(key).items()):
        mean, low, high, n = np.array(list(found.values()), dtype=float).T
        runs = np.array([len(group.samples) for group in curves.points[label].values()])
        x, style = positions[list(found)], styles[series]
        # Each series a little aside, so that equal values do not hide each other.
        aside = step_inches * (series - (len(styles) - 1) / 2)
        shift = axes.transData + ScaledTranslation(aside, 0, axes.figure.dpi_scale_trans)
        axes.plot(x, mean, **unmarked(style), transform=shift)
        for point, own in enumerate(_point_looks(curves, style, list(found))):
            lacks = 0 < n[point] < runs[point]
            some_lack |= bool(lacks)
            own = unlined(own) | ({"mfc": "white"} if lacks else {})
            bar = [[mean[point] - low[point]], [high[point] - mean[point]]]
            axes.errorbar(x[point], mean[point], bar, elinewidth=0.7, transform=shift, **own)
        axes.update_datalim(np.column_stack([np.tile(x, 3), np.concatenate([mean, low, high])]))
        means += mean[n > 0].tolist()
    axes.set_xmargin(0.05 + step_inches * len(styles) / 2 / _axis_inches(axes))
    axes.autoscale()
    axes.set(xlabel=curves.title(curves.x), ylabel=curves.title(key))
    _mark_x(axes, curves, positions)
    if means:
        _scale_y(axes, key, np.array(means), logarithmic)
    return some_lack


def _axis_inches(axes: Axes) -> float:
    grid = axes.get_gridspec()
    return float(
        AXIS_SHARE * axes.figure.bbox.width / axes.figure.dpi / (grid.ncols if grid else 1)
    )


def _step_inches(axes: Axes, curves: Curves) -> float:
    """A marker's width, where there is room for that."""
    room = SPREAD * _axis_inches(axes) / len(curves.xs)
    return min(1.1 * MARKER_POINTS / 72, room / len(curves.points))


def _point_looks(curves: Curves, style: Look, places: Sequence[int]) -> list[Look]:
    """The curve's look or, where methods stand alone along the axis, each one's own."""
    if len(curves.points) > 1 or not method_parameter(curves.groups, [curves.x]):
        return [style] * len(places)
    along = looks([as_text(x) for x in curves.xs])
    return [along[place] for place in places]


def _mark_x(axes: Axes, curves: Curves, positions: np.ndarray) -> None:
    texts = [curves.labels(x) for x in curves.xs]
    if not are_numbers(curves.xs):
        crowded = max(map(len, texts)) * len(texts) > 32
        slant, side = (30, "right") if crowded else (0, "center")
        axes.set_xticks(positions, texts, rotation=slant, ha=side, rotation_mode="anchor")
        axes.set_xlim(-0.5, len(texts) - 0.5)
        return
    spread = positions
    if _spans_decades(positions) and np.median(positions) < positions.max() / 4:
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=FuncFormatter(_plain), minor_formatter=NullFormatter())
        spread = np.log(positions)
    if len(texts) <= MOST_TICKS and (np.diff(spread) > np.ptp(spread) / (MOST_TICKS + 1)).all():
        axes.set_xticks(
            positions, [curves.labels.texts.get(as_text(x), f"{x:g}") for x in curves.xs]
        )


def _scale_y(axes: Axes, key: str, means: np.ndarray, logarithmic: bool) -> None:
    low, high = axes.get_ylim()
    if key.endswith(("_share", "_ratio", "_yield")) and means.min() >= 0 and means.max() <= 1:
        low, high = max(low, 0), min(high, 1)
        axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    elif _spans_decades(means) or (logarithmic and means.min() > 0):
        axes.set_yscale("log")
        axes.set_ylim(means.min() / 2, means.max() * 2)
        if means.max() < 1000 * means.min():
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set(major_formatter=FuncFormatter(_plain), minor_formatter=NullFormatter())
    elif means.min() >= 0:
        axes.set_ylim(0, max(high, 1.05 * means.max()))


def _spans_decades(values: np.ndarray) -> bool:
    return bool(values.min() > 0 and values.max() >= LOGARITHMIC_SPAN * values.min())


def _plain(value: float, _: object) -> str:
    return f"{value:g}"
