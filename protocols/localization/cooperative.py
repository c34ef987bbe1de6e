"""Cooperative localization: nodes refine their estimates, and the channel, against one another."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from protocols.localization import neighbourhood
from protocols.localization.calibration import (
    EXPONENT_FROM,
    SHORT_START,
    USUAL,
    Calibration,
    Learner,
)
from protocols.localization.hops import HopLocalizer, Path
from protocols.localization.objective import Array
from protocols.localization.outlook import Outlook
from protocols.localization.ranging import PathLoss
from protocols.localization.reckoning import Reckoning
from protocols.localization.rounds import ASKS, PURPOSE, Ask, Span, TableRows
from protocols.localization.solvers import LEAST_REFERENCES
from protocols.localizer import Estimate
from sim.messages import Message
from sim.settings import PositiveCount, settings
from sim.trace.events.localization import CALIBRATED
from sim.wire import I8, Address, Coordinate, Fixed, Height, Real8, Rows, Serial8

MOST_NEIGHBOURS = 9
# Beacons wait to be entered in the table until the round ends, or there are so many.
INBOX = 32
# A move by less than this share of σ is no news.
SETTLED = 0.2
# Beacons in answer to a restarted neighbour.
ANSWERS = 5
# The rounds that a node waits for a calibration, beyond two for each hop to an anchor.
PATIENCE = 4
# Among moving nodes: the rounds in `refresh_s`, the weight that a reading keeps from one to the
# next, the lives of a reading that news lasts, and the share of a life by which an estimate lags.
ROUNDS_PER_REFRESH, KEPT, NEWS_LIVES, LAG = 10, 0.6, 2, 0.75

Margin = Annotated[float, Fixed(10, 1 / 4, signed=True)]


@dataclass(frozen=True, slots=True, eq=False)
class Position(Message):
    """The sender's estimate and calibration, and rows of `neighbourhood` for some neighbours."""

    purpose = PURPOSE
    estimate: tuple[Coordinate, Coordinate, Height, Real8]
    is_anchor: bool
    number: Serial8
    calibration: Calibration
    unit_m: Real8
    neighbours: Annotated[Array, Rows(Address, Real8, Serial8, Margin, I8, I8)]


@dataclass(frozen=True, slots=True, eq=False)
class SolidPosition(Position):
    """For a field that is not flat."""

    neighbours: Annotated[Array, Rows(Address, Real8, Serial8, Margin, I8, I8, I8)]


@functools.lru_cache(1)  # all who hear a beacon ask in turn
def _unpacked(position: Position, sender: int) -> tuple[bytes, bytes]:
    """A beacon and its rows as `absorb` takes them, but for the margin."""
    rows = position.neighbours
    facts = position.is_anchor, position.number, position.unit_m, len(rows)
    beacon = np.array((sender, *position.estimate, *facts, 0, *position.calibration), float)
    return beacon.tobytes(), rows.tobytes()


