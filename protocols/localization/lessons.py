"""Kernels for what one node's links say about the channel."""

import math

from protocols.localization.neighbourhood import (
    AWAY,
    FAINTEST,
    HEARD,
    JUMPS,
    MARGINS,
    SENT,
    SIGMA,
    SQUARES,
    Line,
    Point,
    link,
    spared_share,
    squared_distance,
)
from protocols.localization.objective import CEILING, LIFT, NEAREST_M, RANGE, WEIGHT, Array
from sim.kernels import kernel

# Links that are more than so many σ of fading over the edge are read without bias.
CLEAR_SIGMAS = 1.5
# A pair that should lie so many σ over the edge is silent only if it is deaf.
SURE_SIGMAS = 2.5
# In the regression, no pair's silence is taken to be less likely than this.
LEAST_DEAF = 0.02


@kernel(_nrt=False, fastmath=True)
def strain(terms: Array, point: Array, tension: float) -> tuple[float, float, int]:
    """The sum of the forces that stretch the links at a point, their weight, and the links heard.

    These are the forces that place the node. Summed over a network at rest they leave only the
    pull on the anchors, which vanishes when the map has the right scale.
    """
    total, weights, heard = 0.0, 1e-9, 0
    for row in range(len(terms)):
        squared = float(terms[row, LIFT])
        for axis in range(len(point)):
            squared += (point[axis] - terms[row, axis]) ** 2
        residual = math.log(squared / terms[row, RANGE] ** 2) / 2
        if residual < terms[row, CEILING]:
            total += terms[row, WEIGHT] * (residual - tension)
            weights += terms[row, WEIGHT]
        heard += terms[row, CEILING] > 0
    return total, weights, heard


@kernel(_nrt=False)
def shape_steps(
    table: Array,
    here: Point,
    line: Line,
    offset_db: float,
    spreads: tuple[float, float, float],
    is_full: bool,
) -> tuple[float, float, float, float]:
    """Newton's steps for the level, the slope and shadowing's variance, and the mean ln(distance).

    The likelihood is Tobit's: a weak or silent pair says only that it lies under a threshold. A
    fit to the heard links alone would come out too flat. A full table holds all the pairs only up
    to some distance, so it is used only that far.
    """
    (edge_m, slope), (shadowing_db, fading_db, deaf) = line, spreads
    spared, clear_db = spared_share(table, fading_db), CLEAR_SIGMAS * fading_db
    complete_m = 0.0 if is_full else math.inf
    for row in range(len(table)):
        complete_m = max(complete_m, table[row, AWAY])
    total = sum_x = sum_xx = sum_e = sum_xe = excess = pairs = 0.0
    for row in range(len(table)):
        squared, is_heard = squared_distance(table, row, here), table[row, HEARD] >= FAINTEST
        if squared > complete_m**2 or not (is_heard or table[row, SENT] >= 2):
            continue
        margin_db, variance = link(table, row, fading_db, spared) if is_heard else (-math.inf, 0.0)
        variance += shadowing_db**2
        x = math.log(max(squared, NEAREST_M**2)) / 2
        expected_db = offset_db + slope * (math.log(edge_m) - x)
        if margin_db >= clear_db:
            error_db, weight = margin_db - expected_db, 1.0
            excess, pairs = excess + error_db**2 - variance, pairs + 1
        else:
            z = (clear_db - expected_db) / math.sqrt(variance)
            density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            mills = density / (
                math.erfc(-z / math.sqrt(2)) / 2 + max(deaf / (1.01 - deaf), LEAST_DEAF)
            )
            error_db = -mills * math.sqrt(variance)
            weight = min(max(mills * (mills + z), 0.3 * mills**2), 1)
            excess, pairs = excess - variance * mills * z, pairs + weight / 2
        total, sum_x, sum_xx = total + weight, sum_x + weight * x, sum_xx + weight * x * x
        sum_e, sum_xe = sum_e + error_db, sum_xe + x * error_db
    if total < 1e-6:
        return 0.0, 0.0, 0.0, 0.0
    mean_x = sum_x / total
    # Over a disc, ln(distance) has a variance of ¼. Assuming no less keeps few links from leaping.
    information = max(sum_xx - mean_x * sum_x, total / 4) + 0.5
    return (
        sum_e / (total + 3),
        (mean_x * sum_e - sum_xe) / information,
        excess / (pairs + 3),
        mean_x,
    )


@kernel(_nrt=False)
def fading_step(table: Array, fading_db: float) -> float:
    """Toward the variance from frame to frame on the links that are too strong to lose any."""
    squares = jumps = 0.0
    for row in range(len(table)):
        if table[row, MARGINS] > 2 * fading_db * table[row, HEARD]:
            squares, jumps = squares + table[row, SQUARES], jumps + table[row, JUMPS]
    return (squares / 2 - jumps * fading_db**2) / (jumps + 10)


@kernel(_nrt=False)
def deaf_step(table: Array, here: Point, line: Line, shadowing_db: float, deaf: float) -> float:
    """Toward the share that is silent, of the pairs that are surely in range."""
    sure_m, pairs, silent = line[0] * math.exp(-SURE_SIGMAS * shadowing_db / line[1]), 0, 0
    for row in range(len(table)):
        far_m = math.sqrt(squared_distance(table, row, here)) + table[row, SIGMA]
        if table[row, SENT] >= 2 and far_m < sure_m:
            pairs, silent = pairs + 1, silent + (table[row, HEARD] < FAINTEST)
    return (silent - deaf * pairs) / (pairs + 3)
