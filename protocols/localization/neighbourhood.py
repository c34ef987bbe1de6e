"""Kernels for what a cooperating node knows of the nodes within two hops, a row for each."""

import numpy as np

from protocols.localization.objective import Array
from sim.kernels import kernel

# A beacon's rows have the columns up to NUMBER, which counts the named node's beacons. In a table,
# SENT of those could have been heard and HEARD were, with RSSI_SUM; the news is AGE rounds old.
ID, X, Y, SIGMA, NUMBER, SENT, HEARD, RSSI_SUM, AGE, RISE = range(10)
BEACON_COLUMNS, TABLE_COLUMNS = 5, 10
# A sender's row goes on with its beacon's RSSI, and the number of neighbours in it.
RSSI, NEIGHBOURS = 5, 6
# Under this many receptions, which fade when nodes move, a node counts as not heard.
FAINTEST = 0.15


@kernel()
def absorb(
    table: Array, own_id: int, senders: Array, rows: Array, kept: float, oldest: float, late: bool
) -> Array:
    """The table after a round's beacons, whose `rows` stand one after another.

    Counts fade by the factor `kept`, and news older than `oldest` rounds goes. A node that began
    to listen `late` cannot have missed the beacons before.
    """
    merged = np.empty((len(table) + len(senders) + len(rows), TABLE_COLUMNS))
    slots = np.empty(2 * len(merged) + 1, np.int32)
    slots.fill(-1)
    count = first = 0
    for old in range(len(table)):
        if table[old, AGE] < oldest:
            slots[_slot(slots, merged, table[old, ID])] = count
            for column in range(TABLE_COLUMNS):
                merged[count, column] = table[old, column]
            for column in (SENT, HEARD, RSSI_SUM):
                merged[count, column] *= kept
            merged[count, AGE] += 1
            count += 1
    for beacon in range(len(senders)):
        neighbours = int(senders[beacon, NEIGHBOURS])
        for row in range(first - 1, first + neighbours):
            # No views of rows here: counting their references would take most of the time.
            direct = row < first
            node = senders[beacon, ID] if direct else rows[row, ID]
            number = senders[beacon, NUMBER] if direct else rows[row, NUMBER]
            if node == own_id:
                continue
            slot = _slot(slots, merged, node)
            if slots[slot] < 0:
                slots[slot] = count
                for column in range(TABLE_COLUMNS):
                    merged[count, column] = 0
                merged[count, ID], merged[count, NUMBER] = node, number - 1 if late else 0
                count += 1
            known = slots[slot]
            if direct or number > merged[known, NUMBER]:
                merged[known, SENT] += max(number - merged[known, NUMBER], 1)
                merged[known, AGE], merged[known, NUMBER] = 0, number
                merged[known, SIGMA] = senders[beacon, SIGMA] if direct else rows[row, SIGMA]
                for axis in (X, Y):
                    merged[known, axis] = senders[beacon, axis] + (0 if direct else rows[row, axis])
            if direct:
                merged[known, HEARD] += 1
                merged[known, RSSI_SUM] += senders[beacon, RSSI]
        first += neighbours
    return merged[:count].copy()


@kernel(_nrt=False, forceinline=True)
def _slot(slots: Array, table: Array, node: float) -> int:
    """Where a node's row is in an open-addressed hash table, or else where it would go."""
    slot = (((int(node) * 0x9E3779B1) & 0xFFFFFFFF) * len(slots)) >> 32
    while slots[slot] >= 0 and table[slots[slot], ID] != node:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel()
def compose(table: Array, x: float, y: float, room: int, start: int) -> tuple[Array, int]:
    """The next `room` neighbours in turn, as offsets from (x, y). Also the next start."""
    rows = np.empty((room, BEACON_COLUMNS))
    count, index = 0, start
    while count < room and index < start + len(table):
        known = table[index % len(table)]
        index += 1
        if known[HEARD] >= max(FAINTEST, known[SENT] / 4):
            for column in range(BEACON_COLUMNS):
                rows[count, column] = known[column]
            rows[count, X] -= x
            rows[count, Y] -= y
            count += 1
    return rows[:count], index % max(len(table), 1)
