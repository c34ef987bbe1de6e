"""Summary keys against a parameter, with their 95% intervals: as a figure, and for LaTeX."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from motefield.files import latex
from motefield.results.figures.style import GREY, styled
from motefield.studies.figures.series import MARKERS, legend, look, panels, words
from motefield.studies.statistics.curves import Curves, are_numbers
from motefield.studies.statistics.intervals import Interval
from motefield.studies.statistics.samples import as_text

MOST_TICKS = 10
LOGARITHMIC_SPAN = 100


@styled()
def curves_figure(
    curves: Curves, keys: Sequence[str], *, columns: int | None = None, logarithmic: bool = False
) -> Figure:
    """A panel for each key. A hollow mark is a mean over only those runs that define the key."""
    figure, axes = panels(len(keys), columns=columns)
    some_lack = [
        _draw(panel, curves, key, logarithmic) for panel, key in zip(axes, keys, strict=True)
    ]
    entries = [
        (label, Line2D([], [], **_marked(curves, series)))
        for series, label in enumerate(curves.points)
        if label
    ]
    if any(some_lack):
        hollow = Line2D([], [], color=GREY, marker="o", markersize=3.5, linestyle="", mfc="white")
        entries.append(("defined in only some runs", hollow))
    legend(figure, entries, ", ".join(map(words, curves.by)))
    return figure


def curves_latex(curves: Curves, key: str) -> str:
    found = curves.intervals(key)
    rows = [
        [
            latex.escaped(as_text(x)),
            *(
                _cell(found[label][place], len(curve[place].samples)) if place in curve else "--"
                for label, curve in curves.points.items()
            ),
        ]
        for place, x in enumerate(curves.xs)
    ]
    header = [words(curves.x), *(label or "mean" for label in found)]
    return latex.tabular(words(key), header, rows)


def _cell(found: Interval, runs: int) -> str:
    return latex.estimate(found.mean, found.high, found.n, runs)


def _marked(curves: Curves, series: int) -> dict[str, Any]:
    style = look(series) | {"marker": MARKERS[series % len(MARKERS)], "markersize": 3.5}
    return style if are_numbers(curves.xs) else style | {"linestyle": ""}


def _draw(axes: Axes, curves: Curves, key: str, logarithmic: bool) -> bool:
    """Returns whether any mean rests on fewer than all of its runs."""
    is_numeric = are_numbers(curves.xs)
    positions = np.array(curves.xs if is_numeric else range(len(curves.xs)), dtype=float)
    some_lack, means = False, []
    for series, (label, found) in enumerate(curves.intervals(key).items()):
        mean, low, high, n = np.array(list(found.values()), dtype=float).T
        runs = np.array([len(group.samples) for group in curves.points[label].values()])
        x, style = positions[list(found)], _marked(curves, series)
        # Each series a little aside, so that equal values do not hide each other.
        step_points = 3 / len(curves.points) if is_numeric else min(6, 30 / len(curves.points))
        aside = step_points * (series - (len(curves.points) - 1) / 2)
        style["transform"] = axes.transData + ScaledTranslation(
            aside / 72, 0, axes.figure.dpi_scale_trans
        )
        axes.errorbar(x, mean, [mean - low, high - mean], elinewidth=0.7, capsize=1.5, **style)
        axes.update_datalim(np.column_stack([np.tile(x, 3), np.concatenate([mean, low, high])]))
        if (lacking := (n > 0) & (n < runs)).any():
            some_lack = True
            style.update(linestyle="", mfc="white", zorder=3)
            axes.plot(x[lacking], mean[lacking], **style)
        means += mean[n > 0].tolist()
    axes.autoscale()
    axes.set(xlabel=words(curves.x), ylabel=words(key))
    _mark_x(axes, curves, positions)
    if means:
        _scale_y(axes, key, np.array(means), logarithmic)
    return some_lack


def _mark_x(axes: Axes, curves: Curves, positions: np.ndarray) -> None:
    texts = [as_text(x) for x in curves.xs]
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
        axes.set_xticks(positions, [f"{x:g}" for x in positions])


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
