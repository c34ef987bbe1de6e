"""What other protocols ask of any clustering."""

from collections.abc import Callable

from protocols.links.beacons import Beacons
from protocols.routing.adverts import TO_HEADS, Claim
from protocols.routing.forwarder import Forwarder
from protocols.routing.gradient import Gradient, Preference, hop_cost
from protocols.routing.router import Election
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import ELECTED


class Clustering(Election):
    """Decides which nodes are heads. A subclass calls `lead` and `resign`.

    Beacons spread each head's claim, and every other node joins the nearest head, or the one that
    `preference` ranks first. List it after `Beacons` and the localizer, and before the router.
    """

    def install(self) -> None:
        router = self.node.find(Forwarder)
        self.beacons = self.node.need(Beacons)
        self.gradient = Gradient(
            self.node,
            TO_HEADS,
            router.link_cost if router else hop_cost,
            relays=router.relays if router else True,
            preference=self.preference,
            on_rival=self.rival_heard,
        )
        self.gradient.on_change(self.notify)
        self.gradient.on_change(self.way_changed)
        self.__listeners: list[Callable[[], None]] = []
        self.__notified: tuple[bool, int | None] = (False, None)

    @property
    def is_head(self) -> bool:
        return self.gradient.is_root

    @property
    def head(self) -> int | None:
        """This node's head, which is itself if it leads; None while it has none."""
        return self.gradient.root

    @property
    def cell(self) -> int | None:
        """The cell that this node heads, or else believes itself in."""
        return None

    def lead(self, reason: Reason = ELECTED, *, rank: float = 0, cell: int | None = None) -> None:
        """Makes this node a head. Others see `rank` and `cell` in its claim."""
        self.gradient.lead(reason, cell, rank)

    def resign(self) -> None:
        """Makes this node a member again."""
        self.gradient.resign()

    def preference(self, claim: Claim) -> Preference | None:
        """Lower is better, and None refuses the head. Among equals the nearest wins."""
        return 0, 0

    def rival_heard(self, claim: Claim) -> None:
        """Called on a head when a neighbour leads to another head."""

    def way_changed(self) -> None:
        """Called when this node's head, or its way there, has changed."""

    def on_change(self, listener: Callable[[], None]) -> None:
        """Calls `listener` after `is_head` or `cell` has changed."""
        self.__listeners.append(listener)

    def notify(self) -> None:
        # Later, so that listeners find the router up to date.
        if self.__listeners and (self.is_head, self.cell) != self.__notified:
            self.node.after(0, self.__tell)

    def __tell(self) -> None:
        if (self.is_head, self.cell) != self.__notified:
            self.__notified = self.is_head, self.cell
            for listener in self.__listeners:
                listener()
