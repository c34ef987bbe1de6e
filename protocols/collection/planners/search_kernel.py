"""The search for the flight that collects the most expected value."""

import math

import numpy as np
from numpy.typing import NDArray

from sim.kernels import kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@kernel()
def best_flight(
    expected: Floats,
    now: float,
    first_trips: Floats,
    onward: Integers,
    trips: Floats,
    decay: float,
    pending_weight: float,
) -> tuple[int, float]:
    """The first cell of the best flight, and when to leave it. All times count slots.

    `expected[slot, cell]` holds the uncollected events, past and future. `onward[cell]` lists the
    cells to fly on to, `trips[cell]` how long that takes, and `first_trips` how far each is now.

    Dynamic programming keeps one flight for each (slot, cell): the one with the most value
    collected + `pending_weight` × value left in buffers. So the search is a heuristic.
    """
    present, cells = int(now), expected.shape[1]
    slots = len(expected) - present
    # Values are inflated to the time `now`, so that one factor deflates any sum of them.
    offered = np.zeros((slots, cells))
    for slot in range(len(expected) - 1):
        row, growth = max(slot + 1 - present, 0), math.exp(decay * (slot + 0.5 - now))
        for cell in range(cells):
            offered[row, cell] = offered[max(row - 1, 0), cell] + expected[slot, cell] * growth
    start = now - present
    pending_worth = np.empty(slots)
    for slot in range(slots):
        pending_worth[slot] = pending_weight * math.exp(-decay * (slot + 1 - start))

    size = slots * cells
    score = np.full(size, -np.inf)
    time, collected, taken = np.zeros(size), np.zeros(size), np.zeros(size)
    before = np.full(size, -1)  # the flight's last stop at another cell
    for cell in range(cells):
        arrival = start + first_trips[cell]
        if arrival < slots:
            slot = int(arrival)
            stop = slot * cells + cell
            time[stop], taken[stop] = arrival, offered[slot, cell]
            collected[stop] = taken[stop] * math.exp(-decay * first_trips[cell])
            score[stop] = collected[stop] - pending_worth[slot] * taken[stop]

    emptied = np.zeros(cells)
    trip_fades = np.exp(-decay * trips)
    best = -1
    for stop in range(size):
        if score[stop] == -np.inf:
            continue
        slot, cell = divmod(stop, cells)
        if best < 0 or slot > best // cells or score[stop] > score[best]:
            best = stop
        _mark(emptied, stop, before, offered, 1.0)
        fade = math.exp(-decay * (time[stop] - start))
        for option in range(onward.shape[1]):
            to, arrival = onward[cell, option], time[stop] + trips[cell, option]
            later = max(int(arrival), slot + 1)
            if to < 0 or later >= slots:
                continue
            fresh = offered[later, to] - emptied[to]
            total = collected[stop] + fresh * fade * trip_fades[cell, option]
            rating = total - pending_worth[later] * (taken[stop] + fresh)
            end = later * cells + to
            if rating > score[end]:
                score[end], time[end] = rating, max(arrival, later)
                collected[end], taken[end] = total, taken[stop] + fresh
                before[end] = before[stop] if to == cell else stop
        _mark(emptied, stop, before, offered, 0.0)

    second = -1
    while best >= 0 and before[best] >= 0:
        second, best = best, before[best]
    if best < 0:
        return int(np.argmin(first_trips)), now
    if second >= 0 and time[best] <= start + 1e-6:
        return second % cells, now
    return best % cells, present + time[best]


@kernel(_nrt=False)
def _mark(emptied: Floats, stop: int, before: Integers, offered: Floats, scale: float) -> None:
    """Sets what a flight has taken from each of its cells, or with `scale` 0 clears that."""
    while stop >= 0:
        slot, cell = divmod(stop, len(emptied))
        emptied[cell] = scale * max(emptied[cell], offered[slot, cell])
        stop = before[stop]
