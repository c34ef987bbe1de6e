"""This project's planner: it works out where animals are, and when their next events are due."""

import math
from collections import deque
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from protocols.collection.logbook import Contact
from protocols.collection.planners.forecast_kernel import Floats, unseen_events
from protocols.collection.planners.planner import Land, Move
from protocols.collection.planners.rhythm import Rhythm
from protocols.collection.planners.search import Searching
from sim.settings import NonNegative, Positive, settings

SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
BASE_LIKING = 0.15  # how much an empty cell draws animals, beside one that usually holds one
FIRST_GUESS = 0.5  # animals in a cell at the start
LONGEST_UNSEEN_H = 6
BLANKS = np.array([0.0, 1.0, 1.0]).reshape(-1, 1, 1)  # of `_sighted`, `_hidden` and `_weights`
USUAL_CELLS, USUAL_CELL_M = 16, 2500  # what the amounts for each cell were tuned for


@settings
class Predictive(Searching):
    """Forecasts from nothing but the times and cells of sightings, and the buffers found empty.

    In its model each event of an animal has one successor: in the same cell, about a period
    later or after a random wait, or sooner in a neighbouring cell. It learns the period, how well
    events keep it, and which cells animals like. Reports' positions are not used.

    Args:
        dwell_s: The mean time that an animal spends in a cell.
        missed: The chance that an event leaves no report, unless it learns of a greater one.
        strangers: Unknown animals expected in a cell that has never had a sighting.
        returners: More of them, for each animal that the cell usually holds.
        habit_s: The time over which "usually" is averaged.
        curiosity: The worth of finding an animal, in fresh events.
        neglect: The worth of visiting a cell, for each hour that it has gone unseen.
    """

    dwell_s: Positive = 20_000
    missed: Annotated[float, Field(ge=1e-6, le=1)] = 0.02
    strangers: Annotated[float, Field(ge=1e-6)] = 0.04
    returners: NonNegative = 0.2
    habit_s: Annotated[float, Field(ge=60)] = 12 * 3600
    curiosity: NonNegative = 0.5
    neglect: NonNegative = 0.025

    def install(self) -> None:
        super().install()
        grid = self.chart.grid
        self._contacts: deque[Contact] = deque()  # those that `past` reaches
        self._tabulate()
        # Cutting the same land more finely must not raise the number of animals expected on it.
        area = grid.cell_m.prod() / USUAL_CELL_M**2
        self._scale = min(max(area, USUAL_CELLS / len(grid)), 1)
        self._habits, self._habits_s = np.zeros(len(grid)), 0.0
        self._rhythm = Rhythm(self.stay_period_s, max(self.memory_s, 2 * self.stay_period_s))
        self._answering = np.ones(len(grid))
        self._silent_s = np.full(len(grid), -math.inf)
        places = grid.places[:, None] + SIDES
        self._inside = ((places >= 0) & (places < grid.cells)).all(axis=-1)
        self._neighbours = np.where(self._inside, places @ (1, grid.cells), 0)
        self._inside &= grid.inside[self._neighbours]

    def learn(self, contact: Contact) -> None:
        super().learn(contact)
        self._advance()
        cell = contact.cell
        self._contacts.append(contact)
        while self._contacts and self._row(self._contacts[0].until_s) < 0:
            self._contacts.popleft()
        self._enter(contact)
        self._answering[cell] = (self._answering[cell] + 1) / 2
        for t_s in sorted(contact.sightings_s):
            self._habits[cell] += math.exp(min(t_s - self._habits_s, 0) / self.habit_s)
            self._rhythm.hear(cell, t_s)

    def choose(self) -> Move | Land:
        rhythm = self._rhythm
        rhythm.fit()
        if abs(rhythm.period_s - self._cut_for_s) > max(rhythm.spread_s / 4, 1):
            self.cut_slots(rhythm.period_s)
            self._tabulate()
        return super().choose()

    def cut_slots(self, period_s: float) -> None:
        super().cut_slots(period_s)
        self._cut_for_s = period_s

    def visited(self, origin: int, cell: int, answered: bool) -> None:
        """Silence says nothing of the animals, but makes the cell less worth a visit."""
        if not answered:
            self._answering[cell] = max(self._answering[cell] / 2, 0.1)
            self._silent_s[cell] = self.node.now

    def forecast(self, first_slot: int) -> Floats:
        self._advance()
        past, period = self.past, self.period
        watched_s = self.habit_s * -math.expm1(-(self.node.now + 3600) / self.habit_s)
        usual = self._habits * self._rhythm.period_s / watched_s
        leaving = min(self.step_s / self.dwell_s, 0.5)
        liking = usual[self._neighbours] * self._inside + BASE_LIKING
        births = np.empty((past + self.ahead, len(usual)))
        births[:] = (self._scale * self.strangers + self.returners * usual) * leaving
        start = max(-first_slot, 0)
        births[:start] = 0
        present = usual + self._scale * (self.strangers + (FIRST_GUESS if start else 0))
        births[start : start + period] += present / period
        expected = unseen_events(
            self._sighted,
            self._hidden,
            self._weights,
            births,
            self._neighbours,
            leaving * liking * self._inside / liking.sum(axis=1, keepdims=True),
            leaving,
            period,
            self._gaps(),
        )
        visited_s = np.maximum(self.emptied_s, self._silent_s)
        waiting = np.arange(past + 1)[:, None] >= np.floor(visited_s / self.step_s) - first_slot
        expected[: past + 1] *= waiting & (self._sighted == 0)
        unfound = expected[past - 2 * period : past - period].sum(axis=0)
        unseen_h = np.minimum((self.node.now - visited_s) / 3600, LONGEST_UNSEEN_H)
        expected[past - 1] += self.curiosity * unfound + self._scale * self.neglect * unseen_h
        return expected * self._answering

    def _gaps(self) -> Floats:
        """The chance of each number of slots from a timed event to the next."""
        rhythm = self._rhythm
        spread = max(rhythm.spread_s / self.step_s, 1e-3)
        offsets = np.arange(self.period + math.ceil(2.5 * spread) + 1) - self.period
        # A normal gap, from and to anywhere in a slot: a second difference of ∫ of its CDF.
        z = (offsets + np.array([[-1], [0], [1]])) / spread
        chances = (1, -2, 1) @ (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
        chances[(chances < 0.005 * chances.max()) | (offsets == -self.period)] = 0
        return rhythm.regular * chances / chances.sum()  # type: ignore[no-any-return]

    def _tabulate(self) -> None:
        """Makes the tables by slot and cell, from `_first_slot` up to the present slot."""
        self._first_slot = self.slot_at(self.node.now) - self.past
        self._tape = np.empty((len(BLANKS), 0, len(self.chart.grid)))
        self._slide(0)
        for contact in self._contacts:
            self._enter(contact)

    def _enter(self, contact: Contact) -> None:
        since, until = (max(self._row(t_s), 0) for t_s in (contact.since_s, contact.until_s))
        self._hidden[since:until, contact.cell] = max(self.missed, self._rhythm.missed)
        for row in map(self._row, contact.sightings_s):
            if row >= 0:
                self._sighted[row, contact.cell] += 1

    def _row(self, t_s: float) -> int:
        return self.slot_at(t_s) - self._first_slot

    def _advance(self) -> None:
        if slots := self._row(self.node.now) - self.past:
            self._first_slot += slots
            self._slide(slots)
            self._habits *= math.exp((self._habits_s - self.node.now) / self.habit_s)
            self._habits_s = self.node.now

    def _slide(self, slots: int) -> None:
        """The tables are a window on a longer tape, so that they are seldom copied."""
        tape, rows = self._tape[:, slots:], self.past + 1
        if tape.shape[1] < rows:
            fresh = np.broadcast_to(BLANKS, (len(BLANKS), rows, tape.shape[2]))
            tape = np.concatenate([tape, fresh], axis=1)
        self._tape = tape
        self._sighted, self._hidden, self._weights = tape[:, :rows]
