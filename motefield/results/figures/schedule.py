"""The TSCH schedule: a panel for each slotframe, with a row for each node."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from motefield.results.figures.style import BLUE, GREEN, ORANGE, PAGE_INCHES, StyledFigure, styled
from motefield.results.record import Record
from sim.settings import InputError

USES = {"sends": (ORANGE, "^"), "listens": (BLUE, "v"), "sends or listens": (GREEN, "s")}
MOST_LABELS = 25
HEIGHT_INCHES = 3.4


def cells_at(run: Record, t_us: int) -> pl.DataFrame:
    """The cells that living nodes have at a time."""
    events = run.events("scheduled", "died").filter(pl.col("t_us") <= t_us).with_row_index()
    last_death = pl.col("index").filter(pl.col("kind") == "died").max().over("node")
    cell = "node", "slotframe", "slot", "channel_offset", "peer", "sends", "listens", "shared"
    return (
        events.filter(last_death.is_null() | (pl.col("index") > last_death))
        .unique(cell, keep="last", maintain_order=True)
        .filter("added")
        .select(cell)
    )


@styled()
def schedule(run: Record, t_us: int | None = None) -> Figure:
    cells = cells_at(run, run.end_us if t_us is None else t_us)
    if cells.is_empty():
        raise InputError(f"{run.folder} has no schedule to show: no node had a TSCH cell then.")
    sends, listens = pl.col("sends").is_not_null().any(), pl.col("listens").any()
    slots = cells.group_by("slotframe", "slot", "node", maintain_order=True).agg(
        use=pl.when(sends & listens)
        .then(pl.lit("sends or listens"))
        .when(sends)
        .then(pl.lit("sends"))
        .when(listens)
        .then(pl.lit("listens")),
        offsets=pl.col("channel_offset").unique().sort().cast(str).str.join(","),
    )
    lengths, nodes = slots["slotframe"].unique().sort(), len(run.placed)
    page = StyledFigure(figsize=(PAGE_INCHES, HEIGHT_INCHES))
    panels = page.subplots(1, len(lengths), sharey=True, squeeze=False)[0]
    size = min(max(150 / nodes, 1.5), 5)
    for axes, length in zip(panels, lengths, strict=True):
        own = slots.filter(slotframe=length)
        for use, (colour, marker) in USES.items():
            used = own.filter(use=use)
            axes.plot(used["slot"], used["node"], marker, color=colour, markersize=size, mew=0)
        if nodes <= MOST_LABELS:
            for slot, node, offsets in own.select("slot", "node", "offsets").iter_rows():
                axes.annotate(offsets, (slot, node), (3, 2), textcoords="offset points", size=5)
        margin = 0.5 + length / 50
        axes.set(title=f"Slotframe of {length}", xlabel="Slot", xlim=(-margin, length - 1 + margin))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    panels[0].set(ylabel="Node", ylim=(nodes - 0.5 + nodes / 50, -0.5 - nodes / 50))
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    keys = [Line2D([], [], color=c, marker=m, ls="", label=use) for use, (c, m) in USES.items()]
    if nodes <= MOST_LABELS:
        keys.append(Line2D([], [], ls="", label="Small numbers are channel offsets"))
    page.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return page
