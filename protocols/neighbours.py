"""Beacons, and the quality of the link to each neighbour."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from protocols.mac.csma import Mac
from sim.frames import Message, Outcome
from sim.node import Protocol, Timer
from sim.settings import InputError, Positive, settings
from sim.trace.events.routing import LINK_LOST

M = TypeVar("M", bound=Message)
Notes = Mapping[type[Message], Any]

GOOD_ETX = 4.0  # RPL's limit for a parent's link (RFC 6719)
WORST_ETX = 25.0  # a byte of tenths
LINKS_PER_BEACON = 20
WINDOW_BEACONS = 16
RSSI_SAMPLES = 8
PRIOR_BEACONS = 2
PRIOR_FRAMES = 6
UNCONFIRMED = 0.7  # how much worse than the way in we take the way out to be, until told
ACK_MEMORY_S = 1800
MISSES_TO_LOSE = 8
PACE_IN_BROADCASTS = 160
PLEAS = 6


@dataclass(frozen=True, slots=True)
class Beacon(Message):
    """`links` tells some neighbours what share of their beacons arrives here."""

    purpose = "beacons"
    size_bytes: int
    number: int
    links: Mapping[int, float]
    notes: Notes
    plea: Message | None


@dataclass(frozen=True, slots=True)
class Probe(Message):
    """Asks for nothing but the MAC's acknowledgement."""

    purpose = "routing"
    size_bytes = 1


class Neighbour:
    """What a node knows of another.

    `etx` is the expected number of transmissions for one acknowledged frame, and infinite if the
    link is useless. `rssi_dbm` is a mean over some of its beacons. A neighbour is `in_doubt`
    while it is being probed.
    """

    __slots__ = (
        *("_acked_us", "_acks", "_batch", "_expected", "_frames", "_heard", "_heard_us"),
        *("_inbound", "_misses", "_number", "_outbound", "_reviews", "_until_review"),
        *("etx", "id", "in_doubt", "notes", "rssi_dbm"),
    )

    def __init__(self, node: int) -> None:
        self.id = node
        self.etx = math.inf
        self.rssi_dbm = 0.0
        self.in_doubt = False
        self.notes: Notes = {}
        self._number = 0
        self._batch = self._until_review = 1  # beacons are reviewed in batches, which grow
        self._reviews = self._heard_us = 0
        self._heard = self._expected = self._inbound = 0.0
        self._outbound: float | None = None
        self._frames = self._acks = 0.0
        self._misses = self._acked_us = 0

    def note(self, note_type: type[M]) -> M | None:
        """What this neighbour's beacons last said with `Beacons.say`."""
        return self.notes.get(note_type)

    def review_beacons(self, number: int, rssi_dbm: int, edge_dbm: float) -> None:
        """Folds in a batch of beacons. While they are few, the RSSI's margin stands in for them."""
        sent = number - self._number
        if sent < self._batch or not self._number:  # it has restarted, or is new
            sent, self._frames, self._acks = self._batch, 0.0, 0.0
        kept = min(1.0, WINDOW_BEACONS / (self._expected + sent))
        self._number = number
        self._expected = kept * self._expected + sent
        self._heard = kept * self._heard + self._batch
        self._reviews = min(self._reviews + 1, RSSI_SAMPLES)
        self.rssi_dbm += (rssi_dbm - self.rssi_dbm) / self._reviews
        prior = 0.5 + 0.5 * math.tanh((self.rssi_dbm - edge_dbm - 3) / 4)
        # The first beacon is no evidence: without it there would be no neighbour.
        self._inbound = (self._heard - 1 + PRIOR_BEACONS * prior) / (
            self._expected - 1 + PRIOR_BEACONS
        )
        self._misses = 0
        self._batch = self._until_review = min(round(self._heard), WINDOW_BEACONS)

    def count_frames(self, attempts: int, *, acknowledged: bool, now_us: int) -> None:
        kept = 0.9 * self._remembered(now_us)
        self._frames = kept * self._frames + attempts
        self._acks = kept * self._acks + acknowledged
        self._acked_us = now_us
        self._misses = 0 if acknowledged else self._misses + attempts
        if acknowledged:
            self._heard_us = now_us
        else:  # review the very next beacon, which may show that the neighbour lives
            self._batch -= self._until_review - 1
            self._until_review = 1

    def update_etx(self, now_us: int) -> bool:
        """Says whether `etx` changed. Small changes are held back, so that routes rest."""
        outbound = UNCONFIRMED * self._inbound if self._outbound is None else self._outbound
        success = self._inbound * outbound
        if self._frames:
            kept = self._remembered(now_us)
            success = (kept * self._acks + PRIOR_FRAMES * success) / (
                kept * self._frames + PRIOR_FRAMES
            )
        usable = success * WORST_ETX > 1 and self._misses < MISSES_TO_LOSE
        etx = round(1 / success, 1) if usable else math.inf
        if 0.85 * self.etx <= etx <= 1.18 * self.etx:
            return False
        self.etx = etx
        return True

    def _remembered(self, now_us: int) -> float:
        return math.exp((self._acked_us - now_us) / (ACK_MEMORY_S * 1e6))


