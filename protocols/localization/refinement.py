"""One node's step in cooperative localization: a kernel on its table of nearby nodes.

The constants were tuned on seeds 101 to 104 of the `localization` scenario.
"""

import math

import numpy as np

from protocols.localization import objective
from protocols.localization.neighbourhood import FAINTEST, HEARD, RISE, RSSI_SUM, SENT, SIGMA, X, Y
from protocols.localization.objective import Array
from protocols.localization.optimizers import gwo_on_ranges
from protocols.localization.posterior import moments
from sim.kernels import kernel

# The RSSI at 1 m, dB a neper, σ of shadowing and of fading, the edge in dBm, σ of range noise.
Model = tuple[float, float, float, float, float, float]
Belief = tuple[float, float, float]

WOLVES, ITERATIONS = 32, 12
# At first, non-anchors and silence count for this share of their due.
FIRST_TRUST, FIRST_SILENCE_TRUST = 1 / 8, 1 / 2
# Of a weak link only the frames that fading lifted are heard. Their mean is too high by about this
# many σ of fading, times the share missed.
CENSORING = 1.5
# Links in a band so wide, just clear of fading, show how many frames collide. That takes a longer
# record than moving nodes keep.
WITNESS_BAND_DB, WITNESS_FRAMES = 5, 4
# −ln Φ(−t) ≈ ½ × HINGE_WEIGHT × max(t + HINGE_SIGMAS, 0)², to 0.1 for t up to 2.
HINGE_WEIGHT, HINGE_SIGMAS = 0.6, 1.6
# The share of neighbours' variance that they have in common, and which no averaging removes.
SHARED_ERROR = 0.33


@kernel(_nrt=False)
def _spared(table: Array, model: Model) -> float:
    """The share of frames that collisions spare, judged on links just too strong to fade out."""
    _, _, _, fading_db, edge_dbm, _ = model
    safe_dbm = edge_dbm + 2 * fading_db
    heard = sent = 5.0  # a few frames' worth of belief that none collide
    for row in range(len(table)):
        known = table[row]
        margin_db = known[RSSI_SUM] / known[HEARD] - safe_dbm
        if known[SENT] > WITNESS_FRAMES and 0 <= margin_db < WITNESS_BAND_DB:
            heard += known[HEARD]
            sent += known[SENT]
    return heard / sent


@kernel(_nrt=False)
def _evidence(
    known: Array, model: Model, progress: float, spared: float
) -> tuple[float, float, float]:
    """The range that a row suggests, its weight, and the ceiling on its residual."""
    at_1m_dbm, db_per_neper, shadowing_db, fading_db, edge_dbm, noise_m = model
    heard, sent, blur = known[HEARD], known[SENT] * spared, known[SIGMA] ** 2
    if heard >= FAINTEST:
        rssi_dbm = known[RSSI_SUM] / heard
        if rssi_dbm < edge_dbm + 3 * fading_db:
            rssi_dbm -= CENSORING * fading_db * max(1 - heard / sent, 0)
        variance_db = shadowing_db**2 + fading_db**2 / heard
        trust, ceiling = FIRST_TRUST ** (1 - progress) if blur else 1.0, objective.UNBOUNDED
        blur += noise_m**2
    elif known[SENT] >= 2 and math.isfinite(edge_dbm):
        # The more beacons were missed, the deeper under the edge the link must lie.
        variance_db = shadowing_db**2 + fading_db**2 / 4
        rssi_dbm = (
            edge_dbm
            - fading_db * math.log(max(sent, 1)) / 2
            - HINGE_SIGMAS * math.sqrt(variance_db)
        )
        trust, ceiling = HINGE_WEIGHT * FIRST_SILENCE_TRUST ** (1 - progress), 0.0
    else:
        return 0.0, 0.0, 0.0
    range_m = math.exp((at_1m_dbm - rssi_dbm) / db_per_neper)
    return range_m, trust / (variance_db / db_per_neper**2 + blur / (range_m**2 + blur)), ceiling


@kernel()
def refine(table: Array, belief: Belief, model: Model, progress: float, key: int) -> Belief:
    """GWO finds the likeliest point, and the belief is the likelihood-weighted mean around it.

    As `progress` goes from 0 to 1, trust in other estimates grows and the search narrows.
    """
    x, y, sigma_m = belief
    terms = np.empty((len(table), objective.TERM_COLUMNS), np.float32)
    spared = _spared(table, model)
    count, reach_m, pull, pulled_blur = 0, 0.0, 0.0, 0.0
    for row in range(len(table)):
        known, term = table[row], terms[count]
        range_m, weight, ceiling = _evidence(known, model, progress, spared)
        if weight:
            count += 1
            term[objective.X], term[objective.Y] = known[X] - x, known[Y] - y
            term[objective.LIFT] = known[RISE] ** 2 + objective.NEAREST_M**2
            term[objective.RANGE], term[objective.WEIGHT] = range_m, weight
            term[objective.CEILING] = ceiling
        if ceiling:
            blur = known[SIGMA] ** 2
            reach_m = max(reach_m, range_m)
            pull += weight / (range_m**2 + blur)
            pulled_blur += weight / (range_m**2 + blur) * blur
    if not reach_m:
        return belief
    width_m = max(reach_m * (1 - progress), 3 * sigma_m or reach_m)
    problem, halves = (terms[:count], np.bool_(True)), np.empty(2, np.float32)
    halves.fill(width_m)
    best = gwo_on_ranges(problem, halves, np.int64(WOLVES), np.int64(ITERATIONS), key)[0]  # type: ignore[arg-type]
    peak = np.float64(best[0]), np.float64(best[1]), 0.0
    dx, dy, _, variance = moments(terms[:count], len(halves), peak, peak, 2 * reach_m)
    return x + dx, y + dy, math.sqrt(variance + SHARED_ERROR * pulled_blur / pull)
