"""A visitor's MAC, which must be that of the network it visits."""

from typing import Any

from protocols.mac.csma import Csma
from protocols.mac.mac import Mac
from sim.node import Node, Protocol


class MatchingMac(Protocol):
    """Stands for the MAC of the field's nodes, or for `Csma` where they have none."""

    def copy_for(self, node: Node) -> Any:
        macs = node.network.find_all(Mac)
        return max(macs, key=lambda mac: mac.sleep_s, default=Csma()).copy_for(node)
