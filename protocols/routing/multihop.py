"""What the routers on the shared network layer have in common."""

from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from protocols.mac.mac import Mac
from protocols.network.lane import Links
from protocols.network.layer import NetworkLayer
from protocols.network.queues import Limits
from protocols.network.table import MAX_HOPS, RoutingTable
from protocols.routing.router import SINK_ROLES, Router
from sim.settings import Positive, PositiveCount, settings

PATIENCE_S = 600
TRIES = 8
QUEUE_PACKETS = 64


@settings
class MultiHop(Router):
    """Fills a table of next hops, along which `network` forwards.

    Args:
        tries: The times that a node hands a packet to its MAC, which has retries of its own. By
            default 8, or 1 under TSCH.
        patience_s: The longest that a packet waits at one node. By default 10 minutes or, with
            beacons under a slow MAC, the 20 paces in which routes can form.
        queue_packets: The most packets that wait at one node. By default 64, or TSCH's own limit.
        hop_limit: The most hops that a packet makes.
        sink_roles: The roles of the sinks.
        leaf_roles: The roles of the nodes that never forward for others.
    """

    _: KW_ONLY
    tries: PositiveCount | None = None
    patience_s: Positive | None = None
    queue_packets: PositiveCount | None = None
    hop_limit: Annotated[int, Field(ge=1, le=MAX_HOPS)] = MAX_HOPS
    sink_roles: tuple[str, ...] = SINK_ROLES
    leaf_roles: tuple[str, ...] = ("sensing",)

    @property
    def relays(self) -> bool:
        """Whether this node forwards for others."""
        return self.node.role not in self.leaf_roles

    def start_network(self, table: RoutingTable, links: Links, forming_s: float = 0) -> None:
        """`forming_s` is how long routes may take to form."""
        patience_us = round((self.patience_s or max(PATIENCE_S, forming_s)) * 1e6)
        total = self.node.need(Mac).total_frames
        tries = self.tries or (1 if total else TRIES)
        queue_packets = self.queue_packets or total or QUEUE_PACKETS
        limits = Limits(tries, patience_us, queue_packets, self.hop_limit, mac_persists=bool(total))
        self.network = NetworkLayer(self.node, table, links, limits, self.deliver)
