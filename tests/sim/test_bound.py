import math

import numpy as np
import pytest
from scipy.spatial import cKDTree

from sim.world import fisher as bound
from sim.world.fisher import cramer_rao_m


def field(nodes, seed=0):
    points = np.random.default_rng(seed).uniform(0, 17.3 * math.sqrt(nodes), (nodes, 2))
    pairs = cKDTree(points).query_pairs(44, output_type="ndarray")
    return points, np.arange(nodes) < nodes // 10, pairs


def test_a_node_amid_four_anchors_has_the_closed_form():
    points = np.array([(10.0, 0), (0, 10), (-10, 0), (0, -10), (0, 0)])
    anchors, pairs = np.arange(5) < 4, np.array([(4, 0), (0, 4), (4, 1), (2, 4), (3, 4)])
    found = cramer_rao_m(points, anchors, pairs, 3, 4)
    assert found[4] == pytest.approx(10 * 4 * math.log(10) / 30)
    assert np.isnan(found[:4]).all()
    assert cramer_rao_m(points, anchors, pairs, 3, 0, range_noise_m=2)[4] == pytest.approx(2)


def test_it_is_the_inverse_of_the_numerical_fisher_matrix():
    points, anchors, pairs = field(60)

    def rssi_dbm(flat):
        return -30 * np.log10(np.hypot(*np.subtract(*flat.reshape(-1, 2)[pairs.T]).T))

    steps = 1e-6 * np.eye(120)[12:]
    slopes = np.array([rssi_dbm(points.ravel() + s) - rssi_dbm(points.ravel() - s) for s in steps])
    variances = np.diag(np.linalg.inv(slopes @ slopes.T / (2e-6 * 4) ** 2)).reshape(-1, 2)
    found = cramer_rao_m(points, anchors, pairs, 3, 4)[6:]
    kept = np.isfinite(found)
    assert kept.sum() > 50
    assert found[kept] == pytest.approx(np.sqrt(variances.sum(axis=1))[kept], rel=1e-4)


def test_nodes_that_the_links_do_not_fix_are_left_out():
    points = np.array(
        [(0.0, 0), (9, 0), (0, 9), (5, 5), (9, 9), (50, 0), (55, 0), (50, 5), (56, 6)]
    )
    island = [(5, 6), (5, 7), (5, 8), (6, 7), (6, 8), (7, 8)]
    pairs = np.array([(3, 0), (3, 1), (3, 2), (4, 3), *island])
    found = cramer_rao_m(points, np.arange(9) < 3, pairs, 3, 4)
    assert np.flatnonzero(np.isfinite(found)).tolist() == [3]


def test_tiles_stay_just_under_the_exact_bound(monkeypatch):
    tiled = cramer_rao_m(*field(1400), 3, 4)
    monkeypatch.setattr(bound, "EXACT_NODES", 1400)
    ratios = (tiled / cramer_rao_m(*field(1400), 3, 4))[np.isfinite(tiled)]
    assert 0.97 < ratios.min() < 1 - 1e-9
    assert ratios.max() < 1 + 1e-6
