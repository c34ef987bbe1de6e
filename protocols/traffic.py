"""Sources of application packets."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from protocols.routing.direct import Direct
from protocols.routing.forwarder import Forwarder
from protocols.routing.router import Router
from protocols.routing.rpl.router import Rpl
from sim.node import Network, Process, Protocol
from sim.settings import Count, InputError, NonNegative, PositiveCount, settings

Rate = Annotated[float, Field(ge=1e-9, le=10_000)]


@settings
class Traffic(Protocol):
    """Hands packets to the router at a mean rate. Subclass it, and give `gaps_s`.

    Args:
        rate_hz: Packets a second from each node, on average.
        payload_bytes: The size of a packet's payload.
    """

    rate_hz: Rate = 1
    payload_bytes: Count = 30

    def gaps_s(self) -> Iterator[float]:
        """The time before each packet."""
        raise NotImplementedError

    def run(self) -> Process | None:
        return self._generate()

    def _generate(self) -> Process:
        router = self.node.need(Router)
        for gap_s in self.gaps_s():
            yield self.node.wait(gap_s)
            router.send(self.node.packets.generate(self.payload_bytes))


@settings
class Scheduled(Traffic):
    """Its gaps depend on nothing that happens, so the readings of a dead node can be counted.

    Args:
        from_s: The gaps start at this time, so that the network can form first.
        until_s: No packet is made after this time, so that the last ones can arrive.
    """

    _: KW_ONLY
    from_s: NonNegative = 0
    until_s: NonNegative | None = None

    def run(self) -> None:
        node, gaps_s = self.node, self.gaps_s()
        if (wait_s := self.from_s - node.now) > 0:
            gaps_s = (gap_s + wait_s * (number == 0) for number, gap_s in enumerate(gaps_s))
        if (until_s := self.until_s) is not None:
            gaps_s = itertools.takewhile(lambda gap_s: node.now + gap_s <= until_s, gaps_s)
        self.node.take_readings(gaps_s, self.payload_bytes, self.node.need(Router).send)


@settings
class Periodic(Scheduled):
    """Evenly spaced, at each node's own phase."""

    def gaps_s(self) -> Iterator[float]:
        yield self.random.random() / self.rate_hz
        yield from itertools.repeat(1 / self.rate_hz)


@settings
class Jittered(Scheduled):
    """One packet in each period, at a uniformly random time within it."""

    def gaps_s(self) -> Iterator[float]:
        rest = 0.0
        while True:
            phase = self.random.random()
            yield (rest + phase) / self.rate_hz
            rest = 1 - phase


@settings
class Poisson(Scheduled):
    """Packets at random times, with exponential gaps."""

    def gaps_s(self) -> Iterator[float]:
        while True:
            yield self.random.expovariate(self.rate_hz)


@settings
class Burst(Scheduled):
    """`packets` at once, in bursts that arrive as a Poisson process.

    Args:
        packets: The packets in one burst.
    """

    packets: PositiveCount = 5

    def gaps_s(self) -> Iterator[float]:
        while True:
            yield self.random.expovariate(self.rate_hz / self.packets)
            yield from itertools.repeat(0.0, self.packets - 1)


TRAFFIC = {"periodic": Periodic, "jittered": Jittered, "poisson": Poisson, "burst": Burst}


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
