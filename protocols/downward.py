"""Traffic from a sink down to the nodes."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from protocols.routing.direct import Direct
from protocols.routing.forwarder import Forwarder
from protocols.routing.router import Router
from protocols.routing.rpl.router import Rpl
from protocols.traffic import Rate
from sim.node import Network, Process, Protocol
from sim.settings import Count, InputError, settings


@settings
class Downward(Protocol):
    """Sends each of `nodes` one packet in each period: evenly spaced, in a new random order.

    It belongs in the sink's stack. A router of your own that is no `Forwarder` says that it
    honours `packet.to` with the attribute `routes_down = True`.

    Args:
        nodes: The addresses that the sink is configured with. It is not told of their deaths.
        rate_hz: Packets a second to each node.
        payload_bytes: The size of a packet's payload.
    """

    nodes: Annotated[Sequence[Count], Field(min_length=1)]
    rate_hz: Rate = 0.01
    payload_bytes: Count = 30

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        for router in network.find_all(Router):
            if remedy := _remedy(router):
                raise InputError(
                    f"Downward traffic needs routes down to nodes, and {type(router).__name__} "
                    f"keeps none. {remedy}"
                )

    def run(self) -> Process:
        node, router = self.node, self.node.need(Router)
        gap_s = 1 / (self.rate_hz * len(self.nodes))
        yield node.wait(self.random.random() * gap_s)
        while True:
            for to in self.random.sample(self.nodes, len(self.nodes)):
                router.send(node.packets.generate(self.payload_bytes, to=to))
                yield node.wait(gap_s)


def _remedy(router: Router) -> str | None:
    """What it would take for this router to reach a given node, if it cannot."""
    if isinstance(router, Forwarder):
        return None if router.downward_s else "Set its downward_s."
    if isinstance(router, Rpl):
        return None if router.route_lifetime_s else "Set its route_lifetime_s."
    if isinstance(router, Direct) or getattr(router, "routes_down", False):
        return None
    return "If it does deliver to packet.to, give it the attribute routes_down = True."