@settings
class Cooperative(HopLocalizer):
    """Starts from the paths to the nearest anchors, and then solves again in every round.

    Each solve uses the neighbours' latest estimates and uncertainties, with residuals in dB, and
    the silence of two-hop neighbours, which are probably out of range. The nodes learn the channel
    as they go, so `path_loss` is at most a starting guess. A node falls silent when its estimate
    stops moving, and wakes when a neighbour's moves. With `refresh_s` or `speed_m_s` it never
    stops, and forgets old readings. `learned` is what the node has learned, once it has.

    Args:
        annealing_rounds: The rounds over which trust in other nodes' estimates grows to full.
        least_rounds: The beacons that a node sends in any case, in which it learns the channel.
        most_rounds: The most estimates that it announces.
        table_rows: The most nodes that it keeps track of: the nearest.
        speed_m_s: For nodes that move: the speed to keep up with, in place of `refresh_s`.
    """

    __slots__ = ("_edge_dbm", "_inbox", "_learner", "_reckoning", "_rssis_dbm")  # as Lpl's

    annealing_rounds: PositiveCount = 12
    least_rounds: PositiveCount = 20
    most_rounds: PositiveCount = 40
    table_rows: TableRows = 64
    speed_m_s: Span | None = None

    def setup(self) -> None:
        super().setup()
        node, loss, is_flat = self.node, self.path_loss, self.node.network.flat
        self._edge_dbm = node.radio.edge_dbm
        self._learner = Learner(loss, self._edge_dbm)
        own = 0.0 if is_flat else node.altitude_m, float(loss.range_noise_m) if loss else 0.0
        self._reckoning = Reckoning(self._learner, self.table_rows, *own, is_mesh=self.promote)
        self._inbox: list[tuple[bytes, bytes]] = []  # the beacons since the last round
        self._rssis_dbm: list[float] = []
        self._steps = self._sent = self._turn = self._owed = self._waited = 0
        self._memory: tuple[float, float] | None = None  # for `forget`, if nodes move
        self.learned: PathLoss | None = None
        self._lag_m, self._is_alone, self._is_late, self._asks = 0.0, False, False, ASKS
        self._position = Position if is_flat else SolidPosition
        rows = MOST_NEIGHBOURS
        while rows and self._size_bytes(rows) > node.max_payload_bytes:
            rows -= 1
        self._shape = rows, neighbourhood.DZ + (not is_flat)
        self.listen(self._position, self._hear)

    @property
    def has_work(self) -> bool:
        return super().has_work and not self.speed_m_s

    def extended(self, path: Path, rssi_dbm: float) -> float:
        return path.metres + math.exp(self._learner.guess.log_range(rssi_dbm - self._edge_dbm))

    def repeat(self) -> None:
        super().repeat()
        self._owed = ANSWERS if self._steps else 0

    def act(self) -> bool:
        flooding = self.flood()
        self._read_inbox()
        if not self._steps and flooding:
            return True
        if len(self.paths) < LEAST_REFERENCES and len(self._reckoning.table) and self._asks:
            self._asks -= 1  # others are at work, so it may have missed the flood
            self.node.send(Ask())
        if not self.paths:
            return False
        if flooding or not self._steps:
            self._reckoning.outlook = Outlook(list(self.paths.values()))
        if flooding and not self._learner.belief.weight:
            self._steps = 0  # an anchor that at last hears of others begins anew
            return True
        if not self._steps:
            return self._start(self._reckoning.outlook)
        self._learner.agree(self._reckoning.outlook.weight)
        is_due = self._steps < self.least_rounds or self._memory is not None
        if is_due or (self._steps < self.most_rounds and not self.node.is_anchor):
            self._improve(is_due=is_due)
        elif self._owed:
            self._announce()
        return is_due or flooding or self._owed > 0

    def calibrated(self, belief: Calibration) -> None:
        """Called when the node has learned the channel, and among moving nodes again and again."""
        if self._learner.has_learned:
            self.learned = loss = belief.path_loss(self._edge_dbm)
            self.node.record(
                CALIBRATED, **{name: getattr(loss, name) for name in CALIBRATED.columns}
            )

    def _hear(self, position: Position, sender: int, rssi_dbm: float) -> None:
        self._inbox.append(_unpacked(position, sender))
        self._rssis_dbm.append(rssi_dbm)
        if len(self._inbox) == INBOX:
            self._read_inbox()
        if not self.awake:
            self.wake()

    def _read_inbox(self) -> None:
        if self._inbox:
            beacons, rows = (np.frombuffer(bytearray().join(own)) for own in zip(*self._inbox))  # noqa: B905
            beacons = beacons.reshape(len(self._inbox), -1)
            beacons[:, neighbourhood.MARGIN] = np.subtract(self._rssis_dbm, self._edge_dbm)
            self._reckoning.enter(self.node.id, beacons, rows.reshape(-1, self._shape[1]))
            self._inbox.clear()
            self._rssis_dbm.clear()

    def _start(self, outlook: Outlook) -> bool:
        """Makes a first estimate, if it can. An anchor makes a first calibration."""
        learner, reckoning = self._learner, self._reckoning
        newest = reckoning.table[:, neighbourhood.NUMBER].max(initial=0)
        self._is_late = newest >= self.least_rounds
        is_founder = self.node.is_anchor and not self._is_late
        if is_founder and (nepers := outlook.scale_from_anchor()) is not None:
            learner.begin(nepers - SHORT_START, outlook.weight)
        learner.agree(outlook.weight)
        if self.node.is_anchor:
            self._take_fix()
            self._conclude(None)
            return True
        if reason := reckoning.obstacle():
            self.complain(reason)
            return False
        is_short = not self._is_late
        if not learner.belief.weight:
            self._waited += 1
            if self._waited < PATIENCE + 2 * outlook.hops[0]:
                return True
            # No two anchors reach each other, so it has only its own links to go by.
            is_short, self._is_alone = False, not learner.is_given
            learner.begin(outlook.scale_from_within() if self._is_alone else 0, outlook.weight)
        reckoning.start(self.key, is_short=is_short)
        self._finish(2 * reckoning.sigma_m, is_news=True)  # paths share links, and so errors
        return True

    def _improve(self, *, is_due: bool) -> None:
        reckoning, step, lesson = self._reckoning, self._steps, self._lesson()
        self._track()
        if self._memory:
            reckoning.forget(*self._memory)
        if self.node.is_anchor:
            self._take_fix()
            if self._learner.belief.weight:
                reckoning.check(step, self.key + step, lesson)
            return self._finish(None, is_news=True)
        before = reckoning.here
        reckoning.improve(min(step / self.annealing_rounds, 1.0), self.key + step, lesson)
        if lesson is not None and not (self._memory or self._is_alone):
            reckoning.follow_level()
        sigma_m = math.hypot(reckoning.doubt_m(has_moved=self._memory is not None), self._lag_m)
        is_news = is_due or self._owed > 0 or math.dist(before, reckoning.here) > SETTLED * sigma_m
        if not is_news:
            reckoning.here = before
        return self._finish(sigma_m, is_news=is_news)

    def _lesson(self) -> int | None:
        """The round of learning. None for a node that is done, only listens, or came late."""
        if self._steps >= self.least_rounds and not self._memory:
            return None
        if self._is_alone:  # its few links can give it no more than the level
            return min(self._steps, EXPONENT_FROM - 1)
        return self._steps if self.speaks and not self._is_late else None

    def _finish(self, sigma_m: float | None, *, is_news: bool) -> None:
        work, self._reckoning.work = self._reckoning.work, 0
        self.compute(work, lambda: self._conclude(sigma_m) if is_news else None)

    def _conclude(self, sigma_m: float | None) -> None:
        if sigma_m is not None:
            x, y, z = self._reckoning.here
            self.believe(Estimate(x, y, sigma_m, z if self.node.altitude_m is None else None))
            if not self._steps:
                self.promoted()
        self._steps += 1
        if self._steps == self.least_rounds or (
            self._memory and not self._steps % self.least_rounds
        ):
            self.calibrated(self._learner.belief)
        self._announce()
        self.wake()

    def _announce(self) -> None:
        self._owed = max(self._owed - 1, 0)
        if self.speaks:
            reckoning, belief = self._reckoning, self._learner.belief
            rows, unit_m, self._turn = neighbourhood.compose(
                reckoning.table, reckoning.here, belief.fading_db, self._shape, self._turn
            )
            (x, y, z), self._sent = reckoning.here, self._sent + 1
            own = (x, y, self.height_to_tell(z), reckoning.sigma_m), self.node.is_anchor
            self.node.send(self._position(*own, self._sent, belief, unit_m, rows))

    def _size_bytes(self, rows: int) -> int:
        estimate = 0.0, 0.0, self.height_to_tell(0.0), 0.0
        return self._position(estimate, True, 0, USUAL, 0, [None] * rows).size_bytes

    def _take_fix(self) -> None:
        assert self.estimate
        x, y, sigma_m, z = self.estimate
        self._reckoning.here = float(x), float(y), float(self.height_to_tell(z) or 0)
        self._reckoning.sigma_m = sigma_m or 0.0

    def _track(self) -> None:
        """Sets the pace and the memory for nodes that move, once their range is roughly known."""
        if self._memory or not (self.speed_m_s or self.refresh_s):
            return
        range_m = self._learner.belief.line[0]
        if self.path_loss and self.path_loss.longest_m:
            range_m = min(range_m, self.path_loss.longest_m)
        refresh_s = range_m / 2 / self.speed_m_s if self.speed_m_s else self.refresh_s
        assert refresh_s
        wanted_s = refresh_s / ROUNDS_PER_REFRESH
        self.period_s = self.round_s or min(max(wanted_s, self.period_s / 4), self.period_s)
        kept = KEPT ** min(self.period_s / wanted_s, 1)
        self._memory = kept, NEWS_LIVES / (1 - kept)
        self._lag_m = LAG * range_m / 2 / refresh_s * self.period_s / (1 - kept)
