"""Counts the copies of each packet, because no node can know a packet's fate."""

from collections import defaultdict
from dataclasses import dataclass

from sim.clock import Clock
from sim.messages import Packet
from sim.trace.events.kinds import Reason
from sim.trace.events.packets import (
    DELIVERED,
    DISCARDED,
    DROPPED,
    GENERATED,
    HOP,
    KEPT_LOCAL,
    NODE_DIED,
    NOT_TAKEN,
    REACHED_HEAD,
    READING_MISSED,
)
from sim.trace.writer import TraceWriter


@dataclass(slots=True)
class _Account:
    packet: Packet
    born_us: int  # the true time, which the packet's own stamp need not be
    holders: list[int]
    hops: dict[int, int]
    last_loss: tuple[int, Reason] | None = None
    reached_head: bool = False


class Ledger:
    """Keeps an account for each packet until it is delivered or dropped, and no longer."""

    def __init__(self, clock: Clock, trace: TraceWriter) -> None:
        self._clock = clock
        self._trace = trace
        self._generated = 0
        self._open: dict[int, _Account] = {}
        self._held: defaultdict[int, dict[int, _Account]] = defaultdict(dict)

    def generate(
        self,
        node: int,
        stamp_us: int,
        size_bytes: int,
        content: object = None,
        event: int | None = None,
        to: int | None = None,
        *,
        on_schedule: bool = False,
    ) -> Packet:
        self._generated += 1
        packet = Packet(self._generated, node, stamp_us, size_bytes, content, to)
        account = _Account(packet, self._clock.now_us, [node], {node: 0})
        self._open[packet.id] = self._held[node][packet.id] = account
        self._trace.write(GENERATED, node, packet.id, to, size_bytes, event, on_schedule)
        return packet

    def miss(self, node: int, event: int | None = None) -> None:
        """Counts a packet that a dead node would have generated."""
        self._trace.write(READING_MISSED, node, event)

    def take(self, node: int, packet: Packet, sender: int) -> None:
        hops = None
        if account := self._open.get(packet.id):
            account.holders.append(node)
            hops = account.hops[node] = account.hops.get(sender, 0) + 1
            self._held[node][packet.id] = account
        self._trace.write(HOP, node, packet.id, sender, hops)

    def reach_head(self, node: int, packet: Packet) -> None:
        account = self._account(node, packet)
        if account and not account.reached_head:
            account.reached_head = True
            columns = packet.id, packet.origin, account.born_us, account.hops[node]
            self._trace.write(REACHED_HEAD, node, *columns)

    def deliver(self, node: int, packet: Packet) -> None:
        account = self._account(node, packet)
        if account is None:
            return
        del self._open[packet.id]
        for holder in account.holders:
            self._held[holder].pop(packet.id, None)
        if hops := account.hops[node]:
            columns = packet.id, packet.origin, account.born_us, hops, packet.size_bytes
            self._trace.write(DELIVERED, node, *columns)
        else:
            self._trace.write(KEPT_LOCAL, node, packet.id, account.born_us)

    def release(self, node: int, packet: Packet, reason: Reason | None) -> None:
        """Gives up one copy: passed on if there is no reason, and lost if there is."""
        if reason is not None:
            self._trace.record(DISCARDED, node, packet=packet.id, reason=reason)
        account = self._account(node, packet)
        if account is None:
            return
        account.holders.remove(node)
        if node not in account.holders:
            del self._held[node][packet.id]
        if reason is not None:
            account.last_loss = node, reason
        if not account.holders:
            del self._open[packet.id]
            loser, cause = account.last_loss or (node, NOT_TAKEN)
            self._trace.write(DROPPED, loser, packet.id, packet.origin, account.born_us, cause)

    def release_all(self, node: int) -> None:
        held = self._held[node]
        while held:
            self.release(node, next(iter(held.values())).packet, NODE_DIED)

    def _account(self, node: int, packet: Packet) -> _Account | None:
        account = self._open.get(packet.id)
        if account and node not in account.holders:
            raise RuntimeError(f"Node {node} holds no copy of packet {packet.id}: take() it first")
        return account
