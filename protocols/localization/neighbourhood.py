"""Kernels for a cooperating node's table of the nearest nodes within two hops, a row for each."""

import math

import numpy as np

from protocols.localization.objective import Array
from sim.kernels import kernel

# A node's estimate, and the NUMBER of its last beacon.
ID, X, Y, Z, SIGMA, ANCHOR, NUMBER = range(7)
# SENT of its beacons could have been heard, and HEARD were. MARGINS sums their dB over the edge of
# the range. SQUARES sums the squares of so many JUMPS from one margin to the next.
SENT, HEARD, MARGINS, JUMPS, SQUARES = range(7, 12)
# The LAST margin, and that at which it hears us in REVERSE. The news is AGE rounds old. The row
# that is farthest AWAY, both by its estimate and by its signal, makes room for a nearer one.
LAST, REVERSE, AGE, AWAY = range(12, 16)
TABLE_COLUMNS = 16
# A received beacon has the columns up to NUMBER, and these. Its calibration follows.
UNIT, ROWS, MARGIN, CALIBRATION = range(7, 11)
# One of a beacon's rows. Offsets from the sender are in its UNIT, and a flat field has no DZ.
ROW_ID, ROW_SIGMA, ROW_NUMBER, ROW_MARGIN, DX, DY, DZ = range(7)
FARTHEST_UNITS = 127

# Under this many receptions, which fade when nodes move, a node counts as not heard.
FAINTEST = 0.15
# Of a weak link only the frames that fading lifted are heard. Their mean is too high by about this
# many σ of fading, times the share missed.
CENSORING = 1.5
# Links in a band so wide, just clear of fading, show how many frames collide. That takes a longer
# record than moving nodes keep.
WITNESS_BAND_DB, WITNESS_FRAMES = 5, 4

# The range in metres at the edge, and the dB over which it grows e-fold.
Line = tuple[float, float]
Point = tuple[float, float, float]

inlined = kernel(_nrt=False, forceinline=True)


@inlined
def squared_distance(table: Array, row: int, point: Point) -> float:
    dx, dy, dz = table[row, X] - point[0], table[row, Y] - point[1], table[row, Z] - point[2]
    return float(dx * dx + dy * dy + dz * dz)


@kernel(_nrt=False)
def absorb(
    table: Array, count: int, own_id: int, here: Point, line: Line, beacons: Array, rows: Array
) -> int:
    """Enters beacons, whose `rows` stand one after another. Returns the new count of rows in use.

    A node that has no estimate, and so is `here` at NaN, keeps only the nodes that it hears.
    """
    is_placed, edge_m, db_per_neper = math.isfinite(here[0]), line[0], line[1]
    for row in range(count):
        table[row, AWAY] = math.sqrt(squared_distance(table, row, here)) if is_placed else math.inf
        if table[row, HEARD] >= FAINTEST:
            range_m = edge_m * math.exp(-table[row, MARGINS] / table[row, HEARD] / db_per_neper)
            table[row, AWAY] = min(table[row, AWAY], range_m)
    farthest, first = _farthest(table), 0
    # No views of rows here: counting their references would take most of the time.
    for beacon in range(len(beacons)):
        sender, end = -1, first + int(beacons[beacon, ROWS])
        for row in range(first - 1, end):
            is_direct = row < first
            node, number = beacons[beacon, ID], beacons[beacon, NUMBER]
            x, y, z = beacons[beacon, X], beacons[beacon, Y], beacons[beacon, Z]
            z = z if math.isfinite(z) else 0.0
            if not is_direct:
                node, number, unit = rows[row, ROW_ID], rows[row, ROW_NUMBER], beacons[beacon, UNIT]
                x, y = x + unit * rows[row, DX], y + unit * rows[row, DY]
                z += unit * rows[row, DZ] if rows.shape[1] > DZ else 0
            if node == own_id:
                if sender >= 0 and table[sender, ID] == beacons[beacon, ID]:
                    table[sender, REVERSE] = rows[row, ROW_MARGIN]
                continue
            known = 0
            while known < count and table[known, ID] != node:
                known += 1
            if known == count:
                away = math.sqrt((x - here[0]) ** 2 + (y - here[1]) ** 2 + (z - here[2]) ** 2)
                away = away if is_placed else math.inf
                if is_direct:
                    away = min(away, edge_m * math.exp(-beacons[beacon, MARGIN] / db_per_neper))
                if away >= (math.inf if count < len(table) else table[farthest, AWAY]):
                    continue
                known, count = (count, count + 1) if count < len(table) else (farthest, count)
                for column in range(TABLE_COLUMNS):
                    table[known, column] = 0
                table[known, ID], table[known, NUMBER] = node, number - 1
                table[known, REVERSE], table[known, AWAY] = math.nan, away
                farthest = _farthest(table) if count == len(table) else 0
            if is_direct or number > table[known, NUMBER]:
                table[known, SENT] += max(number - table[known, NUMBER], 1)
                table[known, AGE], table[known, NUMBER] = 0, number
                table[known, X], table[known, Y], table[known, Z] = x, y, z
                table[known, SIGMA] = beacons[beacon, SIGMA] if is_direct else rows[row, ROW_SIGMA]
            if is_direct:
                sender, margin_db = known, beacons[beacon, MARGIN]
                table[known, ANCHOR] = beacons[beacon, ANCHOR]
                if table[known, HEARD]:
                    table[known, JUMPS] += 1
                    table[known, SQUARES] += (margin_db - table[known, LAST]) ** 2
                table[known, HEARD] += 1
                table[known, MARGINS] += margin_db
                table[known, LAST] = margin_db
        first = end
    return count


