"""This project's planner: it works out where animals are, and when their next events are due."""

import math

import numpy as np

from protocols.collection.logbook import Contact
from protocols.collection.planners.forecast_kernel import Floats, unseen_events
from protocols.collection.planners.search import Searching
from sim.settings import NonNegative, Positive, PositiveCount, Share, settings

SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


@settings
class Predictive(Searching):
    dwell_s: Positive = 3 * 3600
    missed: Share = 0.02
    strangers: Positive = 0.05
    returners: NonNegative = 0.1
    habit_s: Positive = 12 * 3600
    curiosity: NonNegative = 0.5
    rounds: PositiveCount = 3
    w0: float = 0.1
    floor: float = 0.1
    vanish: float = 0.05
    top: float = 0.98

    def setup(self) -> None:
        super().setup()
        grid = self.chart.grid
        shape = self.past + 1, len(grid)
        self._first_slot = -self.past
        self._sighted, self._weights = np.zeros(shape), np.zeros(shape)
        self._hidden = np.ones(shape)
        self._habits = np.zeros(len(grid))
        self._habits_s = 0.0
        self._times_s: list[list[float]] = [[] for _ in range(len(grid))]
        self._on_time, self._followers = 1.0, 2.0
        self._answering = np.ones(len(grid))
        self._called_s = np.full(len(grid), -math.inf)
        places = grid.places[:, None] + SIDES
        self._inside = ((places >= 0) & (places < grid.cells)).all(axis=-1)
        self._neighbours = np.where(self._inside, places @ (1, grid.cells), 0)

    def learn(self, contact: Contact) -> None:
        super().learn(contact)
        self._advance()
        cell = contact.cell
        since, until = (max(self._row(t_s), 0) for t_s in (contact.since_s, contact.until_s))
        self._hidden[since:until, cell] = self.missed
        self._answering[cell] += (1 - self._answering[cell]) / 2
        for t_s in contact.sightings_s:
            self._habits[cell] += math.exp((t_s - self._habits_s) / self.habit_s)
            self._time(cell, t_s)
            if (row := self._row(t_s)) >= 0:
                self._sighted[row, cell] += 1
                self._weights[row, cell] = self.w0

    def visited(self, origin: int, cell: int, answered: bool) -> None:
        if not answered:
            self._answering[cell] /= 2
            self._called_s[cell] = self.node.now

    def forecast(self, first_slot: int) -> Floats:
        self._advance()
        cells, period = len(self.chart.grid), self.period
        lived_s = self.habit_s * -math.expm1(-(self.node.now + 3600) / self.habit_s)
        usual = self._habits * self.stay_period_s / lived_s
        liking = np.where(self._inside, usual[self._neighbours], 0) + self.floor
        leaving = np.full(cells, min(self.step_s / self.dwell_s, 0.5))
        moves = (
            liking
            * self._inside
            / liking.sum(axis=1, keepdims=True)
            * (leaving * (1 - self.vanish))[:, None]
        )
        newcomers = self.strangers + self.returners * usual
        births = np.empty((self.past + self.ahead, cells))
        births[:] = newcomers * leaving
        start = max(-first_slot, 0)
        births[:start] = 0
        births[start : start + period] += (usual + self.strangers + (0.3 if start else 0)) / period
        regular = min(1.5 * self._on_time / self._followers, self.top)
        expected = unseen_events(
            self._sighted,
            self._hidden,
            self._weights,
            births,
            self._neighbours,
            moves,
            leaving,
            period,
            regular,
            self.rounds,
        )
        gone = np.maximum(self.emptied_s, self._called_s) / self.step_s - first_slot
        rows = np.arange(self.past + 1)[:, None]
        expected[: self.past + 1] *= rows >= np.floor(gone)
        expected[: self.past + 1] *= self._sighted == 0
        expected[self.past - 1] += self.curiosity * expected[
            self.past - 2 * period : self.past - period
        ].sum(axis=0)
        return expected * self._answering

    def _row(self, t_s: float) -> int:
        return int(t_s / self.step_s + 1e-6) - self._first_slot

    def _advance(self) -> None:
        if slots := self._row(self.node.now) - self.past:
            self._first_slot += slots
            for table, blank in (self._sighted, 0), (self._weights, 0), (self._hidden, 1):
                table[:-slots] = table[slots:]
                table[-slots:] = blank
            self._habits *= math.exp((self._habits_s - self.node.now) / self.habit_s)
            self._habits_s = self.node.now

    def _time(self, cell: int, t_s: float) -> None:
        period_s = self.stay_period_s
        recent = [t for t in self._times_s[cell] if t > t_s - period_s - 1]
        if any(t < t_s - 1 for t in recent):
            self._followers += 1
            self._on_time += any(abs(t_s - t - period_s) < 1 for t in recent)
        self._times_s[cell] = [*recent, t_s]
