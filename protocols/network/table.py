"""Destinations, and the table of next hops that a router fills."""

import math
import typing
from collections.abc import Callable, Iterable
from typing import Annotated, Any, NamedTuple

from protocols.links.estimator import Neighbour
from sim.messages import Message
from sim.trace.events.kinds import Reason
from sim.wire import Address, Integer

MAX_HOPS = 255

# The two kinds of root toward which a network keeps routes.
SINK, HEAD = range(2)


class Destination(NamedTuple):
    """Up to any `root`, and from there down to `node` if one is named."""

    root: Annotated[int, Integer(1)]
    node: Address | None = None
    rising: bool = True


UP = Destination(SINK), Destination(HEAD)


class Tree(typing.Protocol):
    """A node's place among the roots of one kind. `root` is the one that its way leads to.

    Control messages go to `parent`, which must not depend on the routes that they set up.
    """

    is_root: bool
    root: int | None

    @property
    def parent(self) -> Neighbour | None: ...

    def solicit(self) -> None:
        """A packet waits: look for a way, if there is none."""


class Guard(typing.Protocol):
    """Finds loops by a mark of its own in each packet, which takes the place of the trail."""

    def mark(self, received: Message | None) -> Message:
        """The mark for a packet that leaves now, given the one that `inspect` left on it."""

    def inspect(self, mark: Any, to: Destination, sender: int, /) -> Message | Reason:
        """The mark to keep with a packet that has come, or else the reason to drop it."""


class Upward(NamedTuple):
    """The way to the roots of one kind.

    `best_hop` and `next_hops` give the neighbours to forward data to. `turned_back` is told when
    a packet has come through the node that it should go to next, so that routes disagree.
    """

    tree: Tree
    best_hop: Callable[[], Neighbour | None]
    next_hops: Callable[[], Iterable[Neighbour]]
    turned_back: Callable[[Neighbour], None]
    guard: Guard | None = None


class RoutingTable:
    """`upward` has the router's ways. Packets take the first, and from a head go on to a sink.

    The ways down are those by which each node's latest messages came up, unless the router
    keeps `downward` itself.
    """

    def __init__(self, upward: dict[int, Upward]) -> None:
        self.upward = upward
        self.trees = {root: way.tree for root, way in upward.items()}
        self.downward: dict[tuple[int, int | None], Neighbour] = {}
        self.first_leg = UP[next(iter(upward))]

    def to_node(self, node: int) -> Destination:
        return Destination(SINK if SINK in self.upward else HEAD, node)

    def turns_down(self, to: Destination) -> bool:
        """Whether a packet can go down from here. Only a guard would notice a stale route."""
        return (to.root, to.node) in self.downward and self.upward[to.root].guard is not None

    def hop_down(self, to: Destination) -> Neighbour | None:
        child = self.downward.get((to.root, to.node))
        return child if child and child.etx < math.inf else None

    def control_hop(self, to: Destination) -> Neighbour | None:
        return self.trees[to.root].parent if to.rising else self.downward.get((to.root, to.node))
