"""Every node broadcasts once a second: the speed workload that ns-3 runs too."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.spatial import KDTree

from motefield import (
    NS3_RADIO,
    BatteryJ,
    Csma,
    DurationS,
    FadingDb,
    LogDistance,
    Message,
    Nodes,
    Protocol,
    Run,
    Scenario,
    ShadowingDb,
    Uniform,
    main,
)

RANGE_M = 50
NEIGHBOURS = 20


@dataclass(frozen=True)
class Hello(Message):
    size_bytes = 30


class Broadcaster(Protocol):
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


def receptions(run: Run) -> dict[str, float | None]:
    tree = KDTree(run.nodes.select("x", "y").to_numpy())
    degree = (int(tree.count_neighbors(tree, RANGE_M)) - tree.n) / tree.n
    per_frame = run.scan("sent").select("receptions").mean().collect().item()
    return {
        "neighbours_mean": degree,
        "receptions_per_neighbour": per_frame / degree
        if degree and per_frame is not None
        else None,
    }


def scenario(
    nodes: Nodes = 300,
    duration_s: DurationS = 10,
    shadowing_db: ShadowingDb = 0,
    fading_db: FadingDb = 0,
    battery_j: BatteryJ = None,
) -> Scenario:
    return Scenario(
        field=Uniform(nodes, side_m=side_m(nodes)),
        radio=NS3_RADIO,
        channel=LogDistance(
            reference_loss_db=57.231, exponent=3, shadowing_db=shadowing_db, fading_db=fading_db
        ),
        stack=[Csma(), Broadcaster()],
        duration_s=duration_s,
        battery_j=battery_j,
        metrics=[receptions],
    )


if __name__ == "__main__":
    main(scenario)
