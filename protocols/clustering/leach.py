"""Heads that take turns."""

from fractions import Fraction
from typing import Annotated

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.routing.adverts import Claim
from protocols.routing.gradient import Preference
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
        share: P. Where an epoch ends within a round, the next one's heads make up that round's.
        round_s: The length of a round.
    """

    share: Annotated[float, Field(ge=1e-4, le=1)] = 0.05
    round_s: Annotated[float, Field(ge=1, le=1e9)] = 3600

    def install(self) -> None:
        super().install()
        self._round_us = round(self.round_s * 1e6)
        self._served_epoch = -1
        self._timer: Timer | None = None

    def run(self) -> None:
        self.node.every(self._round_us / 1e6, self._draw, first_s=self._until_round_s())
        self.way_changed()

    def preference(self, claim: Claim) -> Preference | None:
        """A claim's rank is its round, so that last round's heads need not take theirs back."""
        return (0, 0) if claim.rank == self._rank else None

    def way_changed(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.head is None:
            wait_s = self.beacons.pace_s * self.random.uniform(*WAIT_PACES)
            self._timer = self.node.after(wait_s, lambda: self.lead(NO_HEAD_HEARD, rank=self._rank))

    @property
    def _round(self) -> int:
        return self.node.now_us // self._round_us

    @property
    def _rank(self) -> int:
        return self._round % 2**16

    def _until_round_s(self) -> float:
        return -self.node.now_us % self._round_us / 1e6

    def _draw(self) -> None:
        share = Fraction(self.share).limit_denominator(10**6)
        epoch, served = divmod(self._round * share, 1)  # `served` is a share of the nodes
        if self._served_epoch < epoch:
            chance = share / (1 - served)
        else:
            epoch, chance = epoch + 1, (share + served - 1) / served if served else Fraction(0)
        if self.random.random() < chance:
            self._served_epoch = epoch
            self.lead(ITS_TURN, rank=self._rank)
        else:
            self.gradient.forget(ROUND_OVER)
            self.gradient.reconsider()  # a head whose clock is ahead may have spoken already
