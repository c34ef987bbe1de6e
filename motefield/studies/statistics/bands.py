"""Timelines averaged over a group's runs."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from motefield.results.metrics.timeline import BY_ROUND
from motefield.studies.statistics.intervals import Floats, intervals
from motefield.studies.statistics.samples import Group, Sample

MOST_POINTS = 400
# Their last value says nothing about later: one describes its own time, the other goes on falling.
NEVER_HELD = ("delivery_by_generation", "yield_so_far")

SCHEMA = {
    "timeline": pl.String,
    "t_s": pl.Float64,
    "value": pl.Float64,
    "value_low": pl.Float64,
    "value_high": pl.Float64,
    "value_n": pl.Int64,
}

Line = tuple[Sample, Floats, Floats]


def bands(groups: Sequence[Group]) -> Iterator[pl.DataFrame]:
    """For each group, its timelines' means with 95% limits, over the `value_n` runs that have one.

    A value stands until the next. A run that settled holds its last value for as long as any
    run goes on; any other run has no value after its end.
    """
    last_s: dict[str, float] = {}
    for named in map(_lines, groups):  # read twice, to hold only one group in memory
        for name, found in named.items():
            last_s[name] = max(last_s.get(name, 0), *(t_s[-1] for _, t_s, _ in found))
    for named in map(_lines, groups):
        parts = [_band(name, found, last_s[name]) for name, found in named.items()]
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        yield pl.DataFrame(columns or None, schema=SCHEMA, orient="col", nan_to_null=True)


def _lines(group: Group) -> dict[str, list[Line]]:
    lines: dict[str, list[Line]] = {}
    for sample in group.samples:
        table = sample.timelines()
        all_t_s, all_values = table["t_s"].to_numpy(), table["value"].to_numpy()
        start = 0
        for stretch in table["timeline"].rle().to_list():
            name, end = stretch["value"], start + stretch["len"]
            t_s, values = all_t_s[start:end], all_values[start:end]
            order = np.argsort(t_s, kind="stable")
            lines.setdefault(name, []).append((sample, t_s[order], values[order]))
            start = end
    return lines


def _band(name: str, lines: Sequence[Line], last_s: float) -> tuple[np.ndarray, ...]:
    ends_s = [_valid_until_s(name, sample, t_s[-1], last_s) for sample, t_s, _ in lines]
    grid_s = np.unique(np.concatenate([[max(ends_s)], *(t_s for _, t_s, _ in lines)]))
    most = max(MOST_POINTS, *(len(t_s) + 1 for _, t_s, _ in lines))
    if len(grid_s) > most:
        grid_s = grid_s[np.linspace(0, len(grid_s) - 1, most).round().astype(int)]
    held = np.empty((len(lines), len(grid_s)))
    for row, (_, t_s, values), end_s in zip(held, lines, ends_s, strict=True):
        latest = np.searchsorted(t_s, grid_s, side="right") - 1
        row[:] = np.where((latest >= 0) & (grid_s <= end_s), values[latest], np.nan)
    return np.full(len(grid_s), name), grid_s, *intervals(held)


def _valid_until_s(name: str, sample: Sample, own_last_s: float, last_s: float) -> float:
    if name in NEVER_HELD:
        return own_last_s
    if sample.settled:
        return last_s
    if name.endswith(BY_ROUND):
        return own_last_s
    return max(own_last_s, min(sample.number("duration_s") or 0, last_s))
