"""A radio that wakes by slots. Its idle cells are a table that the medium reads, and no events.

A radio's row of `plans` has two numbers for each step of its hopping sequence: the channel, and the
jamming there. Three follow for each cell in which it listens, the most important first: the
slotframe's length, the slot and the channel offset.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from sim.frames import CellAddress
from sim.kernels import record_type
from sim.radio.propagation import Record, Records, inlined

NO_CELL = -1

# In true time. Frames of slot 0 are due at `origin_us`. `booked_us` is the time awake in the slot
# `booked_asn`. Until `held_until_us` the radio is busy with a frame of its own.
GRID = record_type(
    [(name, "f8") for name in ("origin_us", "slot_us")]
    + [(name, "i8") for name in ("held_until_us", "ack_from_us", "booked_asn", "booked_us")]
    + [(name, "i4") for name in ("hops", "cells", "guard_us", "ack_delay_us", "ack_wait_us")]
)


@inlined
def hop(radio: Record, grid: Record, plans: Records, node: int, asn: int, offset: int) -> None:
    """Tunes a radio to the channel of a cell, by IEEE 802.15.4's formula."""
    place = 2 * ((asn + offset) % grid.hops)
    radio.channel, radio.jamming = plans[node, place], plans[node, place + 1]


@inlined
def listening_offset(grid: Record, plans: Records, node: int, asn: int) -> int:
    """The channel offset on which a radio listens in a slot, or NO_CELL."""
    for place in range(2 * grid.hops, 2 * grid.hops + 3 * grid.cells, 3):
        if asn % int(plans[node, place]) == plans[node, place + 1]:
            return int(plans[node, place + 2])
    return NO_CELL


@inlined
def book(radio: Record, grid: Record, asn: int, awake_us: int, idle_us: int) -> None:
    """Puts a slot's true time awake in place of `idle_us`, which the meter has assumed."""
    radio.woken_us += awake_us - (grid.booked_us if asn == grid.booked_asn else idle_us)
    grid.booked_asn, grid.booked_us = asn, awake_us


def listening_share(cells: Sequence[CellAddress]) -> float:
    """The share of all slots that have at least one of these cells."""
    slotframes: defaultdict[int, set[int]] = defaultdict(set)
    for length, slot, _ in cells:
        slotframes[length].add(slot)
    # Slotframes of coprime lengths overlap as if by chance. Others are laid out as one.
    coprime: dict[int, set[int]] = {}
    for length, slots in slotframes.items():
        group = {n: coprime.pop(n) for n in [*coprime] if math.gcd(n, length) > 1} | {length: slots}
        whole = math.lcm(*group)
        coprime[whole] = {s for n, own in group.items() for at in own for s in range(at, whole, n)}
    return 1 - math.prod(1 - len(slots) / length for length, slots in coprime.items())