# ruff: noqa: SLF001 (Beacons keeps each Neighbour's counts inline: a call a reception is too dear)
@settings
class Beacons(Protocol):
    """Numbered beacons whose interval doubles, as in Trickle (Levis et al. 2004).

    Link quality joins beacons in both directions with acknowledgements, after the four-bit
    estimator (Fonseca et al. 2007). Unlike in Trickle, no beacon is suppressed, because each one
    measures links, and news brings a few extra beacons in place of a reset. The table of
    neighbours has no limit.

    `pace_s` is the first interval, and the unit of all waiting in clustering and routing. It is
    `shortest_s` or the air time of 160 full broadcasts, whichever is longer, so one set of
    defaults suits a fast radio, a slow one and a sleeping one.
    """

    shortest_s: Positive = 2
    longest_s: Positive = 3600

    def __post_init__(self) -> None:
        if self.shortest_s > self.longest_s:
            raise InputError("Beacons: shortest_s is more than longest_s.")

    def setup(self) -> None:
        self.table: dict[int, Neighbour] = {}
        broadcast_s = self.node.need(Mac).broadcast_s(self.node.max_payload_bytes)
        self.pace_s = max(self.shortest_s, PACE_IN_BROADCASTS * broadcast_s)
        self._interval_s = min(self.pace_s, self.longest_s)
        self._id = self.node.id
        self._edge_dbm = self.node.radio.profile.edge_dbm
        self._number = 0
        self._notes: Notes = {}
        self._untold: dict[int, float] = {}
        self._plea: Message | None = None
        self._extras = self._pleas = self._extra_gap = 0
        self._extra: Timer | None = None
        self._listeners: list[Callable[[Neighbour], None]] = []
        self._plea_listeners: list[Callable[[Any], None]] = []
        self._watched: Neighbour | None = None
        self._signs, self._signs_s = (0, 0, 0), 0.0  # of the watched one's life, and since when
        self.node.on(Beacon, self._hear)
        self.node.after(self._interval_s * self.random.random(), self._tick)

    def neighbour(self, node: int) -> Neighbour:
        """The table's entry for a node that was heard, if only by a frame other than a beacon."""
        if node not in self.table:
            self.table[node] = Neighbour(node)
        return self.table[node]

    def on_change(self, listener: Callable[[Neighbour], None]) -> None:
        """Calls `listener` when a neighbour's ETX or notes change, or doubt about it ends."""
        self._listeners.append(listener)

    def on_plea(self, listener: Callable[[Any], None]) -> None:
        self._plea_listeners.append(listener)

    def say(self, note: Message) -> None:
        """Puts a note in every beacon from now on, in place of the last one of its type."""
        self._notes = {**self._notes, type(note): note}

    def unsay(self, note_type: type[Message]) -> None:
        self._notes = {kind: note for kind, note in self._notes.items() if kind is not note_type}

    def hurry(self, beacons: int = 1) -> None:
        """Sends extra beacons: the first within one pace, then at doubling gaps."""
        self._extras = max(self._extras, beacons)
        if self._extra_gap != 1:
            if self._extra:
                self._extra.cancel()
            self._schedule_extra(1)

    def plead(self, plea: Message | None, beacons: int = PLEAS) -> None:
        """Asks all neighbours for something in extra beacons; None takes the plea back."""
        self._plea, self._pleas = plea, beacons if plea else 0
        if plea:
            self.hurry()

    def send(
        self, message: Message, to: Neighbour, done: Callable[[Outcome], None] | None = None
    ) -> None:
        """`node.send` that learns from the outcome, and probes a neighbour that did not answer."""

        def learn(outcome: Outcome) -> None:
            now_us = self.node.now_us
            doubted = to.in_doubt
            if outcome.attempts:
                to.count_frames(outcome.attempts, acknowledged=not outcome.failure, now_us=now_us)
            changed = to.update_etx(now_us)
            if changed and to.etx == math.inf:
                self.node.record(LINK_LOST, peer=to.id)
            to.in_doubt = to._misses > 0 and to.etx < math.inf
            if to.in_doubt and (not doubted or type(message) is Probe):
                self.node.after(self.pause_s(), lambda: self._probe(to))
            if changed or (doubted and not to.in_doubt):
                self._tell(to)
            if done:
                done(outcome)

        self.node.send(message, to.id, learn)

    def verify(self, neighbour: Neighbour) -> None:
        """Probes a neighbour, unless it has just been heard."""
        silence_s = (self.node.now_us - neighbour._heard_us) / 1e6
        if not neighbour.in_doubt and silence_s > 5 * self.pace_s:
            neighbour.in_doubt = True
            self.node.after(self.pause_s(), lambda: self._probe(neighbour))

    def watch(self, neighbour: Neighbour | None) -> None:
        """Names the one neighbour to verify whenever its beacons stay away."""
        self._watched = neighbour

    def pause_s(self) -> float:
        """A random wait in which the frames that spoiled one attempt can clear."""
        return self.pace_s * self.random.uniform(0.01, 0.1)

    def _probe(self, neighbour: Neighbour) -> None:
        if neighbour.in_doubt:
            self.send(Probe(), neighbour)

    def _tick(self) -> None:
        self._beacon(None)
        if watched := self._watched:
            signs = watched.id, watched._heard_us, watched._until_review
            if signs != self._signs:
                self._signs, self._signs_s = signs, self.node.now
            elif self.node.now - self._signs_s > 2 * self.longest_s:
                self.verify(watched)
        self.node.after(self._interval_s * self.random.uniform(0.75, 1.25), self._tick)
        self._interval_s = min(2 * self._interval_s, self.longest_s)

    def _schedule_extra(self, gap: int) -> None:
        self._extra_gap = gap
        delay_s = self.pace_s * (gap - self.random.uniform(0, 0.95))
        self._extra = self.node.after(delay_s, self._send_extra)

    def _send_extra(self) -> None:
        if self._extras or self._pleas:
            self._beacon(self._plea if self._pleas else None)
        self._extras, self._pleas = max(self._extras - 1, 0), max(self._pleas - 1, 0)
        if self._extras or self._pleas:
            self._schedule_extra(2 * self._extra_gap)
        else:
            self._extra_gap = 0

    def _beacon(self, plea: Message | None) -> None:
        size_bytes = 4 + (plea.size_bytes if plea else 0)
        for note in self._notes.values():
            size_bytes += note.size_bytes
        links = {}
        if self._untold:
            room = min(LINKS_PER_BEACON, max(self.node.max_payload_bytes - size_bytes, 0) // 3)
            for node in list(itertools.islice(self._untold, room)):
                links[node] = self._untold.pop(node)
        self._number += 1
        beacon = Beacon(size_bytes + 3 * len(links), self._number, links, self._notes, plea)
        self.node.send(beacon)

    def _hear(self, beacon: Beacon, sender: int, rssi_dbm: int) -> None:
        """Most of a long run's receptions end here, so a routine beacon is only counted."""
        known = self.table.get(sender) or self.neighbour(sender)
        known._until_review -= 1
        if (
            not known._until_review
            or beacon.notes is not known.notes
            or beacon.plea
            or (beacon.links and self._id in beacon.links)
        ):
            self._read(beacon, known, rssi_dbm)

    def _read(self, beacon: Beacon, known: Neighbour, rssi_dbm: int) -> None:
        known._heard_us = now_us = self.node.now_us
        measured = not known._until_review
        if measured:
            known.review_beacons(beacon.number, rssi_dbm, self._edge_dbm)
            self._untold[known.id] = known._inbound
        if self._id in beacon.links:
            known._outbound, measured = beacon.links[self._id], True
        if (measured and known.update_etx(now_us)) or beacon.notes is not known.notes:
            known.notes = beacon.notes
            self._tell(known)
        if beacon.plea:
            for listener in self._plea_listeners:
                listener(beacon.plea)

    def _tell(self, neighbour: Neighbour) -> None:
        for listener in self._listeners:
            listener(neighbour)
