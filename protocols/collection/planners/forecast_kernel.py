"""Infers the events that a UAV has not seen from those that it has."""

import numpy as np
from numpy.typing import NDArray

from sim.kernels import kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@kernel(fastmath=True)
def unseen_events(
    sighted: Floats,
    hidden: Floats,
    weights: Floats,
    births: Floats,
    neighbours: Integers,
    moves: Floats,
    leaving: Floats,
    period: int,
    regular: float,
    rounds: int,
) -> Floats:
    """The expected unseen events by slot and cell, as far ahead as `births` reaches."""
    past, cells = sighted.shape
    slots = len(births)
    sides = neighbours.shape[1]
    staying = 1 - leaving
    on_time = staying**period
    away = leaving - moves.sum(axis=1)
    arriving = np.zeros((slots, cells))
    events = np.zeros((period + slots, cells))
    onward = np.ones((slots, cells))
    found = np.ones((past + period, cells))
    left = np.empty((past + period, cells))
    left[:] = leaving
    timed, untimed = np.empty(cells), np.empty(cells)
    for turn in range(rounds + 1):
        timed[:], untimed[:] = 0, 0
        for slot in range(slots if turn == rounds else past):
            for cell in range(cells):
                arriving[slot, cell] = births[slot, cell]
            for cell in range(cells):
                for side in range(sides):
                    arriving[slot, neighbours[cell, side]] += moves[cell, side] * (
                        timed[cell] + untimed[cell]
                    )
            for cell in range(cells):
                due = regular * on_time[cell] * events[slot, cell]
                chance = untimed[cell] * staying[cell] / period
                arriving[slot, cell] += due + chance
                event = arriving[slot, cell]
                if slot < past:
                    event = event * hidden[slot, cell] + sighted[slot, cell] * weights[slot, cell]
                events[slot + period, cell] = event
                timed[cell] = max(timed[cell] * staying[cell] - due, 0) + regular * event
                untimed[cell] = untimed[cell] * staying[cell] - chance + (1 - regular) * event
        if turn == rounds:
            break
        for cell in range(cells):
            timed[cell], untimed[cell] = 1 - on_time[cell], 1
        for slot in range(past - 1, -1, -1):
            for cell in range(cells):
                future = regular * (timed[cell] + on_time[cell] * found[slot + period, cell])
                future += (1 - regular) * untimed[cell]
                onward[slot, cell] = future
                found[slot, cell] = hidden[slot, cell] * future
                if sighted[slot, cell]:
                    found[slot, cell] += sighted[slot, cell] / arriving[slot, cell]
                    weights[slot, cell] = 1 / future
            for cell in range(cells):
                gone = away[cell]
                for side in range(sides):
                    gone += moves[cell, side] * found[slot, neighbours[cell, side]]
                left[slot, cell] = gone
                kept = staying[cell] * timed[cell] - on_time[cell] * left[slot + period, cell]
                timed[cell] = gone + max(kept, 0)
                untimed[cell] = gone + staying[cell] * (
                    untimed[cell] + (found[slot, cell] - untimed[cell]) / period
                )
    return arriving * onward
