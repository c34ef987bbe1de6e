"""A link's quality, from beacons in both directions and from acknowledgements.

After the four-bit estimator (Fonseca et al. 2007).
"""

import copy
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from sim.messages import MUTABLE_TYPES, Message

M = TypeVar("M", bound=Message)
Notes = Mapping[type[Message], Any]

GOOD_ETX = 4.0  # RPL's limit for a parent's link (RFC 6719)
WORST_ETX = 25.0  # a byte of tenths
WINDOW_BEACONS = 16
RSSI_SAMPLES = 8
PRIOR_BEACONS = 2
PRIOR_FRAMES = 6
UNCONFIRMED = 0.7  # how much worse than the way in we take the way out to be, until told
ACK_MEMORY_S = 1800
MISSES_TO_LOSE = 8
MISSES_A_ROUND = 4  # so that no link is lost by one frame, however long the MAC tries
COLLIDED_SHARE = 7 / 8


class Neighbour:
    """What a node knows of another.

    `etx` is the expected number of transmissions for one acknowledged frame, and infinite if the
    link is useless. `rssi_dbm` is a mean over some of its beacons. A neighbour is `in_doubt`
    while it is being probed. `inbound` and `outbound` are the shares of beacons that get through.
    """

    __slots__ = (
        *("_acked_us", "_acks", "_batch", "_expected", "_frames", "_heard", "heard_us"),
        *("inbound", "misses", "_number", "outbound", "_prior", "_reviews", "_until_review"),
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
        self._reviews = self.heard_us = 0
        self._heard = self._expected = self._prior = self.inbound = 0.0
        self.outbound: float | None = None
        self._frames = self._acks = 0.0
        self.misses: float = 0
        self._acked_us = 0

    def note(self, note_type: type[M]) -> M | None:
        """What this neighbour's beacons last said with `Beacons.say`."""
        note = self.notes.get(note_type)
        return copy.deepcopy(note) if note_type in MUTABLE_TYPES else note

    @property
    def signs_of_life(self) -> object:
        """Changes with every beacon and every ACK."""
        return self.id, self.heard_us, self._until_review

    def count_beacon(self) -> bool:
        """Says whether it completes a batch, so that `review_beacons` is due."""
        self._until_review -= 1
        return not self._until_review

    def review_beacons(
        self, number: int, rssi_dbm: int, edge_dbm: float, *, crowded: bool = False
    ) -> None:
        """Folds in a batch of beacons. While they are few, the RSSI's margin stands in for them.

        In `crowded` air, the losses that this margin does not explain are taken for collisions.
        """
        sent = number - self._number
        if sent < self._batch or not self._number:  # it has restarted, or is new
            sent, self._frames, self._acks = self._batch, 0.0, 0.0
        kept = min(WINDOW_BEACONS / (self._expected + sent), 1.0)
        self._number = number
        self._reviews += self._reviews < RSSI_SAMPLES
        self.rssi_dbm += (rssi_dbm - self.rssi_dbm) / self._reviews
        self._prior = prior = 0.5 + 0.5 * math.tanh((self.rssi_dbm - edge_dbm - 3) / 4)
        arrived = max(self._batch, prior * sent) if crowded else self._batch
        self._expected = expected = kept * self._expected + sent
        self._heard = heard = kept * self._heard + arrived
        # The first beacon is no evidence: without it there would be no neighbour.
        self.inbound = (heard - 1 + PRIOR_BEACONS * prior) / (expected - 1 + PRIOR_BEACONS)
        self.misses = 0
        self._batch = self._until_review = min(int(heard + 0.5), WINDOW_BEACONS)

    def count_frames(
        self, attempts: int, *, acknowledged: bool, now_us: int, crowded: bool = False
    ) -> None:
        """In `crowded` air, a miss on a link with a good margin is most likely a collision."""
        weight = 1 - COLLIDED_SHARE * self._prior if crowded else 1
        kept = 0.9 * self._remembered(now_us)
        self._frames = kept * self._frames + weight * (attempts - acknowledged) + acknowledged
        self._acks = kept * self._acks + acknowledged
        self._acked_us = now_us
        if acknowledged:
            self.misses, self.heard_us = 0, now_us
        else:  # review the very next beacon, which may show that the neighbour lives
            self.misses += weight * min(attempts, MISSES_A_ROUND)
            self._batch -= self._until_review - 1
            self._until_review = 1

    def update_etx(self, now_us: int) -> bool:
        """Says whether `etx` changed. Small changes are held back, so that routes rest."""
        outbound = UNCONFIRMED * self.inbound if self.outbound is None else self.outbound
        success = self.inbound * outbound
        if self._frames:
            kept = self._remembered(now_us) if now_us > self._acked_us else 1.0
            success = (kept * self._acks + PRIOR_FRAMES * success) / (
                kept * self._frames + PRIOR_FRAMES
            )
        usable = success * WORST_ETX > 1 and self.misses < MISSES_TO_LOSE
        etx = int(10 / success + 0.5) / 10 if usable else math.inf
        if 0.85 * self.etx <= etx <= 1.18 * self.etx:
            return False
        self.etx = etx
        return True

    def _remembered(self, now_us: int) -> float:
        return math.exp((self._acked_us - now_us) / (ACK_MEMORY_S * 1e6))
