"""A user's objective under our swarms, and any objective under a user's optimizer."""

import contextlib
import inspect
import math
import random
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protocols.localization.objective import COST, Array
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.ranging import Floats
from protocols.localization.swarms import interpreted
from sim.settings import InputError, unknown

# Of a point, or else of the rows of an array.
Objective = Callable[[Floats], Any]
# Of an objective and bounds.
Function = Callable[..., Any]

# Stands for an infinite cost, which the kernels cannot rank.
WORST = 1e300
_RANDOMNESS = {"rng", "seed"}


class Minimum(NamedTuple):
    """The best `point` of a search and its `cost`, and the way there: the best cost was
    `costs[i]` after `evaluations[i]` evaluations.

    Our swarms have an entry for their start and for each iteration, and a user's optimizer has one
    for each evaluation.
    """

    point: Floats
    cost: float
    evaluations: NDArray[np.int64]
    costs: Floats


def minimize(
    objective: Objective,
    bounds: ArrayLike,
    optimizer: str = "gwo",
    *,
    population: int = 30,
    iterations: int = 500,
    seed: int = 1,
    vectorized: bool = False,
) -> Minimum:
    """Searches a box of any dimension with one of our swarms, in double precision.

    Every candidate starts at random. GWO is drawn to the centre of the box, so an objective whose
    minimum lies there flatters it.

    Args:
        objective: A function of a point, which returns its cost.
        bounds: A pair (low, high) for each dimension.
        optimizer: The name of the swarm, such as gwo or pso.
        population: The number of wolves or particles.
        iterations: The steps after the start. Each evaluates the whole population.
        seed: Names the random draws.
        vectorized: The objective takes an array with a row for each point, and returns their costs.
    """
    if optimizer not in list(OPTIMIZERS):
        raise unknown("optimizer", str(optimizer), OPTIMIZERS)
    require_whole(1, population=population, iterations=iterations)
    require_whole(0, seed=seed)
    low, high = checked_bounds(bounds).T
    centre, halves = (low + high) / 2, (high - low) / 2

    # The swarm sees a cube, so that its steps suit each axis's own scale.
    def placed(inner: Floats) -> Floats:
        return np.asarray(np.clip(centre + halves * inner, low, high))

    def costs(inner: Floats) -> Any:
        points = placed(inner)
        return objective(points) if vectorized else [one_cost(objective, p) for p in points]

    cube = np.ones(len(low))
    best, history = under_swarm(optimizer, costs, cube, population, iterations, seed, False)
    return of_swarm(placed(best), history, population)


def under_swarm(
    name: str,
    objective: Objective,
    halves: Floats,
    population: int,
    iterations: int,
    key: int,
    warm: bool,
) -> tuple[Floats, Floats]:
    """`swarms.search` of a Python function of many points."""

    def score(_: None, pack: Array) -> None:
        pack[COST, :population] = checked_costs(objective(pack[:COST, :population].T), population)

    move = OPTIMIZERS[name].move
    best, costs = interpreted(move, score, None, halves, population, iterations, key, warm)
    if costs[-1] >= WORST:
        raise InputError("The objective was infinite at every point that the swarm tried.")
    return best, costs


def of_swarm(point: Floats, costs: Array, population: int) -> Minimum:
    evaluations = population * np.arange(1, len(costs) + 1)
    return Minimum(point, float(costs[-1]), evaluations, costs.astype(float))


class _Stop(BaseException):
    """Leaves a user's optimizer, which may catch or reword any ordinary error."""


