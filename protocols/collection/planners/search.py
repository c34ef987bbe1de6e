"""Planners that search over a forecast of the events in each cell."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from protocols.collection.logbook import Contact
from protocols.collection.planners.planner import Move, Planner
from protocols.collection.planners.search_kernel import Floats, best_flight
from sim.settings import NonNegative, Positive, Share, settings

MAX_SLOTS_AHEAD = 200
MAX_DECAY_PER_SLOT = 2
INTENT_LASTS_S = 900
# Hover, or fly a king's or a knight's move; longer flights are made of these.
STEPS = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) < 2])


@settings
class Searching(Planner):
    """Plans a flight for the most expected value, flies one leg of it, and plans again.

    Subclass it, and give `forecast`. Time is cut into slots, counted from the start of the run.

    Args:
        decay_per_min: The rate at which a report loses its value.
        stay_period_s: The time between the events of an animal that stays in a cell.
        contact_m: How far from a head a UAV can count on reaching it.
        slot_s: About the length of a slot.
        memory_s: How far back a forecast reaches: at least three periods.
        horizon_s: How far ahead it reaches: at least three flights between neighbouring cells.
        pending_weight: The worth of value that a plan leaves in buffers.
        replan_s: The longest hover.
        others_weight: The worth of events that another UAV is better placed to collect.
    """

    decay_per_min: NonNegative = 0.05
    stay_period_s: Positive = 1800
    contact_m: NonNegative = 200
    slot_s: Positive = 30
    memory_s: Annotated[float, Field(gt=0, le=30 * 86_400)] = 5 * 3600
    horizon_s: Positive = 2400
    pending_weight: Share = 0.6
    replan_s: Positive = 240
    others_weight: Share = 0.3

    def forecast(self, first_slot: int) -> Floats:
        """The expected events by slot and cell, in `past` + `ahead` slots from `first_slot`.

        Leave out those that a UAV has collected.
        """
        raise NotImplementedError

    def install(self) -> None:
        grid, period_s = self.chart.grid, self.stay_period_s
        horizon_s = max(self.horizon_s, 3 * grid.cell_m.max() / self.node.flight.speed_m_s)
        step_s = max(self.slot_s, max(horizon_s, period_s) / MAX_SLOTS_AHEAD)
        self.period = max(round(period_s / step_s), 1)
        self.step_s = period_s / self.period if step_s < period_s else step_s
        self.past = max(math.ceil(self.memory_s / self.step_s), 3 * self.period)
        self.ahead = math.ceil(horizon_s / self.step_s) + 1
        self.emptied_s = np.full(len(grid), -math.inf)
        places = grid.places[:, None] + STEPS
        onward = places @ (1, grid.cells)
        inside = ((places >= 0) & (places < grid.cells)).all(axis=-1)
        self._onward = np.where(inside & np.isin(onward, self.chart.reachable), onward, -1)
        self._barred = np.where(np.isin(np.arange(len(grid)), self.chart.reachable), 0, math.inf)

    def slot_at(self, t_s: float) -> int:
        return int(t_s / self.step_s + 1e-6)

    def learn(self, contact: Contact) -> None:
        self.emptied_s[contact.cell] = max(self.emptied_s[contact.cell], contact.until_s)

    def choose(self) -> Move:
        now = self.node.now / self.step_s + 1e-6
        first_slot = self.slot_at(self.node.now) - self.past
        slot_m = self.node.flight.speed_m_s * self.step_s
        posts, here = self.chart.posts @ (1, 1j), complex(*self.node.gps or ())
        first_trips = abs(posts - here) / slot_m + self._barred
        # A UAV that leaves a head is in contact for a while yet, so plan as if it were later.
        now += min(self.contact_m, self.chart.grid.cell_m.min() / 2) / slot_m
        cell, leave = best_flight(
            np.multiply(self.forecast(first_slot), self._responsibility(posts, here)),
            now - first_slot,
            first_trips,
            self._onward,
            abs(posts[self._onward] - posts[:, None]) / slot_m,
            min(self.decay_per_min / 60 * self.step_s, MAX_DECAY_PER_SLOT),
            self.pending_weight,
        )
        if first_trips[cell] > 1e-6:
            return Move(cell)
        return Move(cell, min((first_slot + leave - now + 1e-6) * self.step_s, self.replan_s))

    def _responsibility(self, posts: NDArray[Any], here: complex) -> Floats:
        """UAVs in touch pool their territories, and each takes the cells nearest to it."""
        chart = self.chart
        own, pooled, yielded = np.zeros((3, len(posts)), bool)
        own[self.cells] = True
        for uav, intent in chart.intents.items():
            if intent.heard_s > self.node.now - INTENT_LASTS_S:
                pooled[chart.territories[uav]] = True
                lead_m = abs(posts - posts[intent.cell]) - abs(posts - here)
                yielded |= lead_m < np.where(own, -1, 1)  # a tie goes to the territory's owner
        return np.where((own | pooled) & ~yielded, 1.0, self.others_weight)
