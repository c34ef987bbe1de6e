"""Keeps a key's meaning in format 1 apart from its present one."""

import dataclasses
import logging
import re
from collections.abc import Sequence

import polars as pl

from motefield.studies.statistics.samples import Group, Sample

# The keys and timelines that format 2 redefined. The changelog says how.
_REDEFINED = re.compile(
    r"packets_(generated|delivered|dropped|pending)|generated|delivered|dropped|pending"
    r"|delivery_(ratio|so_far|by_generation|in_repair|after_repair|until_first_death)"
    r"|delay_(mean|median|p95|so_far)_s|hops_mean|throughput_bit_s|transmissions_per_delivered"
    r"|energy_(\w+_)?j|duty_cycle|half_dead_s|last_death_s|survivors_connected|repair_delay_s"
    r"|control_(frames|bytes|sent_bytes)|frames_(?!sent$|received$)\w+"
    r"|localization_(bound_\w+|settled_s|energy_j)"
)


def told_apart(groups: Sequence[Group]) -> list[Group]:
    """Where formats are mixed, the old runs' redefined keys become KEY_format_1."""
    if len({sample.format for group in groups for sample in group.samples}) < 2:
        return list(groups)
    logging.getLogger("motefield").warning(
        "Some runs are from motefield 0.1, whose keys of delivery and energy meant something else. "
        "Theirs are listed apart, as KEY_format_1. To compare them, run them again."
    )
    return [
        Group(
            {**group.parameters, "format": group.samples[0].format}, [*map(_marked, group.samples)]
        )
        for group in groups
    ]


def _marked(sample: Sample) -> Sample:
    if sample.format > 1:
        return sample

    def name(key: str) -> str:
        is_ours = key not in sample.own_metrics
        return f"{key}_format_1" if is_ours and _REDEFINED.fullmatch(key) else key

    def timelines() -> pl.DataFrame:
        table = sample.timelines()
        names = {key: name(key) for key in table["timeline"].unique()}
        return table.with_columns(pl.col("timeline").replace(names))

    summary = {name(key): value for key, value in sample.summary.items()}
    return dataclasses.replace(sample, summary=summary, timelines=timelines)
