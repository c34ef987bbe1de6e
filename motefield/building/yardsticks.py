"""Yardsticks that know the truth. They are no protocols, since no real node could run them."""

from typing import cast

import numpy as np

from protocols.collection.planners.search import Searching
from sim.settings import settings
from sim.world.animals import Floats, events_of
from sim.world.world import World


@settings
class Clairvoyant(Searching):
    """The search of `Predictive`, told every event, past and future. It is not a proven bound."""

    def setup(self) -> None:
        events = events_of(cast(World, self.node._world))  # noqa: SLF001
        self._t_s = np.array([event.t_us / 1e6 for event in events])
        self._cells = np.array([event.cell for event in events], int)
        self._slots = (self._t_s / self.step_s + 1e-6).astype(int)

    def forecast(self, first_slot: int) -> Floats:
        expected = np.zeros((self.past + self.ahead, len(self.chart.grid)))
        window = np.arange(*np.searchsorted(self._slots, [first_slot, first_slot + len(expected)]))
        waiting = window[self._t_s[window] > self.emptied_s[self._cells[window]]]
        np.add.at(expected, (self._slots[waiting] - first_slot, self._cells[waiting]), 1)
        return expected