def under_function(
    function: Function, objective: Objective, bounds: Floats, key: int, most: int | None = None
) -> Minimum:
    """Runs a user's optimizer, and counts its evaluations. After `most` it is stopped, and the
    best point that it met within the bounds is taken."""
    name, (low, high) = name_of(function), bounds.T
    slack = 1e-6 * (high - low)
    low, high = low - slack, high + slack
    costs: list[float] = []
    best, least = (low + high) / 2, WORST

    def counted(given: ArrayLike) -> float:
        nonlocal best, least
        if len(costs) == most:
            raise _Stop
        try:
            point = _point(given, len(bounds), f"The optimizer {name} called the objective with")
            cost = one_cost(objective, point)
        except InputError as error:
            raise _Stop(error) from None
        if cost < least and (low <= point).all() and (point <= high).all():
            best, least = point, cost
        costs.append(least)
        return cost

    try:
        with _seeded(function, key % 2**32) as randomness:
            result = function(counted, list(map(tuple, bounds.tolist())), **randomness)
    except _Stop as stop:
        if stop.args:
            raise stop.args[0] from None
        result = best
    if not costs:
        raise InputError(
            f"The optimizer {name} never called the objective, or only in other processes."
        )
    result = result.point if isinstance(result, Minimum) else getattr(result, "x", result)
    point = _point(result, len(bounds), f"The optimizer {name} returned")
    if (point < low).any() or (point > high).any():
        raise InputError(
            f"The optimizer {name} returned {point}, which is outside its bounds {bounds.tolist()}."
        )
    return Minimum(point, one_cost(objective, point), np.arange(1, len(costs) + 1), np.array(costs))


@contextlib.contextmanager
def _seeded(function: Function, seed: int) -> Iterator[dict[str, Any]]:
    """The `rng` or `seed` that the function asks for. Meanwhile the global generators are seeded
    too, since many optimizers draw from those."""
    open_names = set(inspect.signature(function).parameters)
    if _RANDOMNESS & set(getattr(function, "keywords", ())):
        open_names.clear()  # a partial has fixed it
    randomness: dict[str, Any] = {}
    if "rng" in open_names:
        randomness["rng"] = np.random.default_rng(seed)
    elif "seed" in open_names:
        randomness["seed"] = seed
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield randomness
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


def name_of(function: Function) -> str:
    function = getattr(function, "func", function)
    return getattr(function, "__name__", type(function).__name__)


def is_optimizer(function: Any) -> bool:
    """Whether it can be called with two arguments, such as an objective and bounds."""
    try:
        signature = inspect.signature(function)
        signature.bind(0, 0, **dict.fromkeys(_RANDOMNESS & set(signature.parameters)))
    except (TypeError, ValueError):
        return False
    return not inspect.isclass(function)


def require_whole(least: int, **values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, int | np.integer) or not least <= value < 2**63:
            raise InputError(f"{name}={value!r}: must be a whole number, and at least {least}.")


def checked_bounds(bounds: Any) -> Floats:
    """An array with a row (low, high) for each dimension. Also takes scipy's `Bounds`."""
    box = _floats(np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else bounds)
    if box.shape[1:] != (2,) or not len(box) or not np.isfinite(box).all():
        raise InputError("bounds must be a finite pair (low, high) for each dimension.")
    if (box[:, 0] > box[:, 1]).any():
        raise InputError("In bounds, each pair must be (low, high), with the low first.")
    return box


def checked_costs(given: Any, count: int) -> Floats:
    costs = _floats(given)
    if costs.shape != (count,):
        raise InputError(
            f"The objective got {count} points as rows, and must return a cost for each, "
            f"not {_brief(given)}."
        )
    if not (costs > -math.inf).all():
        raise InputError("The objective returned NaN or -inf. For a forbidden point, return inf.")
    return np.minimum(costs, WORST)


def one_cost(objective: Objective, point: Floats) -> float:
    given = objective(point.copy())
    cost = _floats(given)
    if cost.size != 1 or not cost.item() > -math.inf:
        raise InputError(
            f"The objective must return one number, or inf for a forbidden point. At {point} it "
            f"returned {_brief(given)}."
        )
    return float(cost.item())


def _point(given: Any, dimensions: int, culprit: str) -> Floats:
    point = _floats(given)
    if point.shape != (dimensions,) or not np.isfinite(point).all():
        raise InputError(
            f"{culprit} {_brief(given)}, not one point of {dimensions} finite numbers."
        )
    return point


def _floats(given: Any) -> Floats:
    """A copy as an array, which is empty if `given` is not made of numbers."""
    try:
        return np.array(given, float)
    except (TypeError, ValueError):
        return np.empty(0)


def _brief(given: Any) -> str:
    if isinstance(given, np.ndarray) and given.size > 6:
        return f"an array of shape {given.shape}"
    return textwrap.shorten(str(given), 80)
