"""overview.png, and its panels one by one.

Panels are placed by arithmetic: a layout engine would double the cost of every run's picture.
"""

import math
import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from motefield.results.figures.charts import CHARTS, Chart, chart_of, charts_of, draw_chart
from motefield.results.figures.maps import MAPS, Field, draw_map, extent
from motefield.results.figures.schedule import schedule
from motefield.results.figures.style import COLUMN_INCHES, PAGE_INCHES, StyledFigure, styled
from motefield.results.record import Record
from sim.settings import InputError, unknown

# In inches: the room around a panel's axes for its title and labels, and under a map for its keys.
LEFT, RIGHT, ABOVE, BELOW, KEYS = 0.48, 0.1, 0.24, 0.38, 0.17
CHART_INCHES = 1.7
GROUPS = {"localization": ["error", "localized"], "delivery": ["packets", "delivery"]}

Panel = str | Chart  # a map's name, or a chart


class Place(NamedTuple):
    """Where a panel goes, in inches from the top left corner."""

    panel: Panel
    left: float
    top: float
    width: float
    height: float


def overview(run: Record) -> Figure:
    return figure(run, "overview")


def figure(run: Record, name: str, t_us: int | None = None) -> Figure:
    if name == "schedule":
        return schedule(run, t_us)
    field = Field(run, t_us)
    timelines = run.timelines["timeline"].unique(maintain_order=True).to_list()
    charts = charts_of(run)
    if name in ("overview", "field"):
        return sheet(field, field.maps(), [CHARTS[n] for n in charts if name == "overview"])
    if name in MAPS:
        return sheet(field, [name], [])
    if name in GROUPS:
        if GROUPS[name][0] not in charts:
            raise InputError(f"{run.folder} has no {name} to show.")
        return sheet(field, [], [CHARTS[member] for member in GROUPS[name]])
    if name in timelines:
        return sheet(field, [], [CHARTS.get(name) or chart_of(name)])
    raise unknown("figure", name, ["overview", "field", "schedule", *MAPS, *GROUPS, *timelines])


@styled()
def sheet(field: Field, maps: Sequence[str], charts: Sequence[Chart]) -> Figure:
    places = _arrange(field.run, maps, charts)
    width = max(place.left + place.width for place in places)
    height = max(place.top + place.height for place in places)
    page = StyledFigure(figsize=(width, height), layout="none")  # type: ignore[arg-type]
    for letter, (panel, left, top, across, down) in zip(
        string.ascii_lowercase, places, strict=False
    ):
        below = BELOW if isinstance(panel, Chart) else BELOW + KEYS
        box = (
            left + LEFT,
            height - top - down + below,
            across - LEFT - RIGHT,
            down - ABOVE - below,
        )
        axes = page.add_axes(tuple(np.divide(box, (width, height) * 2)), anchor="N")
        axes.tick_params(length=2, pad=2)
        axes.xaxis.labelpad = axes.yaxis.labelpad = 2
        title = _draw(axes, field, panel)
        axes.set_title(title if len(places) == 1 else f"({letter}) {title}", y=1, pad=4)
    return page


def _draw(axes: Axes, field: Field, panel: Panel) -> str:
    if isinstance(panel, Chart):
        draw_chart(axes, field.run, panel)
        return panel.title
    title, keys = draw_map(axes, field, panel)
    if keys:
        under_labels = offset_copy(axes.transAxes, axes.get_figure(root=True), x=-0.1, y=-0.3)
        axes.legend(
            handles=keys,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=under_labels,
            ncols=len(keys),
            borderaxespad=0,
            columnspacing=0.7,
            handlelength=0.9,
            handletextpad=0.3,
        )
    return title


def _arrange(run: Record, maps: Sequence[str], charts: Sequence[Chart]) -> list[Place]:
    """Maps on top and charts in even rows below; a lone map has the first charts beside it."""
    if not maps and len(charts) == 1:
        return _row(charts, 0, COLUMN_INCHES, 2.3)
    places, top = [], 0.0
    if maps:
        west, south, east, north = extent(run)
        across = PAGE_INCHES / max(len(maps), 2)
        shape = min((north - south) / (east - west), 1.2)
        top = (across - LEFT - RIGHT) * shape + ABOVE + BELOW + KEYS
        beside = charts[: 0 if len(maps) > 1 else 3 if len(charts) == 3 else 2]
        top = max(top, 1.4 * len(beside))
        places = _row(maps, 0, across * len(maps), top)
        for row, chart in enumerate(beside):
            places.append(Place(chart, across, row * top / len(beside), across, top / len(beside)))
        charts = charts[len(beside) :]
    rows = math.ceil(len(charts) / 3)
    for row in range(rows):
        first, end = (len(charts) * edge // rows for edge in (row, row + 1))
        places += _row(charts[first:end], top + row * CHART_INCHES, PAGE_INCHES, CHART_INCHES)
    return places


def _row(panels: Sequence[Panel], top: float, width: float, height: float) -> list[Place]:
    each = width / len(panels)
    return [Place(panel, column * each, top, each, height) for column, panel in enumerate(panels)]
