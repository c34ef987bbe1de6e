"""Cooperative localization: nodes refine their estimates against one another's."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from protocols.localization.hops import HOP_LOG_SIGMA, HopLocalizer, Path, columns
from protocols.localization.neighbourhood import (
    FAINTEST,
    HEARD,
    RSSI_SUM,
    SIGMA,
    TABLE_COLUMNS,
    X,
    Y,
    absorb,
    compose,
)
from protocols.localization.objective import Array
from protocols.localization.ranging import Floats, PathLoss
from protocols.localization.refinement import ITERATIONS, WOLVES, Model, refine
from protocols.localization.rounds import PURPOSE
from protocols.localization.solvers import References, Swarm, obstacle
from protocols.localizer import Estimate
from sim.messages import Message
from sim.settings import PositiveCount, settings
from sim.trace.events.localization import PROMOTED
from sim.wire import Address, Coordinate, Real8, Real16, Rows, Serial8

MOST_NEIGHBOURS = 13
# Paths of few hops use links that shadowing made seem short.
PATH_STRETCH = 1.35
# A move by less than this share of σ is no news.
SETTLED = 0.1
# Beacons in answer to a restarted neighbour.
ANSWERS = 5
# Among moving nodes: the rounds in `refresh_s`, the weight that a reading keeps from one to the
# next, the lives of a reading that news lasts, and the share of a life by which an estimate lags.
ROUNDS_PER_REFRESH, KEPT, NEWS_LIVES, LAG = 10, 0.6, 2, 0.75

_ROUGH = Swarm("gwo", population=WOLVES, iterations=ITERATIONS)


@dataclass(frozen=True, slots=True)
class Position(Message):
    """The sender's estimate and, as offsets from that, some of its neighbours'.

    Their rows have the first columns of `neighbourhood`. A node's beacons are numbered.
    """

    purpose = PURPOSE
    estimate: tuple[Coordinate, Coordinate, Real8 | None]
    number: Serial8
    neighbours: Annotated[Array, Rows(Address, Real16, Real16, Real8, Serial8)]


OWN_BYTES = Position((0, 0, 0), 0, []).size_bytes
NEIGHBOUR_BYTES = Position((0, 0, 0), 0, [None]).size_bytes - OWN_BYTES


def model_of(loss: PathLoss, wake_dbm: float = -math.inf) -> Model:
    edge_dbm = -math.inf if loss.edge_dbm is None else max(loss.edge_dbm, wake_dbm)
    spreads = (loss.sigma_db, float(loss.fading_db))
    return loss.mean_at_1m_dbm, loss.db_per_neper, *spreads, edge_dbm, float(loss.range_noise_m)


def first_guess(hops: Floats, points: Floats, lengths_m: Floats, key: int) -> Estimate:
    """From the paths to anchors, whose lengths are the sums of their links' ranges."""
    ranges_m = np.where(hops > 1, PATH_STRETCH, 1) * lengths_m
    references = References(points, ranges_m, HOP_LOG_SIGMA / np.sqrt(hops), weights=1 / hops)
    return _ROUGH.estimate(references, key)


