"""What other protocols ask of any clustering."""

from collections.abc import Callable

from protocols.routing.gradient import Claim, Gradient, Preference
from sim.node import Protocol


class Clustering(Protocol):
    """Decides which nodes are heads, and which head each of the others prefers.

    A subclass calls `gradient.lead` and `gradient.resign`, and the gradient carries its claim in
    beacons. List it after `Beacons` and the localizer, and before the router.
    """

    def setup(self) -> None:
        self.gradient = Gradient(self.node)
        self.gradient.preference = self.preference
        self.gradient.on_change(self.notify)
        self._listeners: list[Callable[[], None]] = []
        self._notified: tuple[bool, int | None] = (False, None)

    @property
    def is_head(self) -> bool:
        return self.gradient.is_head

    @property
    def cell(self) -> int | None:
        """The cell that this node heads, or else believes itself in."""
        return None

    def preference(self, claim: Claim) -> Preference | None:
        """Lower is better, and None refuses the head. Among equals the nearest wins."""
        return 0, 0

    def on_change(self, listener: Callable[[], None]) -> None:
        """Calls `listener` after `is_head` or `cell` has changed."""
        self._listeners.append(listener)

    def notify(self) -> None:
        # Later, so that listeners find the router up to date.
        if self._listeners and (self.is_head, self.cell) != self._notified:
            self.node.after(0, self._tell)

    def _tell(self) -> None:
        if (self.is_head, self.cell) != self._notified:
            self._notified = self.is_head, self.cell
            for listener in self._listeners:
                listener()
