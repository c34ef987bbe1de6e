"""Destinations, and the table of next hops that a router fills."""

import math
import typing
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from protocols.links.estimator import Neighbour
from sim.wire import Address, Integer

MAX_HOPS = 255

# The two kinds of root toward which a network keeps routes.
SINK, HEAD = range(2)


class Destination(NamedTuple):
    """Up to any `root`, and from there down to `node` if one is named."""

    root: Annotated[int, Integer(1)]
    node: Address | None = None
    rising: bool = True


class Upward(typing.Protocol):
    """The way to the roots of one kind."""

    @property
    def is_root(self) -> bool: ...

    @property
    def root(self) -> int | None:
        """The root that this node's way leads to."""

    @property
    def parent(self) -> Neighbour | None:
        """The next hop of control messages, which must not depend on the routes they set up."""

    def next_hops(self) -> Iterable[Neighbour]:
        """The neighbours to forward data to, best first."""

    def solicit(self) -> None:
        """A packet waits: look for a way, if there is none."""

    def turned_back(self, hop: Neighbour) -> None:
        """A packet has come through the node that it should go to next: routes disagree."""


class RoutingTable:
    """`upward` has the router's ways. Packets take the first, and from a head go on to a sink.

    The ways down are those by which each node's control messages came up, as in RPL's storing
    mode.
    """

    def __init__(self, upward: dict[int, Upward]) -> None:
        self.upward = upward
        self.downward: dict[tuple[int, int | None], Neighbour] = {}
        self.first_leg = Destination(next(iter(upward)))

    def to_node(self, node: int) -> Destination:
        return Destination(SINK if SINK in self.upward else HEAD, node)

    def next_hops(self, to: Destination) -> Iterable[Neighbour]:
        if to.rising:
            return self.upward[to.root].next_hops()
        child = self.downward.get((to.root, to.node))
        return [child] if child and child.etx < math.inf else []

    def control_hop(self, to: Destination) -> Neighbour | None:
        return self.upward[to.root].parent if to.rising else self.downward.get((to.root, to.node))
