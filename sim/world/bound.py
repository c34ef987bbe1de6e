"""Puts the Cramér-Rao bound of a run's true links into its trace."""

import functools
import math
from collections.abc import Callable

import numpy as np

from sim.radio.channel import LinkTable, LogDistance
from sim.settings import NonNegative, frozen
from sim.trace.events.localization import BOUND
from sim.world.fisher import Floats, Indices, cramer_rao_m
from sim.world.world import Part, World

STEP_DECADES = 1e-4


@frozen
class CramerRaoBound(Part):
    """A link counts if its mean power is at least that at which half the frames decode.

    Each link has the slope of the mean loss at its length. For a `LinkTable` one exponent and the
    shadowing are fitted to the true links. Anchors are known as well as their GPS allows. A field
    whose nodes move has no bound.

    In a field that is not flat the bound covers heights too. Each has a Gaussian prior with the
    spread of the field's heights, without which a thin field's bound would be far above the error
    of guessing the mean height.

    Args:
        cooperative: Whether links between two nodes without GPS count.
        range_noise_m: σ of a Gaussian error in each range, beside shadowing. Two nodes that
            cooperate each measure their distance, and share the results.
    """

    cooperative: bool = True
    range_noise_m: NonNegative = 0

    def run(self, world: World) -> None:
        layout = world.layout
        nodes = len(layout.points)
        if world.motion.top_speeds[:nodes].any() or not layout.anchors.any():
            return
        pairs, rssi_dbm = world.medium.links.usable(0)
        in_field = (pairs < nodes).all(axis=1)
        pairs, rssi_dbm = pairs[in_field], rssi_dbm[in_field]
        if not (model := _model(world, pairs, rssi_dbm)):
            return
        exponent, spread_db = model
        if not (spread_db or self.range_noise_m):
            return
        if not self.cooperative:
            pairs = pairs[layout.anchors[pairs].any(axis=1)]
        noise = spread_db, self.range_noise_m / (math.sqrt(2) if self.cooperative else 1)
        bound_m = cramer_rao_m(
            layout.points, layout.anchors, pairs, exponent, *noise, _priors_m(world)
        )
        for node in np.flatnonzero(np.isfinite(bound_m)).tolist():
            # Four digits hide the order in which threads added sums up.
            world.trace.write(BOUND, node, float(f"{bound_m[node]:.4g}"))


def _model(
    world: World, pairs: Indices, rssi_dbm: Floats
) -> tuple[float | Callable[[Floats], Floats], float] | None:
    """The links' exponent and spread, unless their power tells nothing of their length."""
    channel = world.scenario.channel
    is_table = isinstance(channel, LinkTable)
    # The extra loss of a channel that is built from scratch may hold part of its law of distance.
    if isinstance(channel, LogDistance) or not (is_table or world.medium.links.has_extra_loss):
        return functools.partial(_local_exponents, world), channel.pair_spread_db
    distance_m = np.linalg.norm(np.subtract(*world.layout.points[pairs.T]), axis=1)
    decibels = 10 * np.log10(np.maximum(distance_m, 0.01))
    if len(pairs) < 3 or np.ptp(decibels) < 1e-6:
        return None
    exponent = -float(np.polyfit(decibels, rssi_dbm, 1)[0])
    scatter_db = float(np.std(rssi_dbm + exponent * decibels))
    return (exponent, scatter_db if is_table else channel.pair_spread_db) if exponent > 0 else None


def _local_exponents(world: World, distance_m: Floats) -> Floats:
    near_dbm, far_dbm = (
        world.scenario.channel.mean_rssi_dbm(np.maximum(distance_m, 1) * step, world.scenario.radio)
        for step in (1, 10**STEP_DECADES)
    )
    return np.abs(near_dbm - far_dbm) / (10 * STEP_DECADES)


def _priors_m(world: World) -> Floats:
    """σ of what is known of each node's x, y and z before any link."""
    layout = world.layout
    hardware = [board.hardware for board in world.boards[: len(layout.points)]]
    gps_m = np.where(layout.anchors, [own.gps_axis_m for own in hardware], np.inf)
    with np.errstate(divide="ignore"):
        height_m = (gps_m**-2.0 + 1 / layout.points[:, 2].var()) ** -0.5
    is_told = np.array([own.altimeter for own in hardware]) | layout.flat
    return np.column_stack([gps_m, gps_m, np.where(is_told, 0, height_m)])
