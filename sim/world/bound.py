"""Puts the Cramér-Rao bound of a run's true links into its trace."""

import numpy as np

from sim.radio.channel import LinkTable, LogDistance
from sim.settings import NonNegative, frozen
from sim.trace.events.localization import BOUND
from sim.world.fisher import cramer_rao_m
from sim.world.world import Part, World


@frozen
class CramerRaoBound(Part):
    """A link counts if its mean power is at least that at which half the frames decode.

    Where the channel is not `LogDistance`, the exponent is fitted to the true links, and for a
    `LinkTable` the shadowing too. A field whose nodes move has no bound.

    Args:
        cooperative: Whether links between two nodes without GPS count.
        range_noise_m: σ of a Gaussian error in each range, beside shadowing.
    """

    cooperative: bool = True
    range_noise_m: NonNegative = 0

    def run(self, world: World) -> None:
        layout, channel = world.layout, world.scenario.channel
        nodes = len(layout.points)
        if world.motion.top_speeds[:nodes].any() or not layout.anchors.any():
            return
        pairs, rssi_dbm = world.medium.links.usable(0)
        in_field = (pairs < nodes).all(axis=1)
        pairs, rssi_dbm = pairs[in_field], rssi_dbm[in_field]
        if isinstance(channel, LogDistance):
            exponent, shadowing_db = channel.exponent, channel.shadowing_db
        else:
            distance_m = np.linalg.norm(np.subtract(*layout.points[pairs.T]), axis=1)
            decibels = 10 * np.log10(np.maximum(distance_m, 0.01))
            if len(pairs) < 3 or np.ptp(decibels) < 1e-6:
                return
            exponent = -float(np.polyfit(decibels, rssi_dbm, 1)[0])
            scatter_db = float(np.std(rssi_dbm + exponent * decibels))
            shadowing_db = scatter_db if isinstance(channel, LinkTable) else channel.shadowing_db
        if exponent <= 0 or not (shadowing_db or self.range_noise_m):
            return
        if not self.cooperative:
            pairs = pairs[layout.anchors[pairs].any(axis=1)]
        bound_m = cramer_rao_m(
            layout.points, layout.anchors, pairs, exponent, shadowing_db, self.range_noise_m
        )
        for node in np.flatnonzero(np.isfinite(bound_m)).tolist():
            # Four digits hide the order in which threads added sums up.
            world.trace.write(BOUND, node, float(f"{bound_m[node]:.4g}"))
