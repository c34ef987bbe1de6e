"""Every node broadcasts once a second: the speed workload that ns-3 runs too."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.spatial import KDTree

import motefield as mf

RANGE_M = 50
NEIGHBOURS = 20
AIR = mf.Air(
    radio="ns-3",
    shadowing_db=0,
    fading_db=0,
    duration_s=10,
    fixed=("range_m", "exponent", "warmup_s", "gps_error_m"),
)


@dataclass(frozen=True)
class Hello(mf.Message):
    size_bytes = 30


class Broadcaster(mf.Protocol):
    def setup(self) -> None:
        self.received = 0
        self.node.on(Hello, self.count)
        hello = Hello()
        self.node.every(1, lambda: self.node.send(hello), first_s=self.random.random())

    def count(self, hello: Hello, sender: int, rssi_dbm: int) -> None:
        self.received += 1


def side_m(nodes: int) -> float:
    """The side at which a node expects 20 others within range, borders included."""

    def surplus(r: float) -> float:
        return (nodes - 1) * (math.pi * r**2 - 8 / 3 * r**3 + r**4 / 2) - NEIGHBOURS

    return RANGE_M / float(brentq(surplus, 0, 1)) if surplus(1) > 0 else RANGE_M


def receptions(run: mf.Run) -> dict[str, float | None]:
    """Neighbours are the nodes within 50 m, whatever the radio and its power."""
    tree = KDTree(run.nodes.select("x", "y").to_numpy())
    degree = (int(tree.count_neighbors(tree, RANGE_M)) - tree.n) / tree.n
    per_frame = run.scan("sent").select("receptions").mean().collect().item()
    return {
        "neighbours_mean": degree,
        "receptions_per_neighbour": per_frame / degree
        if degree and per_frame is not None
        else None,
    }


@mf.with_groups
def scenario(nodes: mf.Nodes = 300, air: mf.Air = AIR) -> mf.Scenario:
    return air.scenario(
        mf.Uniform(nodes, side_m=side_m(nodes)),
        air.make_channel(range_m=None, reference_loss_db=57.231),
        [air.make_mac(), Broadcaster()],
        metrics=[receptions],
    )


if __name__ == "__main__":
    mf.main(scenario)
