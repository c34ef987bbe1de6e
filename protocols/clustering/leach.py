"""Heads that take turns: LEACH, and SEP's weighting of it."""

import functools
from collections.abc import Sequence
from fractions import Fraction

from protocols.clustering.rotation import Rotation
from sim.node import Network, Protocol
from sim.settings import InputError, NonNegative, Share, settings
from sim.trace.events.routing import ITS_TURN

ADVANCED = "advanced"


@settings
class Leach(Rotation):
    """LEACH's rotation of heads (Heinzelman, Chandrakasan and Balakrishnan 2000).

    In round r, a node that has not been a head in this epoch of 1/P rounds becomes one with the
    chance P / (1 − P (r mod 1/P)), P being `share`.

    Args:
        share: P. Where an epoch ends within a round, the next one's heads make up that round's.
    """

    reason = ITS_TURN

    def install(self) -> None:
        super().install()
        self._served_epoch = -1

    @property
    def own_share(self) -> float:
        """This node's P, which must not change during a run."""
        return self.share

    def stands(self, round_number: int) -> bool:
        heads, nodes = _as_ratio(self.own_share)
        epoch, served = divmod(round_number * heads, nodes)
        if self._served_epoch < epoch:
            chance = heads / (nodes - served)
        else:
            epoch, chance = epoch + 1, (heads + served - nodes) / served if served else 0
        if self.random.random() >= chance:
            return False
        self._served_epoch = epoch
        return True


@settings
class Sep(Leach):
    """LEACH, weighted by initial energy (Smaragdakis, Matta and Bestavros 2004).

    A normal node's P is `share` / (1 + α m), and that of a node of the role `advanced` is 1 + α
    times as much. With no such nodes, it is LEACH.

    Args:
        advanced_share: m, the share of the nodes that it takes to be advanced.
        extra_energy: α: it takes their batteries to hold 1 + α times the energy.
    """

    advanced_share: Share = 0
    extra_energy: NonNegative = 1

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        super().check(stack, network)
        if bool(self.advanced_share) != (ADVANCED in network.roles):
            raise InputError(
                f"Sep: advanced_share={self.advanced_share:g}, but the field has "
                f"{'no ' * bool(self.advanced_share)}nodes of the role {ADVANCED}."
            )

    @property
    def own_share(self) -> float:
        weight = 1 + self.extra_energy * (self.node.role == ADVANCED)
        return min(self.share * weight / (1 + self.extra_energy * self.advanced_share), 1)


@functools.lru_cache
def _as_ratio(share: float) -> tuple[int, int]:
    """Whole numbers keep an epoch's last chance at exactly 1."""
    return Fraction(share).limit_denominator(10**6).as_integer_ratio()
