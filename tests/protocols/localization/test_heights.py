import numpy as np
import pytest
from scipy import optimize

from motefield import InputError, LeastSquares, References, Solver, Swarm
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.solvers import obstacle, with_spread
from sim.trace.events.localization import AMBIGUOUS, TOO_FEW_REFERENCES

SOLVERS = [*map(Swarm, OPTIMIZERS), LeastSquares(), LeastSquares(fused=True)]


def problem(seed, thickness_m=100, log_sigma=0.0, height_m=None):
    rng = np.random.default_rng(seed)
    points, truth = rng.uniform(0, (100, 100, thickness_m), (8, 3)), rng.uniform(20, 80, 3)
    truth[2] = height_m or truth[2]
    ranges_m = np.linalg.norm(points - truth, axis=1) * np.exp(rng.normal(0, log_sigma, 8))
    return References(points, ranges_m, log_sigma or 0.01), truth


def place(estimate):
    return np.array([estimate.x, estimate.y, estimate.z])


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_swarms_find_the_minimum_that_scipy_finds_in_three_dimensions(optimizer):
    misses_m = []
    for seed in range(20):
        known, truth = problem(seed, log_sigma=0.02)

        def misfit(point, known=known):
            return np.log(np.linalg.norm(known.points - point, axis=1) / known.ranges_m)

        found = Swarm(optimizer, "decibels").position(known, seed)
        misses_m.append(np.linalg.norm(found - optimize.least_squares(misfit, truth).x))
    assert np.quantile(misses_m, 0.8) < 0.1  # a few searches end in another hollow


@pytest.mark.parametrize("thickness_m", [100, 10, 0.1])
@pytest.mark.parametrize("fused", [False, True])
def test_least_squares_is_exact_on_exact_ranges_above_or_below(fused, thickness_m):
    for seed in range(10):
        known, truth = problem(seed, thickness_m, height_m=(-1) ** seed * 30)
        assert LeastSquares(fused).position(known, 0) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_level_references_give_the_point_or_its_mirror_image_and_a_sigma_that_spans_both(solver):
    known, truth = problem(1, thickness_m=0, height_m=30)
    shift = np.array([700_000, 7_300_000, 412.3])
    estimate = solver.estimate(known._replace(points=known.points + shift), 1)
    assert abs(place(estimate) - shift) == pytest.approx(truth, abs=0.2)
    assert estimate.sigma_m == pytest.approx(60 / np.sqrt(2), rel=0.03)


def test_least_squares_does_not_blow_noise_up_across_nearly_level_references():
    cases = [problem(seed, 1, log_sigma=0.05, height_m=30) for seed in range(50)]
    assert max(abs(abs(LeastSquares().position(k, 0)[2]) - 30) for k, _ in cases) < 31


@pytest.mark.parametrize("thickness_m", [100, 10, 0])
def test_sigma_matches_a_fine_grid(thickness_m):
    axes = np.linspace(0, 100, 70), np.linspace(0, 100, 70), np.linspace(-80, 120, 140)
    grid = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    for seed in range(2):
        known, truth = problem(seed, thickness_m, log_sigma=0.1, height_m=40)
        misfit = np.log(np.linalg.norm(grid[:, None] - known.points, axis=2) / known.ranges_m)
        weights = np.exp(-(misfit**2).sum(axis=1) / (2 * 0.1**2))
        expected = np.sqrt(np.average(((grid - truth) ** 2).sum(axis=1), weights=weights))
        assert with_spread(truth, known).sigma_m == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("thickness_m", [100, 10, 0])
@pytest.mark.parametrize("solver", [Swarm("gwo", "decibels"), LeastSquares()])
def test_twice_sigma_covers_the_error(solver, thickness_m):
    covered = []
    for seed in range(200):
        known, truth = problem(seed, thickness_m, 0.1, height_m=(-1) ** seed * 30)
        estimate = solver.estimate(known, seed)
        covered.append(np.linalg.norm(place(estimate) - truth) < 2 * estimate.sigma_m)
    assert np.mean(covered) > 0.92


def test_an_area_confines_x_and_y_only():
    known, truth = problem(2, height_m=130)
    assert Swarm(area=(0, 0, 100, 100)).position(known, 1) == pytest.approx(truth, abs=0.3)
    assert Swarm(area=(0, 0, 10, 100)).position(known, 1)[0] == pytest.approx(10)


def test_a_height_takes_four_references_that_are_not_on_a_line_in_plan_view():
    level = np.array([(0.0, 0, 0), (50, 0, 0), (0, 50, 0), (50, 50, 0)])
    assert obstacle(level) is None
    assert obstacle(level[:3]) is TOO_FEW_REFERENCES
    assert obstacle(level[:, [0, 2, 1]]) is AMBIGUOUS


def test_a_solver_that_leaves_the_height_out_is_told_so():
    class Flat(Solver):
        def position(self, references, key):
            return references.points[0, :2]

    with pytest.raises(InputError, match="Flat gave only x and y"):
        Flat().solve(problem(0)[0], 0)
