import math

import numpy as np
import pytest
from scipy.spatial import cKDTree

import motefield as mf
from sim.radio.irregular import Irregular
from sim.radio.two_slope import TwoSlope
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


def bounds_m(run, field, channel, **hardware):
    parts, own = [mf.CramerRaoBound()], mf.Hardware(**hardware)
    world = {"field": field, "channel": channel, "parts": parts, "hardware": own}
    done = run(mf.Scenario(**world, stack=[], duration_s=1))
    return dict(done.events("bound")["node", "sigma_m"].rows()), done.nodes


def cross(radius_m):
    ends = [(radius_m, 0), (0, radius_m), (-radius_m, 0), (0, -radius_m)]
    return mf.Points([*ends, (0, 0)], anchors=range(4))


@mf.frozen
class Steepening(mf.Channel):
    """Its exponent at d is d × ln 10 / 100."""

    def loss_db(self, distance_m, radio):
        return distance_m / 10


@pytest.mark.parametrize(
    ("channel", "radius_m", "exponent", "spread_db"),
    [
        (TwoSlope(900, 4, breakpoint_m=20, shadowing_db=4), 19, 2, 4),
        (TwoSlope(900, 4, breakpoint_m=20, shadowing_db=4), 21, 4, 4),
        (Irregular(900, shadowing_db=4, irregularity_db=6), 10, 3, math.sqrt(16 + 18)),
        (Irregular(900, irregularity_db=6), 10, 3, math.sqrt(18)),
        (Steepening(shadowing_db=1), 200, 2 * math.log(10), 1),
    ],
)
@pytest.mark.parametrize("gps_error_m", [0, 5])
def test_the_slope_spread_and_gps_error_enter_the_closed_form(
    run, channel, radius_m, exponent, spread_db, gps_error_m
):
    found, _ = bounds_m(run, cross(radius_m), channel, gps_error_m=gps_error_m)
    points, priors_m = (
        np.array(cross(radius_m).points, float),
        np.full((5, 2), gps_error_m / 2**0.5),
    )
    priors_m[4] = np.inf
    spokes = np.array([(4, anchor) for anchor in range(4)])
    alone = cramer_rao_m(points, np.arange(5) < 4, spokes, exponent, spread_db, 0, priors_m)[4]
    range_m = radius_m * spread_db * math.log(10) / (10 * exponent)
    assert alone == pytest.approx(math.sqrt(range_m**2 + gps_error_m**2 / 2))
    # Links between anchors can at best fix their shape, which leaves their mean error.
    assert list(found) == [4]
    assert math.sqrt(range_m**2 + gps_error_m**2 / 4) * 0.999 <= found[4] <= alone * 1.001


@pytest.mark.parametrize("altimeter", [False, True])
def test_in_three_dimensions_it_is_the_inverse_of_the_numerical_matrix(run, altimeter):
    channel = TwoSlope(9000, 4, breakpoint_m=50, shadowing_db=4)
    thick = mf.Uniform(25, 5, height_m=60)
    found, nodes = bounds_m(run, thick, channel, gps_error_m=6, altimeter=altimeter)
    points, pairs = nodes["x", "y", "z"].to_numpy(), np.triu_indices(25, 1)

    def loss_db(flat):
        apart_m = np.linalg.norm(np.subtract(*flat.reshape(-1, 3)[list(pairs)]), axis=1)
        return 20 * np.log10(apart_m) + 20 * np.log10(np.maximum(apart_m / 50, 1))

    steps = 1e-6 * np.eye(75)
    slopes = np.array([loss_db(points.ravel() + s) - loss_db(points.ravel() - s) for s in steps])
    priors = np.zeros((25, 3))
    priors[:5] += 1 / 18
    priors[:, 2] += 1e12 if altimeter else 1 / points[:, 2].var()
    inverse = np.linalg.inv(slopes @ slopes.T / (2e-6 * 4) ** 2 + np.diag(priors.ravel()))
    expected = np.sqrt(np.diag(inverse).reshape(-1, 3).sum(axis=1))
    assert found == pytest.approx(dict(enumerate(expected[5:], 5)), rel=1e-3)


@pytest.mark.parametrize("height_m", [1e-12, 1e-3, 1, 5])
def test_a_thin_field_adds_about_the_error_of_guessing_the_mean_height(run, height_m):
    channel = mf.LogDistance(900, shadowing_db=4)
    flat, _ = bounds_m(run, mf.Uniform(30, 6, 300), channel)
    thin, nodes = bounds_m(run, mf.Uniform(30, 6, 300, height_m=height_m), channel)
    expected = {node: math.hypot(flat[node], nodes["z"].std(ddof=0)) for node in flat}
    assert len(thin) == 24 and thin == pytest.approx(expected, rel=0.03)


def test_tiles_stay_under_the_exact_bound_with_heights_and_gps_errors(monkeypatch):
    points, anchors, pairs = field(700)
    points = np.column_stack([points, np.random.default_rng(1).uniform(0, 20, 700)])
    priors_m = np.where(anchors[:, None], 2, (np.inf, np.inf, 6))
    exact = cramer_rao_m(points, anchors, pairs, 3, 4, 0, priors_m)
    monkeypatch.setattr(bound, "EXACT_NODES", 100)
    ratios = (cramer_rao_m(points, anchors, pairs, 3, 4, 0, priors_m) / exact)[np.isfinite(exact)]
    assert 0.95 < ratios.min() < 1 - 1e-9
    assert ratios.max() < 1 + 1e-6
