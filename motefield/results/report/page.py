"""Gathers what the report shows, and fills its template."""

import base64
import io
import pathlib
from typing import Any

import jinja2
import polars as pl

from motefield.results.figures.charts import CHARTS, Chart, chart_of, charts_of, span_of
from motefield.results.figures.maps import Field
from motefield.results.figures.overview import sheet
from motefield.results.metrics.packets import counted, losses
from motefield.results.metrics.radio import air_use
from motefield.results.numbers import readable
from motefield.results.record import Record
from motefield.results.report.replay import replay

HEADLINES = {
    "localization_error_mean_m": ("Mean localization error", "{:,.1f} m"),
    "localized_share": ("Nodes localized", "{:.1%}"),
    "delivery_ratio": ("Packets delivered", "{:.2%}"),
    "data_yield": ("Data yield", "{:.2%}"),
    "delay_mean_s": ("Mean delay", "{:.3g} s"),
    "voi_share": ("Value collected", "{:.1%}"),
    "first_death_s": ("First death", "{:,.0f} s"),
    "frames_sent": ("Frames sent", "{:,}"),
}


def page(run: Record) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(pathlib.Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["readable"] = readable
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    main = [CHARTS[name] for name in charts_of(run)]
    drawn = {line.timeline for chart in main for line in chart.lines}
    varying = run.timelines.filter(pl.col("value").drop_nulls().n_unique().over("timeline") > 1)
    others = [name for name in varying["timeline"].unique(maintain_order=True) if name not in drawn]
    return templates.get_template("page.html.j2").render(
        manifest=run.manifest,
        summary=run.summary,
        headlines={
            label: form.format(run.summary[key])
            for key, (label, form) in HEADLINES.items()
            if run.summary.get(key) is not None
        },
        charts=[_chart(run, chart) for chart in main],
        other_charts=[_chart(run, chart_of(name)) for name in others],
        packet_losses=_packet_losses(run),
        frame_fates=_frame_fates(run),
        air=air_use(run).sort("frames", "purpose", descending=True).to_dicts(),
        replay=replay(run),
    )


def _chart(run: Record, chart: Chart) -> dict[str, Any]:
    """A picture, and where its axes lie in it, so that the replay can mark its time there."""
    figure, picture = sheet(Field(run), [], [chart]), io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return {
        "title": chart.title,
        "svg": base64.b64encode(picture.getvalue()).decode(),
        "box": figure.axes[0].get_position(),
        "span_s": span_of(run, chart) if chart.own_time else run.duration_s,
    }


def _packet_losses(run: Record) -> list[dict[str, Any]]:
    examples = counted(run, "dropped").group_by("reason").agg(example=pl.col("packet").min())
    return losses(run).join(examples.collect(), on="reason", maintain_order="left").to_dicts()


def _frame_fates(run: Record) -> list[dict[str, Any]]:
    """Unicasts and ACKs, by their fate at the addressee. An empty reason means received."""
    fates = run.scan("sent").drop_nulls("peer").group_by("reason").agg(frames=pl.len())
    return fates.sort("frames", "reason", descending=True).collect(engine="streaming").to_dicts()
