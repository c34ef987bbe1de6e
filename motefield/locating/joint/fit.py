"""`joint` from end to end: which nodes can be placed, where, and how surely."""

import math

import numpy as np
from scipy.sparse import csgraph

from motefield.locating.joint.evidence import Evidence, Flags, Indices
from motefield.locating.joint.outline import squaring_turn
from motefield.locating.joint.posterior import Posterior, sample
from motefield.locating.joint.start import rough_layouts
from motefield.locating.joint.support import Support
from motefield.locating.solution import Solution
from protocols.localization.ranging import Floats

# Priors, as means and deviations. A slope of -12 dB a neper is a path-loss exponent of 2.8.
SLOPE_DB = (-12.0, 4.5)
LEVEL_SPREAD_DB = 30.0
STOREY_SPREAD_DB_M = 2.0
# A calibration is of other devices, in another spot.
CALIBRATED_SPREAD_DB = (2.0, 0.5)
# Kurtosis less squared skewness: 1 for two points, 1.8 for a uniform spread, 3 for a normal one.
TWO_PEAKS = 1.35
MOST_LINKS_OF_TWO_PEAKS = 8


def solve_jointly(
    anchors_xy: Floats,
    pairs: Indices,
    rssi_dbm: Floats,
    *,
    heights_m: Floats,
    calibration: tuple[Floats, Floats] | None = None,
    seed: int = 1,
) -> Solution:
    """Locates the nodes whose rows of `anchors_xy` are NaN, each at its posterior mean.

    `pairs` has the sender and receiver of each link, and `rssi_dbm` its mean strength.
    `calibration` has distances and the strengths at them.
    """
    support = Support(anchors_xy, pairs)
    xy, sigma_m = anchors_xy.copy(), np.where(support.anchors, 0.0, np.nan)
    ambiguous = (support.paths == 2) | np.isin(support.parts, list(support.lines))
    links = (support.paths[pairs] >= 2).all(axis=1)
    used, renumbered = np.unique(pairs[links], return_inverse=True)
    if (others := ~support.anchors[used]).any():
        samples, ratio = _posterior(
            xy[used], renumbered.reshape(-1, 2), rssi_dbm[links], heights_m[used], calibration, seed
        )
        nodes, samples = used[others], samples[:, others]
        aside_m = _fold(support, nodes, samples)
        xy[nodes] = samples.mean(axis=0)
        # Half the time the truth is the mirror point, twice `aside_m` away.
        sigma_m[nodes] = np.sqrt(samples.var(axis=0).sum(axis=1) * ratio + 2 * aside_m**2)
        few_links = np.diff(support.graph.indptr)[nodes] <= MOST_LINKS_OF_TWO_PEAKS
        ambiguous[nodes] |= _two_peaks(samples) & few_links
        _widen_hinged(support, xy, sigma_m)
    kinds = [support.anchors, np.isnan(sigma_m), ambiguous]
    status = np.select(kinds, ["anchor", "unlocalized", "ambiguous"], "localized")
    return Solution(xy, sigma_m, status.tolist())


def _posterior(
    anchors_xy: Floats,
    pairs: Indices,
    rssi_dbm: Floats,
    heights_m: Floats,
    calibration: tuple[Floats, Floats] | None,
    seed: int,
) -> Posterior:
    """Works from the first anchor, square to the field, and in units of a typical link."""
    count, anchors = len(anchors_xy), ~np.isnan(anchors_xy[:, 0])
    codes, link = np.unique(np.sort(pairs) @ [count, 1], return_inverse=True)
    ends = np.column_stack(np.divmod(codes, count))
    rssi_dbm = np.bincount(link, rssi_dbm) / np.bincount(link)
    origin = anchors_xy[anchors][0]
    # A chain magnifies the last digit, which must not depend on where the origin was.
    layouts = rough_layouts((anchors_xy - origin).round(4), ends, rssi_dbm)
    lengths_m = np.linalg.norm(np.subtract(*layouts[0][ends.T]), axis=1)
    unit_m = math.exp(np.log(lengths_m + lengths_m.mean() / 20).mean())
    turn = squaring_turn(layouts[0][anchors], layouts[0])
    line = np.array([(rssi_dbm.mean(), SLOPE_DB[0]), (LEVEL_SPREAD_DB, SLOPE_DB[1])])
    if calibration is not None:
        line = _calibrated(calibration[0] / unit_m, calibration[1], line)
    line = np.column_stack([line, (0, STOREY_SPREAD_DB_M * unit_m)])
    sends, listens = (np.bincount(end, minlength=count) > 0 for end in pairs.T)
    evidence = Evidence(anchors, heights_m / unit_m, ends, rssi_dbm, sends, listens, line)
    random = np.random.default_rng(seed)
    found = sample(evidence, [layout @ turn / unit_m for layout in layouts], random)
    return Posterior(found.samples @ turn.T * unit_m + origin, found.ratio)


def _calibrated(distances: Floats, rssi_dbm: Floats, line: Floats) -> Floats:
    """The prior `line` after a regression on the mean strength at each distance."""
    distinct, which = np.unique(distances, return_inverse=True)
    strengths = np.bincount(which, rssi_dbm) / np.bincount(which)
    design = np.column_stack([np.ones(len(distinct)), np.log(distinct)])
    misses = strengths - design @ np.linalg.lstsq(design, strengths)[0]
    variance = (misses @ misses + 2**2) / (len(distinct) - 1)
    covariance = np.linalg.inv(design.T @ design / variance + np.diag(line[1] ** -2))
    mean = covariance @ (design.T @ strengths / variance + line[0] / line[1] ** 2)
    return np.array([mean, np.hypot(np.sqrt(covariance.diagonal()), CALIBRATED_SPREAD_DB)])


def _fold(support: Support, nodes: Indices, samples: Floats) -> Floats:
    """Moves samples to one side of their anchors' line, and returns their mean distance from it."""
    aside_m = np.zeros(len(nodes))
    for part, (centre, normal) in support.lines.items():
        own = support.parts[nodes] == part
        aside = (samples[:, own] - centre) @ normal
        samples[:, own] += (np.abs(aside) - aside)[..., None] * normal
        aside_m[own] = np.abs(aside).mean(axis=0)
    return aside_m


def _two_peaks(samples: Floats) -> Flags:
    """Whether each node's samples fall into two clumps along their longest axis."""
    offsets = (samples - samples.mean(axis=0)) @ np.array([1, 1j])
    along = (offsets * np.exp(-0.5j * np.angle(np.square(offsets).sum(axis=0)))).real
    along /= along.std(axis=0)
    return np.asarray((along**4).mean(axis=0) - (along**3).mean(axis=0) ** 2 < TWO_PEAKS)


def _widen_hinged(support: Support, xy: Floats, sigma_m: Floats) -> None:
    """A chain cannot flip a whole group about its two hinges, so σ must allow for it."""
    hinged = np.flatnonzero(support.paths == 2)
    around = support.graph[hinged]
    groups, group_of = csgraph.connected_components(around[:, hinged])
    for group in np.flatnonzero(np.bincount(group_of, minlength=groups) > 1):
        own = group_of == group
        hinges = np.unique(around[own].indices)
        hinges = hinges[support.paths[hinges] > 2]
        nodes = hinged[own]
        away_m = np.linalg.norm(xy[nodes] - xy[hinges].mean(axis=0), axis=1)
        sigma_m[nodes] = np.hypot(sigma_m[nodes], away_m)