@settings
class Cooperative(HopLocalizer):
    """Starts from the paths to the nearest anchors, and then solves again in every round.

    Each solve uses the neighbours' latest estimates and uncertainties, with residuals in dB, and
    the silence of two-hop neighbours, which are probably out of range. A node falls silent when
    its estimate stops moving, and wakes when a neighbour's moves. With `refresh_s` it never stops,
    and forgets old readings.

    Args:
        annealing_rounds: The rounds over which trust in other nodes' estimates grows to full.
        least_rounds: The beacons that a node sends in any case, which average out fading.
        most_rounds: The most estimates that it announces.
    """

    __slots__ = ("_inbox", "_lag_m", "_memory", "_model", "_room", "_senders", "_table")  # as Lpl's

    annealing_rounds: PositiveCount = 10
    least_rounds: PositiveCount = 15
    most_rounds: PositiveCount = 40

    def setup(self) -> None:
        super().setup()
        self._model = model_of(self.path_loss, self.node.radio.wake_dbm)
        self._table = np.empty((0, TABLE_COLUMNS))
        self._senders: list[float | None] = []  # the beacons since the last round, for `absorb`
        self._inbox: list[Array] = []
        self._steps = self._beacons = self._turn = self._owed = 0
        room = (self.node.max_payload_bytes - OWN_BYTES) // NEIGHBOUR_BYTES
        self._room = min(max(room, 0), MOST_NEIGHBOURS)
        # For `absorb`: the weight kept, the oldest news, and whether listening began late.
        self._memory = (1.0, math.inf, self.node.restarted)
        self._lag_m = 0.0
        if self.refresh_s:
            self._track(self.refresh_s)
        self.listen(Position, self._hear)

    def _track(self, refresh_s: float) -> None:
        """Sets the pace and the memory for nodes that cover half their range in `refresh_s`."""
        wanted_s = refresh_s / ROUNDS_PER_REFRESH
        self.period_s = self.round_s or min(max(wanted_s, self.period_s / 4), self.period_s)
        kept = KEPT ** min(self.period_s / wanted_s, 1)
        self._memory = (kept, NEWS_LIVES / (1 - kept), True)
        loss = self.path_loss
        range_m = loss.longest_m if loss.edge_dbm is None else float(loss.distance_m(loss.edge_dbm))
        self._lag_m = LAG * (range_m or 0) / 2 / refresh_s * self.period_s / (1 - kept)

    def extended(self, path: Path, rssi_dbm: float) -> float:
        return path.metres + float(self.path_loss.distance_m(rssi_dbm))

    def repeat(self) -> None:
        super().repeat()
        self._owed = ANSWERS if self.estimate else 0

    def act(self) -> bool:
        flooding = self.flood()
        self._read_inbox()
        if flooding and not self._steps:
            return True
        news = self._start() if self.estimate is None else self._improve(self.estimate)
        self._steps += news
        if self.estimate and self.speaks and (news or self._owed):
            self._owed = max(self._owed - 1, 0)
            self._beacons += 1
            x, y, sigma_m, _ = self.estimate
            rows, self._turn = compose(self._table, float(x), float(y), self._room, self._turn)
            self.node.send(Position((x, y, sigma_m or 0.0), self._beacons, rows))
        return news or flooding or self._owed > 0

    def _hear(self, position: Position, sender: int, rssi_dbm: float) -> None:
        rows, (x, y, sigma_m) = position.neighbours, position.estimate
        self._senders += sender, x, y, sigma_m, position.number, rssi_dbm, len(rows)
        self._inbox.append(rows)
        if not self.awake:
            self.wake()

    def _read_inbox(self) -> None:
        if self._inbox:
            senders = np.fromiter(self._senders, float).reshape(len(self._inbox), -1)
            rows = np.concatenate(self._inbox)
            self._table = absorb(self._table, self.node.id, senders, rows, *self._memory)
            self._inbox.clear()
            self._senders.clear()

    def _start(self) -> bool:
        """Makes a first estimate from anchors, or failing that from neighbours, if it can."""
        hops, points, lengths_m = columns(list(self.paths.values()))
        if reason := obstacle(points):
            heard = self._table[self._table[:, HEARD] >= FAINTEST]
            hops, points = np.where(heard[:, SIGMA] > 0, 2.0, 1.0), heard[:, [X, Y]]
            lengths_m = self.path_loss.distance_m(heard[:, RSSI_SUM] / heard[:, HEARD])
            if obstacle(points):
                self.complain(reason)
                return False
        self.believe(first_guess(hops, points, lengths_m, self.key))
        if self.speaks:
            self.node.record(PROMOTED)
        return True

    def _improve(self, old: Estimate) -> bool:
        """Solves again. Returns whether there is news to announce."""
        due = self._steps < self.least_rounds or self.refresh_s is not None
        if self.node.is_anchor or not (due or self._steps < self.most_rounds):
            return due
        progress = min(self._steps / self.annealing_rounds, 1.0)
        belief = (old.x, old.y, old.sigma_m or 0.0)
        x, y, sigma_m = refine(self._table, belief, self._model, progress, self.key + self._steps)
        sigma_m = math.hypot(sigma_m, self._lag_m)
        news = due or math.hypot(x - old.x, y - old.y) > SETTLED * sigma_m
        if news:
            self.believe(Estimate(x, y, sigma_m))
        return news
