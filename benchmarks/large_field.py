"""A scenario that gives figures and reports a very large field to draw, at little cost."""

import numpy as np
from scipy.spatial import KDTree

from motefield import HEAD, ROUTE, LogDistance, Part, Scenario, Uniform
from sim.trace.events.localization import ESTIMATE

CLUSTER_NODES = 60


class Sketch(Part):
    """Writes an estimate, a head and a route for every node, with no protocol."""

    def run(self, world):
        points = world.layout.points[:, :2]
        heads = KDTree(points[::CLUSTER_NODES]).query(points)[1] * CLUSTER_NODES
        parents = KDTree(points).query((points + points[heads]) / 2)[1]
        parents = np.where(parents == np.arange(len(points)), heads, parents)
        estimates = points + world.streams.arrays("sketch").normal(0, 4, points.shape)
        for node, (x, y) in enumerate(estimates.tolist()):
            world.trace.record(ESTIMATE, node, x=x, y=y)
            world.trace.record(HEAD, node, peer=int(heads[node]))
            if heads[node] != node:
                world.trace.record(ROUTE, node, peer=int(parents[node]))


def scenario(nodes=100_000):
    return Scenario(
        field=Uniform(nodes, anchors=nodes // 10, side_m=17 * nodes**0.5),
        channel=LogDistance(range_m=10),
        stack=[],
        parts=[Sketch()],
        duration_s=1,
    )
