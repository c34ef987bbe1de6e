"""`convergence`: how fast optimizers close in, evaluation for evaluation."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import optimize

from motefield.building.scripts import loaded
from motefield.files.csv_out import write_csv
from motefield.studies.comparing import PLOT_FORMATS
from protocols.localization import minimizing
from protocols.localization.minimizing import Function, Minimum, Objective
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.ranging import Floats
from protocols.localization.solvers import References, misfit, obstacle, search_box
from sim.kernels.draws import subkey
from sim.settings import InputError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Method = str | Function

# A made-up node hears so many references within this range, through 4 dB of shadowing at an
# exponent of 3.
REFERENCES, RANGE_M, LOG_SIGMA = 8, 40.0, 0.3
RUNS = 30
COLUMNS = ("optimizer", "evaluations", "median", "low", "high")


class Convergence(NamedTuple):
    """What `convergence` found.

    `curves` has each optimizer's `median` and quartiles, `low` and `high`, after so many
    `evaluations`. `runs` has the last `cost` of each optimizer and `run`, and the `evaluations`
    that it used.
    """

    figure: "Figure"
    curves: pl.DataFrame
    runs: pl.DataFrame


class _Problem(NamedTuple):
    objective: Objective
    bounds: Floats
    vectorized: bool

    def at(self, point: Floats) -> Any:
        return self.objective(point[None]) if self.vectorized else self.objective(point)


def convergence(
    optimizers: Sequence[Method] | Mapping[str, Method],
    objective: Objective | None = None,
    bounds: ArrayLike | None = None,
    *,
    problems: Sequence[References] | None = None,
    residuals: Literal["metres", "decibels"] = "metres",
    runs: int | None = None,
    population: int = 30,
    iterations: int = 100,
    seed: int = 1,
    vectorized: bool = False,
    out: str | Path | None = None,
) -> Convergence:
    """Draws each optimizer's best cost against its evaluations: the median and the quartiles.

    All get the same problems, and population × (iterations + 1) evaluations. Without an objective
    they locate nodes, and a cost is given as its excess over the least that is known for that node.

    Args:
        optimizers: Names of swarms, functions of an objective and bounds, or "my.py:function".
            A dict gives them labels.
        objective: Your own function of a point, as for `minimize`.
        bounds: Its pair (low, high) for each dimension.
        problems: The nodes to locate, taken in turn. By default each run has a new one, which hears
            8 references within 40 m with a σ of 0.3 on ln(range).
        residuals: The unit in which a position's misfit is measured.
        runs: The searches of each optimizer; by default 30, or one for each of `problems`.
        population: The size of our swarms, and the evaluations between the points of a curve.
        iterations: The steps of our swarms.
        seed: Names the problems and the optimizers' draws.
        vectorized: The objective takes an array with a row for each point.
        out: The figure's file. The curves go beside it, as .csv.
    """
    methods = _labelled(optimizers)
    runs = (len(problems) if problems else RUNS) if runs is None else runs
    minimizing.require_whole(1, runs=runs, population=population, iterations=iterations)
    minimizing.require_whole(0, seed=seed)
    if objective is None and bounds is None:
        tasks = _nodes(problems, residuals, runs, seed)
    elif objective is None or problems is not None:
        raise InputError("Give either an objective and its bounds, or problems to locate.")
    else:
        tasks = [_Problem(objective, minimizing.checked_bounds(bounds), vectorized)] * runs
    file = None if out is None else _claim(Path(out))

    grid = population * np.arange(1, iterations + 2)
    costs, used = np.empty((len(methods), runs, len(grid))), np.empty((len(methods), runs), int)
    for run, task in enumerate(tasks):
        key = subkey(seed, run)
        found = [_search(method, task, population, iterations, key) for method in methods.values()]
        for row, own in enumerate(found):
            # One that has finished keeps its last cost.
            costs[row, run] = own.costs[np.searchsorted(own.evaluations, grid, "right") - 1]
            used[row, run] = own.evaluations[-1]
        if objective is None:
            costs[:, run] -= min(_least(task, found), costs[:, run].min())

    curves = pl.concat(
        pl.DataFrame(dict(zip(COLUMNS, ([label] * len(grid), grid, *own), strict=True)))
        for label, own in zip(methods, _quartiles(costs), strict=True)
    )
    lasts = pl.concat(
        pl.DataFrame(
            {"optimizer": label, "run": np.arange(1, runs + 1), "cost": own, "evaluations": count}
        )
        for label, own, count in zip(methods, costs[..., -1], used, strict=True)
    )
    unit = " (m²)" if residuals == "metres" else ""
    figure = _figure(curves, "Best cost" if objective else f"Cost above the least{unit}", runs)
    if file:
        write_csv(curves, file.with_suffix(".csv"))
        figure.savefig(file)
    return Convergence(figure, curves, lasts)


def _labelled(optimizers: Sequence[Method] | Mapping[str, Method]) -> dict[str, Method]:
    if isinstance(optimizers, str) or callable(optimizers):
        optimizers = [optimizers]
    if not isinstance(optimizers, Mapping):
        listed = [_method(choice) for choice in optimizers]
        optimizers = {m if isinstance(m, str) else minimizing.name_of(m): m for m in listed}
        if len(optimizers) < len(listed):
            raise InputError("Two optimizers have the same name. Give them labels, in a dict.")
    if not optimizers:
        raise InputError("There is nothing to draw: name at least one optimizer.")
    return {str(label): _method(choice) for label, choice in optimizers.items()}


def _method(given: Method) -> Method:
    choice: Method = loaded(given)
    if isinstance(choice, str):
        if choice not in OPTIMIZERS:
            raise unknown("optimizer", choice, OPTIMIZERS)
    elif not minimizing.is_optimizer(choice):
        raise InputError(
            f"{minimizing.name_of(choice)} is neither a swarm's name nor a function of an "
            "objective and bounds."
        )
    return choice


def _nodes(
    given: Sequence[References] | None, residuals: str, runs: int, seed: int
) -> list[_Problem]:
    if residuals not in ("metres", "decibels"):
        raise unknown("residuals", residuals, ("metres", "decibels"))
    if given is not None and not (given and all(isinstance(one, References) for one in given)):
        raise InputError("problems must be a list of References.")
    rng, tasks = np.random.default_rng(seed), []
    for run in range(runs):
        references = given[run % len(given)] if given else _made_up(rng)
        centre, halves = search_box(references, None)
        objective = misfit(references, centre, residuals == "decibels")
        tasks.append(_Problem(objective, np.column_stack([-halves, halves]), vectorized=True))
    return tasks


def _made_up(rng: np.random.Generator) -> References:
    """A node at the origin, with references evenly over the disc that it hears."""
    while True:
        distances_m = RANGE_M * np.sqrt(rng.random(REFERENCES))
        angles = rng.uniform(0, 2 * np.pi, REFERENCES)
        points = distances_m[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        if not obstacle(points):
            return References(points, distances_m * rng.lognormal(0, LOG_SIGMA, REFERENCES))


def _search(method: Method, task: _Problem, population: int, iterations: int, key: int) -> Minimum:
    if not isinstance(method, str):
        most = population * (iterations + 1)
        return minimizing.under_function(method, task.at, task.bounds, key, most)
    return minimizing.minimize(
        task.objective,
        task.bounds,
        method,
        population=population,
        iterations=iterations,
        seed=key,
        vectorized=task.vectorized,
    )


def _least(task: _Problem, found: Sequence[Minimum]) -> float:
    """Polishes the best point that was found, and the best of a grid, in case all missed it."""
    cost = functools.partial(minimizing.one_cost, task.at)
    axes = np.meshgrid(*(np.linspace(low, high, 41) for low, high in task.bounds))
    grid = np.stack(axes, -1).reshape(-1, len(axes))
    starts = min(found, key=lambda own: own.cost).point, grid[task.objective(grid).argmin()]
    options: Any = {"xatol": 1e-8, "fatol": 1e-14}
    return min(
        float(optimize.minimize(cost, start, method="Nelder-Mead", options=options).fun)
        for start in starts
    )


def _quartiles(costs: Floats) -> Floats:
    """For each optimizer, rows of medians, lower and upper quartiles; inf before any cost."""
    rows = np.quantile(costs, (0.5, 0.25, 0.75), axis=1).swapaxes(0, 1)
    return np.where(rows < minimizing.WORST / 8, rows, np.inf)


def _figure(curves: pl.DataFrame, y_label: str, runs: int) -> "Figure":
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogFormatter

    from motefield.results.figures.looks import mark_curves, method_looks, unmarked
    from motefield.results.figures.style import COLUMN_INCHES, StyledFigure, styled

    with styled():
        figure = StyledFigure(figsize=(COLUMN_INCHES, 3))
        axes = figure.subplots()
        labels = curves["optimizer"].unique(maintain_order=True).to_list()
        looks, medians = method_looks(labels), []
        if (curves["low"] >= 0).all() and (curves["median"] > 0).any():
            axes.set_yscale("log")
            # The usual labels are mathtext, which our style shows as it is typed.
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(LogFormatter())
        for label, look in zip(labels, looks, strict=True):
            x, median, low, high = curves.filter(optimizer=label).drop("optimizer").to_numpy().T
            axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(x, median, **unmarked(look))
            medians.append((x, median))
        mark_curves(axes, medians, looks)
        axes.set(xlabel="Evaluations of the objective", ylabel=y_label, xlim=(0, x[-1]))
        axes.set_title(f"Median and quartiles of {runs} runs" if runs > 1 else "One run")
        figure.legend(
            [Line2D([], [], **look) for look in looks], labels, loc="outside lower center", ncols=3
        )
    return figure


def _claim(file: Path) -> Path:
    """results.pdf must not cost the user results.csv."""
    if file.suffix.lower() not in PLOT_FORMATS or file.is_dir():
        raise InputError(f"{file}: name a file that ends in one of {', '.join(PLOT_FORMATS)}.")
    table = file.with_suffix(".csv")
    try:
        if table.exists() and not table.read_bytes().startswith(",".join(COLUMNS).encode()):
            raise InputError(
                f"{table} would be written over, and holds no curves. Choose another name."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {file}: {error.strerror}.") from None
    return file
