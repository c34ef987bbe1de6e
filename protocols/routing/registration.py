"""Keeps a route from the root down to each node, as RPL's DAO does in storing mode."""

from dataclasses import dataclass

from protocols.links.beacons import Beacons
from protocols.network.layer import NetworkLayer
from protocols.network.table import Destination
from protocols.routing.gradient import Gradient
from sim.messages import Message
from sim.node import Node, Timer

FIRST_WAIT_PACES = 2


@dataclass(frozen=True, slots=True)
class Register(Message):
    """Says nothing. The relays that it passes learn the way back to its origin."""


class Registration:
    """Registers soon after a change of parent, and then at doubling gaps up to `longest_s`."""

    def __init__(
        self,
        node: Node,
        network: NetworkLayer,
        gradient: Gradient,
        root: Destination,
        longest_s: float,
    ) -> None:
        self._node = node
        self._network = network
        self._gradient = gradient
        self._root = root
        self._longest_s = longest_s
        self._random = node.stream("Registration")
        self._timer: Timer | None = None
        self._way: object = None
        gradient.on_change(self._notice)

    def _notice(self) -> None:
        way = self._gradient.claim, self._gradient.parent
        if way != self._way:
            self._way = way
            if self._timer:
                self._timer.cancel()
            if self._gradient.parent:
                self._plan(FIRST_WAIT_PACES * self._node.need(Beacons).pace_s)

    def _plan(self, gap_s: float) -> None:
        def register() -> None:
            self._network.send_control(Register(), self._root)
            self._plan(min(2 * gap_s, self._longest_s))

        self._timer = self._node.after(gap_s * self._random.uniform(0.5, 1), register)
