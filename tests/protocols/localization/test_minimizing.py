import random
from functools import partial

import numpy as np
import pytest
from scipy import optimize

from motefield import InputError, Optimizer, References, Swarm, minimize
from protocols.localization.optimizers import OPTIMIZERS


def sphere(x):
    return (x**2).sum(axis=-1)


def node(dimensions=2):
    rng = np.random.default_rng(3)
    points, truth = rng.uniform(0, 100, (8, dimensions)), rng.uniform(20, 80, dimensions)
    ranges_m = np.linalg.norm(points - truth, axis=1) * rng.lognormal(0, 0.05, 8)
    return References(points + 5000, ranges_m, weights=rng.uniform(0.5, 2, 8))


def squares(points, known, scale=np.asarray):
    distances_m = np.linalg.norm(points[:, None] - known.points, axis=2)
    return (known.weights * (scale(distances_m) - scale(known.ranges_m)) ** 2).sum(axis=1)


def guesses(objective, bounds, rng):
    return min(rng.uniform(*np.transpose(bounds), (50, len(bounds))), key=objective)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_swarms_find_a_shifted_minimum_in_a_box_of_unlike_sides(name):
    sides, shares = np.array([1e-3, 1, 10, 1e3, 1e6]), np.array([0.2, 0.7, 0.4, 0.6, 0.3])
    bounds = np.column_stack([5 * sides, 6 * sides])
    found = minimize(lambda x: sphere(x / sides - 5 - shares), bounds, name, vectorized=True)
    assert found.point / sides - 5 == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize("dimensions", [1, 4])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_record_is_the_best_of_what_was_evaluated(name, dimensions):
    seen = []

    def watched(x):
        assert ((x >= -1) & (x <= 3)).all()
        seen.append(1e9 + sphere(x))  # single precision could not tell these apart
        return seen[-1]

    found = minimize(watched, [(-1, 3)] * dimensions, name, population=7, iterations=9)
    assert found.evaluations.tolist() == list(range(7, len(seen) + 1, 7))
    assert found.costs.tolist() == np.minimum.accumulate(seen)[6::7].tolist()
    assert found.cost == 1e9 + sphere(found.point)


def test_no_candidate_starts_on_a_central_minimum_and_gwo_closes_in_on_it():
    found = minimize(sphere, [(-100, 100)] * 30, vectorized=True)
    assert found.costs[0] > 1e4
    assert found.cost < 1e-20


def test_infinite_costs_forbid_points():
    found = minimize(lambda x: sphere(x) if x[0] > 1 else np.inf, [(-2, 2)] * 2, "pso")
    assert found.point == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"objective": lambda x: np.nan}, "returned nan"),
        ({"objective": lambda x: None}, "returned None"),
        ({"objective": lambda x: x}, "one number"),
        ({"objective": lambda x: np.inf}, "infinite at every point"),
        ({"objective": np.sum, "vectorized": True}, "a cost for each"),
        ({"objective": lambda x: x[:, 0] * np.nan, "vectorized": True}, "NaN"),
        ({"bounds": (0, 1)}, "pair"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [(1, 0)]}, "low first"),
        ({"optimizer": "gow"}, "Unknown optimizer"),
        ({"population": 0}, "population=0"),
    ],
)
def test_bad_input_to_minimize_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        minimize(**{"objective": sphere, "bounds": [(0, 1)] * 2, "iterations": 2} | changes)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_users_objective_steers_the_swarm(dimensions):
    known = node(dimensions)
    ours, same = Swarm("pso").minimum(known, 1), Swarm("pso", objective=squares).minimum(known, 1)
    assert same.point == pytest.approx(ours.point, abs=0.02)
    assert same.costs[[0, -1]] == pytest.approx(ours.costs[[0, -1]], rel=1e-4)
    other = Swarm("pso", objective=lambda points, known: sphere(points - known.points[0]))
    assert other.position(known, 1) == pytest.approx(known.points[0], abs=0.01)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("residuals", "scale"), [("metres", np.asarray), ("decibels", np.log)])
def test_scipys_optimizers_get_the_swarms_objective_and_smooth_gradients(
    residuals, scale, dimensions
):
    def descent(objective, bounds):
        return optimize.minimize(objective, np.mean(bounds, axis=1), bounds=bounds)

    known = node(dimensions)
    ours = Swarm("pso", residuals).minimum(known, 1)
    for function in optimize.differential_evolution, descent:
        found = Optimizer(function, residuals).minimum(known, 1)
        assert found.point == pytest.approx(ours.point, abs=0.05)
        assert found.cost == pytest.approx(squares(found.point[None], known, scale)[0], rel=1e-4)


def test_evaluations_are_counted_charged_and_capped():
    known, results = node(), []

    def evolution(objective, bounds, seed):
        results.append(optimize.differential_evolution(objective, bounds, rng=seed))
        return results[-1]

    assert Optimizer(evolution).minimum(known, 1).evaluations[-1] == results[0].nfev
    capped = Optimizer(evolution, evaluations=40).minimum(known, 1)
    assert (len(capped.costs), capped.cost) == (40, capped.costs[-1])
    counts = [Optimizer(guesses, evaluations=n).solve(known, 1).operations for n in (10, 20, 99)]
    assert counts[2] - counts[0] == 4 * (counts[1] - counts[0]) > 40 * 8 * 15


def global_numpy(objective, bounds):
    return min(np.random.uniform(-9, 9, (5, 2)), key=objective)  # noqa: NPY002


def global_python(objective, bounds):
    return min(([random.random(), 0] for _ in range(5)), key=objective)


@pytest.mark.parametrize(
    "function",
    [
        guesses,
        global_numpy,
        global_python,
        partial(optimize.differential_evolution, maxiter=1, polish=False),
        partial(minimize, iterations=2),
    ],
)
def test_the_key_names_an_optimizers_draws(function):
    before = random.getstate()
    first, again, other = (Optimizer(function).position(node(), key) for key in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda f, bounds: ([0, 0], f([0, 0])), "returned .* not one point of 2"),
        (lambda f, bounds: f([0, 0]), "returned .* not one point of 2"),
        (lambda f, bounds: [f([0, 0]), np.nan], "finite"),
        (lambda f, bounds: [f([0, 0]), 1e9], "outside its bounds"),
        (lambda f, bounds: f(np.zeros((30, 2))), r"called the objective with .* \(30, 2\)"),
        (lambda f, bounds: [0, 0], "never called"),
        (
            partial(optimize.differential_evolution, vectorized=True, updating="deferred"),
            "one point",
        ),
        (lambda f: f, "function of an objective and bounds"),
    ],
)
def test_a_faulty_optimizer_is_explained(function, message):
    with pytest.raises(InputError, match=message):
        Optimizer(function).solve(node(), 1)