@inlined
def _farthest(table: Array) -> int:
    farthest = 0
    for row in range(len(table)):
        farthest = row if table[row, AWAY] > table[farthest, AWAY] else farthest
    return farthest


@kernel(_nrt=False)
def forget(table: Array, count: int, kept: float, oldest: float) -> int:
    """For nodes that move: counts fade by the factor `kept`, and news over `oldest` rounds goes."""
    left = 0
    for row in range(count):
        if table[row, AGE] < oldest:
            for column in range(TABLE_COLUMNS):
                table[left, column] = table[row, column]
            for column in range(SENT, LAST):
                table[left, column] *= kept
            table[left, AGE] += 1
            table[left, REVERSE] = math.nan
            left += 1
    return left


@kernel(_nrt=False)
def spared_share(table: Array, fading_db: float) -> float:
    """The share of frames that collisions spare, judged on links just too strong to fade out."""
    heard = sent = 5.0  # a few frames' worth of belief that none collide
    for row in range(len(table)):
        over_db = table[row, MARGINS] / table[row, HEARD] - 2 * fading_db
        if table[row, SENT] > WITNESS_FRAMES and 0 <= over_db < WITNESS_BAND_DB:
            heard += table[row, HEARD]
            sent += table[row, SENT]
    return heard / sent


@kernel(_nrt=False)
def usual_variance(table: Array) -> float:
    """The mean variance of the heard nodes that have no GPS."""
    total = count = 0.0
    for row in range(len(table)):
        if table[row, HEARD] >= FAINTEST and not table[row, ANCHOR]:
            total, count = total + table[row, SIGMA] ** 2, count + 1
    return total / max(count, 1)


@inlined
def inward_margin_db(table: Array, row: int, fading_db: float, spared: float) -> float:
    """How far over the edge a heard node's signal lies on average, allowing for missed frames."""
    margin_db = table[row, MARGINS] / table[row, HEARD]
    if margin_db < 3 * fading_db:
        missed = 1 - table[row, HEARD] / (table[row, SENT] * spared)
        margin_db -= CENSORING * fading_db * max(missed, 0)
    return float(margin_db)


@inlined
def link(table: Array, row: int, fading_db: float, spared: float) -> tuple[float, float]:
    """A heard link's margin, and the variance that fading leaves in it.

    Both ends use the mean of both directions. If they disagreed on its length, they would push
    each other across the field.
    """
    margin_db, variance = inward_margin_db(table, row, fading_db, spared), fading_db**2
    if math.isnan(table[row, REVERSE]):
        return margin_db, variance / table[row, HEARD]
    return (margin_db + table[row, REVERSE]) / 2, variance / table[row, HEARD] / 2


@kernel()
def compose(
    table: Array, here: Point, fading_db: float, shape: tuple[int, int], turn: int
) -> tuple[Array, float, int]:
    """A beacon's rows, of at most this `shape`: the next neighbours from `turn` on.

    Also their unit, which is a power of two, and the next turn.
    """
    rows, spared = np.empty(shape), spared_share(table, fading_db)
    count, index, span_m = 0, turn, 0.01
    while count < len(rows) and index < turn + len(table):
        known = index % len(table)
        index += 1
        if table[known, HEARD] >= max(FAINTEST, table[known, SENT] / 4):
            rows[count, ROW_ID], rows[count, ROW_NUMBER] = table[known, ID], table[known, NUMBER]
            rows[count, ROW_SIGMA] = table[known, SIGMA]
            rows[count, ROW_MARGIN] = inward_margin_db(table, known, fading_db, spared)
            for axis in range(shape[1] - DX):
                rows[count, DX + axis] = table[known, X + axis] - here[axis]
                span_m = max(span_m, abs(rows[count, DX + axis]))
            count += 1
    unit_m = 2.0 ** math.ceil(math.log2(span_m / FARTHEST_UNITS))
    for row in range(count):
        for column in range(DX, shape[1]):
            rows[row, column] /= unit_m
    return rows[:count], unit_m, index % max(len(table), 1)
