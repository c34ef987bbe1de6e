"""The look that all figures share: Okabe and Ito's palette, and fonts that embed."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from motefield.results.metrics.timeline import BY_ROUND

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#8C8C8C"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY)

COLUMN_INCHES = 3.5
PAGE_INCHES = 7.2
SCREEN_DPI = 130

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.linewidth": 0.6,
    "axes.titlelocation": "left",
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 7,
    "legend.frameon": False,
    "legend.fontsize": 6.5,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "savefig.dpi": 250,
    "text.parse_math": False,  # users' names stay text
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Use it, or `@styled()`, around the making of a figure."""
    with matplotlib.rc_context(_STYLE):
        yield


class StyledFigure(Figure):
    """Keeps the style wherever it is saved, and shows itself in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=SCREEN_DPI)
        return picture.getvalue()


@styled()
def save(figure: Figure, file: Path) -> None:
    figure.savefig(file)


def time_unit(span_s: float, timeline: str = "") -> tuple[float, str]:
    """The seconds in the unit that suits a span, and the axis label."""
    if timeline.endswith(BY_ROUND):
        return 1, "Round"
    for unit_s, name in (86_400, "days"), (3600, "h"), (60, "min"):
        if span_s >= 5 * unit_s:
            return unit_s, f"Time ({name})"
    return 1, "Time (s)"
