"""Kernels for what a cooperating node knows of the nodes within two hops, a row for each."""

import numpy as np

from protocols.localization.objective import Array
from sim.kernels import kernel

# A beacon's rows have the columns up to NUMBER, which counts the named node's beacons. In a table,
# SENT of those could have been heard and HEARD were, with RSSI_SUM; the news is AGE rounds old.
ID, X, Y, SIGMA, NUMBER, SENT, HEARD, RSSI_SUM, AGE, RISE = range(10)
BEACON_COLUMNS, TABLE_COLUMNS = 5, 10
# Under this many receptions, which fade when nodes move, a node counts as not heard.
FAINTEST = 0.15


@kernel()
def absorb(
    table: Array, own_id: int, rows: Array, rssi_dbm: Array, kept: float, oldest: float, late: bool
) -> Array:
    """The table after a round's beacons, whose rows stand one after another.

    A beacon's first row is its sender's, marked by the ID −1 − id. Counts fade by the factor
    `kept`, and news older than `oldest` rounds goes. A node that began to listen `late` cannot
    have missed the beacons before.
    """
    merged = np.empty((len(table) + len(rows), TABLE_COLUMNS))
    slots = np.empty(2 * len(merged) + 1, np.int32)
    slots.fill(-1)
    count = frames = 0
    for old in range(len(table)):
        if table[old, AGE] < oldest:
            slots[_slot(slots, merged, table[old, ID])] = count
            for column in range(TABLE_COLUMNS):
                merged[count, column] = table[old, column]
            for column in (SENT, HEARD, RSSI_SUM):
                merged[count, column] *= kept
            merged[count, AGE] += 1
            count += 1
    for row in range(len(rows)):
        direct = rows[row, ID] < 0
        node, number = -1 - rows[row, ID] if direct else rows[row, ID], rows[row, NUMBER]
        if node == own_id:
            continue
        slot = _slot(slots, merged, node)
        if slots[slot] < 0:
            slots[slot] = count
            for column in range(TABLE_COLUMNS):
                merged[count, column] = 0
            merged[count, ID], merged[count, NUMBER] = node, number - 1 if late else 0
            count += 1
        known = merged[slots[slot]]
        if direct or number > known[NUMBER]:
            known[SENT] += max(number - known[NUMBER], 1)
            known[AGE] = 0
            for column in (X, Y, SIGMA, NUMBER):
                known[column] = rows[row, column]
        if direct:
            known[HEARD] += 1
            known[RSSI_SUM] += rssi_dbm[frames]
            frames += 1
    return merged[:count].copy()


@kernel(_nrt=False, forceinline=True)
def _slot(slots: Array, table: Array, node: float) -> int:
    """Where a node's row is in an open-addressed hash table, or else where it would go."""
    slot = (((int(node) * 0x9E3779B1) & 0xFFFFFFFF) * len(slots)) >> 32
    while slots[slot] >= 0 and table[slots[slot], ID] != node:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel()
def compose(table: Array, own: tuple[float, ...], room: int, start: int) -> tuple[Array, int]:
    """A beacon: the sender's row, and the next `room` neighbours in turn. Also the next start."""
    rows = np.empty((1 + room, BEACON_COLUMNS))
    for column in range(BEACON_COLUMNS):
        rows[0, column] = own[column]
    rows[0, ID] = -1 - own[ID]
    count, index = 1, start
    while count <= room and index < start + len(table):
        known = table[index % len(table)]
        index += 1
        if known[HEARD] >= max(FAINTEST, known[SENT] / 4):
            for column in range(BEACON_COLUMNS):
                rows[count, column] = known[column]
            count += 1
    return rows[:count], index % max(len(table), 1)
