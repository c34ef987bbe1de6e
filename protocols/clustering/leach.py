"""Heads that take turns."""

from typing import Annotated

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.neighbours import Beacons
from protocols.routing.gradient import Claim, Preference
from sim.node import Timer
from sim.settings import settings
from sim.trace.events.routing import ITS_TURN, NO_HEAD_HEARD, ROUND_OVER

WAIT_PACES = (6, 18)


@settings
class Leach(Clustering):
    """LEACH's rotation of heads (Heinzelman, Chandrakasan and Balakrishnan 2000).

    In round r, a node that has not been a head in this epoch of 1/P rounds becomes one with the
    chance P / (1 − P (r mod 1/P)), P being `share`. The others join the nearest head, over as
    many hops as it takes. A node that reaches no head stands in for the rest of the round.

    Left out: TDMA within a cluster, aggregation, and the head's own link to a base station.

    Args:
        share: P, rounded so that an epoch is a whole number of rounds.
        round_s: The length of a round. Nodes' clocks agree.
    """

    share: Annotated[float, Field(ge=1e-4, le=1)] = 0.05
    round_s: Annotated[float, Field(ge=1)] = 3600

    def setup(self) -> None:
        super().setup()
        self._rounds = round(1 / self.share)
        self._round_us = round(self.round_s * 1e6)
        self._served_epoch = -1
        self._timer: Timer | None = None
        self._beacons = self.node.need(Beacons)
        self.gradient.on_change(self._consider)

    def run(self) -> None:
        self.node.every(self._round_us / 1e6, self._draw, first_s=self._until_round_s())
        self._consider()

    def preference(self, claim: Claim) -> Preference | None:
        """A claim's rank is its round, so that last round's heads need not take theirs back."""
        return (0, 0) if claim.rank == self._round else None

    @property
    def _round(self) -> int:
        return self.node.now_us // self._round_us

    def _until_round_s(self) -> float:
        return -self.node.now_us % self._round_us / 1e6

    def _draw(self) -> None:
        epoch, turn = divmod(self._round, self._rounds)
        if epoch != self._served_epoch and self.random.random() < 1 / (self._rounds - turn):
            self._served_epoch = epoch
            self.gradient.lead(ITS_TURN, rank=self._round)
        else:
            self.gradient.forget(ROUND_OVER)

    def _consider(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.gradient.claim is None:
            wait_s = self._beacons.pace_s * self.random.uniform(*WAIT_PACES)
            self._timer = self.node.after(
                wait_s, lambda: self.gradient.lead(NO_HEAD_HEARD, rank=self._round)
            )
