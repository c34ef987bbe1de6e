"""How reports get from a head to a UAV: polls, and acknowledged uploads."""

import itertools
from collections import deque
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.collection.logbook import Logbook
from protocols.routing.router import Router
from sim.frames import Message, Packet
from sim.node import Handover, Process, Protocol
from sim.settings import NonNegative, PositiveCount, settings
from sim.trace.events.collection import OVERFLOWED

UPLOAD_HEADER_BYTES = 8

PollPeriod = Annotated[float, Field(ge=1, le=86_400)]


@dataclass(frozen=True, slots=True)
class Poll(Message):
    purpose = "polls"
    size_bytes = 1


@dataclass(frozen=True, slots=True)
class Upload(Message):
    """`since_s` is when the head last gave reports away, or None while more frames are to come."""

    purpose = "uploads"
    cell: int
    since_s: float | None
    packets: tuple[Packet, ...]

    @property
    def size_bytes(self) -> int:
        return UPLOAD_HEADER_BYTES + sum(packet.size_bytes for packet in self.packets)


@settings
class HeadBuffer(Protocol):
    """A head keeps reports until a UAV has acknowledged them, and answers each poll.

    One that steps down sends its reports on to its own new head.

    Args:
        reports: The most that it holds. A full buffer forgets its oldest.
        spread_s: It answers after up to this long, since other heads may have heard the poll.
    """

    reports: PositiveCount = 1000
    spread_s: NonNegative = 0.1

    def setup(self) -> None:
        self._clustering = self.node.need(Clustering)
        self._router = self.node.need(Router)
        self._packets: deque[Packet] = deque()
        self._since_s = 0.0
        self._uploading = False
        self._clustering.on_change(self._change_role)
        self._router.on_delivery(self._store)
        self.node.on(Poll, self._answer)

    def _store(self, packet: Packet) -> None:
        if len(self._packets) >= self.reports:
            self.node.record(OVERFLOWED, packet=self._packets.popleft().id)
        self._packets.append(packet)

    def _change_role(self) -> None:
        self._since_s = self.node.now
        self._pass_on()

    def _pass_on(self) -> None:
        """One a second, so as not to flood the router's queue."""
        if self._packets and not self._clustering.is_head:
            self._router.send(self._packets.popleft())
            self.node.after(1, self._pass_on)

    def _answer(self, poll: Poll, uav: int, rssi_dbm: int) -> None:
        if self._clustering.is_head and not self._uploading:
            self._uploading = True
            self.node.start(self._upload(uav))

    def _upload(self, uav: int) -> Process:
        yield self.node.wait(self.random.uniform(0, self.spread_s))
        more = True
        while more and self._clustering.is_head and (cell := self._clustering.cell) is not None:
            batch, made_s = self._frameful(), self.node.now
            more = len(batch) < len(self._packets)
            upload = Upload(cell, None if more else self._since_s, batch)
            if (yield self.node.exchange(upload, uav)).failure:
                break
            for packet in batch:
                if self._packets and self._packets[0] is packet:
                    self._packets.popleft()
            if batch and not more:
                self._since_s = made_s
        self._uploading = False

    def _frameful(self) -> tuple[Packet, ...]:
        room = self.node.max_payload_bytes - UPLOAD_HEADER_BYTES
        sizes = itertools.accumulate(packet.size_bytes for packet in self._packets)
        fitting = sum(1 for _ in itertools.takewhile(room.__ge__, sizes))
        return tuple(itertools.islice(self._packets, max(fitting, 1)))


class Answer(NamedTuple):
    rssi_dbm: int
    place: tuple[float, float]


@settings
class Polling(Protocol):
    """A UAV polls once a period, all along its path, and remembers where heads answered loudest."""

    period_s: PollPeriod = 20

    def setup(self) -> None:
        self.loudest: dict[int, Answer] = {}
        self.answered_s: dict[int, float] = {}
        self._logbook = self.node.need(Logbook)
        self.node.on(Upload, self._take)
        self.node.every(self.period_s, self.poll, first_s=self.random.uniform(0, self.period_s))

    def poll(self) -> None:
        if not self.node.flight.landed:
            self.node.send(Poll())

    def _take(self, upload: Upload, head: int, rssi_dbm: int) -> None:
        cell, place = upload.cell, self.node.gps
        assert place is not None
        self.answered_s[cell] = self.node.now
        if cell not in self.loudest or rssi_dbm > self.loudest[cell].rssi_dbm:
            self.loudest[cell] = Answer(rssi_dbm, place)
        since_s = self.node.now if upload.since_s is None else upload.since_s
        self._logbook.enter(Handover(head, cell, since_s, upload.packets))
