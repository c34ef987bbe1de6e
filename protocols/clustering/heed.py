"""Heads by the energy that is left, spread out by a few exchanges among neighbours."""

import math
import statistics
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from protocols.clustering.rotation import Rotation
from protocols.clustering.tdma import ClusterTdma
from sim.messages import Message
from sim.settings import Positive, PositiveCount, settings
from sim.wire import REAL_16, Real16, rounded


@dataclass(frozen=True, slots=True)
class Hello(Message):
    purpose = "clustering"


@dataclass(frozen=True, slots=True)
class Candidacy(Message):
    purpose = "clustering"
    cost: Real16
    final: bool


@settings
class Heed(Rotation):
    """HEED (Younis and Fahmy 2004), with the average minimum reachability power as its cost.

    A node's chance starts at `share` times the share of a full battery that it has left, and
    doubles in each iteration. While it has heard no candidate, it becomes one with that chance. A
    candidate stays one while it knows none that costs less, and is final once its chance is 1.
    In the end each node joins the final head that costs least, or leads if it has heard none.

    Left out: routes from head to head. Each sends straight to the base station.

    Args:
        share: C_prob, the first chance of a node with a full battery.
        cluster_range_m: How far its messages reach, and so the radius of a cluster.
        least_chance: p_min, which bounds the number of iterations.
        full_battery_j: E_max; by default what the node had when it booted.
        discovery_rounds: Nodes find their neighbours anew after so many rounds.
    """

    cluster_range_m: Positive = 25
    least_chance: Annotated[float, Field(ge=1e-9, le=1)] = 1e-4
    full_battery_j: Positive | None = None
    discovery_rounds: PositiveCount = 20

    single_hop_only = "its iterations need that scenario's common slots and power control"

    @property
    def steps(self) -> int:
        """One for discovery, and the paper's bound on the iterations."""
        return 1 + math.ceil(math.log2(1 / self.least_chance)) + 1

    @property
    def reach_m(self) -> float:
        return self.cluster_range_m

    def setup(self) -> None:
        self._tdma = self.node.need(ClusterTdma)
        self._full_j = self.full_battery_j or self.node.battery_j
        self._neighbours: list[int] = []
        self._candidates: dict[int, float] = {}
        self._finals: set[int] = set()
        self._chance = 0.0
        self.node.on(Hello, lambda _, sender, __: self._neighbours.append(sender))
        self.node.on(Candidacy, self._hear)

    def prepare(self, round_number: int) -> None:
        left_j = self.node.battery_j
        left = left_j / self._full_j if left_j < math.inf else 1
        self._chance = min(max(self.share * left, self.least_chance), 1)
        self._candidates.clear()
        self._finals.clear()
        if round_number % self.discovery_rounds == 0:
            self._neighbours.clear()
            self._tdma.in_step(0, lambda: self._tdma.broadcast(Hello(), self.reach_m))
            self._tdma.in_step(1, self._reckon_cost)
        self._step = 1
        self._tdma.in_step(1, self._iterate)

    def stands(self, round_number: int) -> bool:
        return self.node.id in self._finals or not (self._finals or self._tdma.offers)

    def _reckon_cost(self) -> None:
        """Within a cluster's range, the power that a neighbour needs goes with the square."""
        squares = [self._tdma.distance_m(node) ** 2 for node in self._neighbours]
        self.cost = rounded(*REAL_16.grain, statistics.fmean(squares or [self.reach_m**2]))

    def _iterate(self) -> None:
        own, known, is_last = self.node.id, self._candidates, self._chance == 1
        if known:
            claims = own in known and own == min(known, key=lambda node: (known[node], node))
        else:
            claims = self.random.random() < self._chance
        if claims:
            candidacy = Candidacy(self.cost, is_last)
            self._hear(candidacy, own, 0)
            self._tdma.broadcast(candidacy, self.reach_m)
        if not is_last:
            self._chance, self._step = min(2 * self._chance, 1), self._step + 1
            if own in known or not known:  # otherwise it has nothing more to say
                self._tdma.in_step(self._step, self._iterate)

    def _hear(self, candidacy: Candidacy, sender: int, _: int) -> None:
        self._candidates[sender] = candidacy.cost
        if candidacy.final:
            self._finals.add(sender)
