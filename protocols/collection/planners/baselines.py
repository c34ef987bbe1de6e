"""The planners of Xu, Solmaz, Rahmatizadeh, Turgut and Bölöni (2015)."""

from collections import Counter
from typing import Annotated

import numpy as np
from pydantic import Field

from protocols.collection.logbook import Contact
from protocols.collection.planners.planner import Move, Planner
from protocols.collection.planners.tour import shortest_tour
from sim.settings import NonNegative, Share, settings

Discount = Annotated[float, Field(ge=0, lt=1)]


@settings
class RandomCell(Planner):
    """Flies to any other cell."""

    def choose(self) -> Move:
        others = [cell for cell in self.cells if cell != self.chart.cell]
        return Move(self.random.choice(others or self.cells))


@settings
class Tour(Planner):
    """Flies a fixed shortest tour of its cells."""

    def install(self) -> None:
        tour = shortest_tour(self.chart.grid, self.cells)
        self._next = dict(zip(tour, tour[1:] + tour[:1], strict=True))

    def choose(self) -> Move:
        return Move(self._next[self.chart.cell])


@settings
class _Stepping(Planner):
    """Steps to the best of the 8 cells around it or, with the chance `epsilon`, to any of them.

    Args:
        epsilon: The chance of a step at random.
    """

    epsilon: Share = 0.2

    def install(self) -> None:
        self._sightings = Counter[int]()
        places = self.chart.grid.places[self.cells]
        self._around: dict[int, list[int]] = {}
        for cell, place in zip(self.cells, places, strict=True):
            steps = np.abs(places - place).max(axis=1)
            nearest = steps[steps > 0].min(initial=len(self.chart.grid))
            self._around[cell] = [self.cells[at] for at in np.flatnonzero(steps == nearest)]

    def learn(self, contact: Contact) -> None:
        self._sightings[contact.cell] += len(contact.sightings_s)

    def _pick(self, worth: dict[int, float]) -> int:
        if self.random.random() < self.epsilon:
            return self.random.choice(list(worth))
        best = max(worth.values())
        return self.random.choice([cell for cell in worth if worth[cell] == best])


@settings
class Greedy(_Stepping):
    """Must move, and prefers the neighbouring cell with the most sightings so far.

    The paper's has no `epsilon`. With 0 it can shuttle for good between the first busy cells.
    """

    def choose(self) -> Move:
        options = self._around[self.chart.cell] or self.cells
        return Move(self._pick({cell: self._sightings[cell] for cell in options}))


@settings
class QLearning(_Stepping):
    """States are cells, and actions the 8 steps and a stay: Q(s, a) ← R + γ max Q(s′, ·).

    Args:
        discount: The weight γ of future rewards.
        reward: R for each sighting that the cell has given since the last visit.
        penalty: −R if there was none.
        stay_s: The length of a stay.
    """

    discount: Discount = 0.8
    reward: NonNegative = 10
    penalty: NonNegative = 1
    stay_s: NonNegative = 250

    def install(self) -> None:
        super().install()
        self.q = {cell: dict.fromkeys([cell, *self._around[cell]], 0.0) for cell in self.cells}

    def choose(self) -> Move:
        cell = self._pick(self.q[self.chart.cell])
        return Move(cell, self.stay_s if cell == self.chart.cell else 0)

    def visited(self, origin: int, cell: int, answered: bool) -> None:
        sightings = self._sightings.pop(cell, 0)
        reward = self.reward * sightings if sightings else -self.penalty
        self.q[origin][cell] = reward + self.discount * max(self.q[cell].values())
