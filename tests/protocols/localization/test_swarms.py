import numpy as np
import pytest
from scipy import optimize, stats

from motefield import LeastSquares, References, Solver, Swarm
from protocols.localization import objective
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.posterior import moments
from protocols.localization.solvers import obstacle
from protocols.localization.swarms import draws, encircle, rank

f32 = np.float32
CORNERS = np.array([(0.0, 0), (100, 0), (100, 100), (0, 100)])


def problem(seed, noise_m=0.0, anchors=8):
    rng = np.random.default_rng(seed)
    points, truth = rng.uniform(0, 100, (anchors, 2)), rng.uniform(20, 80, 2)
    ranges_m = abs(np.hypot(*(points - truth).T) + rng.normal(0, noise_m, anchors))
    return References(points, ranges_m), truth


def test_better_wolves_push_the_leaders_down_and_leaders_stay_when_the_pack_moves():
    leaders = np.full((3, 3), 1e30, f32)
    pack = np.array([[30, 20, 10], [-30, -20, -10], [3, 2, 1]], f32)
    rank(pack, 3, leaders)
    expected = [[10, 20, 30], [-10, -20, -30], [1, 2, 3]]
    assert leaders.tolist() == expected
    encircle(pack[0], leaders, 0, f32(2), (f32(1), f32(1)), f32(100), 7)
    pack[2] = 9
    rank(pack, 3, leaders)
    assert pack[0].tolist() != [30, 20, 10]
    assert leaders.tolist() == expected


@pytest.mark.parametrize("axis", [0, 1])
def test_one_gwo_step_equals_the_formula_by_hand(axis):
    leaders = np.array([[1, 2, 4], [-3, 5, 0.5], [0, 0, 0]], f32)
    wolves, a, key = np.linspace(-9, 9, 37, dtype=f32), 1.5, 42
    expected = []
    for number, wolf in enumerate(wolves):
        pulls = []
        for place, leader in enumerate(leaders[axis]):
            r1, r2 = ((draw + 1) / 2 for draw in draws(key, number, 3 * axis + place))
            pulls.append(leader - a * (2 * r1 - 1) * abs(2 * r2 * leader - wolf))
        expected.append(np.mean(pulls))
    encircle(wolves, leaders, axis, f32(a), (f32(1), f32(1)), f32(100), key)
    assert wolves == pytest.approx(expected, abs=1e-4)


def test_draws_are_uniform_and_independent():
    table = np.array([[d for name in range(6) for d in draws(5, i, name)] for i in range(3000)])
    assert stats.kstest(table.ravel(), stats.uniform(-1, 2).cdf).pvalue > 0.01
    beside_the_next = np.hstack([table[:-1], table[1:]])
    assert abs(np.corrcoef(beside_the_next.T) - np.eye(24)).max() < 0.08


def test_fast_log_is_the_logarithm():
    for value in np.geomspace(1e-12, 1e12, 500, dtype=f32):
        assert objective.fast_log(value) == pytest.approx(np.log(float(value)), abs=6e-6)


@pytest.mark.parametrize("residuals", ["metres", "decibels"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_swarms_find_the_minimum_that_scipy_finds(optimizer, residuals):
    scale = np.log if residuals == "decibels" else np.asarray
    for seed in range(10):
        known, truth = problem(seed, noise_m=1)

        def misfit(point, known=known):
            return scale(np.hypot(*(known.points - point).T)) - scale(known.ranges_m)

        best = optimize.least_squares(misfit, truth).x
        assert Swarm(optimizer, residuals).position(known, seed) == pytest.approx(best, abs=0.1)


@pytest.mark.parametrize("solver", [*map(Swarm, OPTIMIZERS), LeastSquares(), LeastSquares(True)])
def test_exact_ranges_give_the_point_with_heights_and_at_utm_coordinates(solver):
    known, truth = problem(3)
    rise_m = np.arange(8.0)
    known = known._replace(ranges_m=np.hypot(known.ranges_m, rise_m), rise_m=rise_m)
    for shift in (0, 0), (700_000, 7_300_000):
        found = solver.position(known._replace(points=known.points + shift), 1)
        assert found - shift == pytest.approx(truth, abs=0.03)


def test_fused_least_squares_weighs_each_reference_equation_by_nearness():
    known, _ = problem(4, noise_m=5, anchors=5)
    sides = (known.points**2).sum(axis=1) - known.ranges_m**2
    each = [
        np.linalg.lstsq(2 * (known.points - known.points[j]), sides - sides[j])[0] for j in range(5)
    ]
    expected = np.average(each, axis=0, weights=1 / known.ranges_m)
    assert LeastSquares(fused=True).position(known, 0) == pytest.approx(expected)


def test_a_confined_search_stays_in_its_area():
    known = References(CORNERS, np.hypot(*(CORNERS - (90, 50)).T))
    assert Swarm(area=(0, 0, 60, 100)).position(known, 1) == pytest.approx((60, 50), abs=0.3)


def test_moments_match_a_fine_grid():
    ranges_m = np.hypot(*(CORNERS - (30, 60)).T) * [1.1, 0.9, 1.2, 1]
    grid = np.stack(np.meshgrid(*[np.linspace(-100.1, 200, 400)] * 2), -1).reshape(-1, 2)
    misfit = np.log(np.linalg.norm(grid[:, None] - CORNERS, axis=2) / ranges_m) / 0.2
    weights = np.exp(-(misfit**2).sum(axis=1) / 2)
    mean = np.average(grid, axis=0, weights=weights)
    variance = np.average(((grid - mean) ** 2).sum(axis=1), weights=weights)
    terms, near = References(CORNERS, ranges_m).terms(np.zeros(2), 0.2**-2), (32.0, 62.0, 0.0)
    found = moments(terms, 2, near, near, 150.0)
    assert found[:2] == pytest.approx(mean, abs=0.2)
    assert found[3] == pytest.approx(variance, rel=0.03)


def test_nearly_collinear_references_give_a_sigma_that_spans_the_mirror_point():
    points = np.array([(0, 0), (5, 0.3), (10, 0)])
    assert obstacle(points) is None
    known = References(points, np.hypot(*(points - (5, 3)).T), log_sigma=0.15)
    assert Swarm().estimate(known, 1).sigma_m > 3


def test_operations_follow_the_work_done():
    few, many = problem(0, anchors=4)[0], problem(0, anchors=8)[0]
    swarm = Swarm(population=10, iterations=4)
    # Fifty evaluations of four more references, at 15 operations each.
    assert swarm.operations(many) - swarm.operations(few) == 50 * 4 * 15
    assert swarm.solve(many, 1).estimate == swarm.estimate(many, 1)
    solvers = LeastSquares(), LeastSquares(fused=True), swarm, Swarm("foa"), Swarm("gwo")
    counts = [solver.solve(many, 1).operations for solver in solvers]
    assert counts == sorted(set(counts))


def test_a_users_solver_is_charged_as_least_squares_unless_it_says_otherwise():
    class Centroid(Solver):
        def position(self, references, key):
            return references.points.mean(axis=0)

    class Counted(Centroid):
        def operations(self, references):
            return LeastSquares().operations(references) + 7

    known, _ = problem(0)
    usual = LeastSquares().solve(known, 0).operations
    assert [kind().solve(known, 0).operations for kind in (Centroid, Counted)] == [usual, usual + 7]
