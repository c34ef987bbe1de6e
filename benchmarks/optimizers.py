"""CPU time of one solve: 8 anchors, 100 candidates, 100 iterations. Needs the `bench` extra."""

import time

import numpy as np
from niapy.algorithms.basic import GreyWolfOptimizer
from niapy.problems import Problem
from niapy.task import Task

from benchmarks.timing import table
from motefield import References, Swarm
from protocols.localization.optimizers import OPTIMIZERS

SIDE_M, ANCHORS, POPULATION, ITERATIONS = 100.0, 8, 100, 100
PROBLEMS, PEER_PROBLEMS, TURNS = 200, 2, 5


class Ranging(Problem):
    """A node and its anchors at random in a square, with 1 m of Gaussian noise on each range."""

    def __init__(self, seed):
        super().__init__(2, 0.0, SIDE_M)
        rng = np.random.default_rng(seed)
        anchors, self.truth = rng.uniform(0, SIDE_M, (ANCHORS, 2)), rng.uniform(0, SIDE_M, 2)
        ranges_m = abs(np.hypot(*(anchors - self.truth).T) + rng.normal(0, 1, ANCHORS))
        self.references = References(anchors, ranges_m)
        self.xs, self.ys = anchors.T.copy()
        self.terms = self.references.terms(np.full(2, SIDE_M / 2), 1.0)

    def _evaluate(self, point):
        residuals = np.hypot(self.xs - point[0], self.ys - point[1]) - self.references.ranges_m
        return residuals.dot(residuals) / ANCHORS


def with_niapy(problem, seed):
    wolves = GreyWolfOptimizer(population_size=POPULATION, seed=seed)
    return wolves.run(Task(problem=problem, max_iters=ITERATIONS))[0]


def with_kernel(name):
    optimizer, half_m = OPTIMIZERS[name].on_ranges, SIDE_M / 2
    halves = np.full(2, half_m, np.float32)

    def solve(problem, seed):
        return optimizer((problem.terms, False), halves, POPULATION, ITERATIONS, seed)[0] + half_m

    return solve


def main():
    problems = [Ranging(seed) for seed in range(PROBLEMS)]
    swarm = Swarm("gwo")
    solvers = {"niapy's gwo": (with_niapy, problems[:PEER_PROBLEMS])}
    solvers |= {name: (with_kernel(name), problems) for name in OPTIMIZERS}
    solvers["gwo through `Swarm`"] = (lambda p, seed: swarm.position(p.references, seed), problems)
    seconds, found = {name: [] for name in solvers}, {}
    # Taking turns, and the median, even out the machine's moods and the first call's compilation.
    for _ in range(TURNS):
        for name, (solve, own) in solvers.items():
            start_s = time.process_time()
            found[name] = [solve(problem, 1000 + seed) for seed, problem in enumerate(own)]
            seconds[name].append((time.process_time() - start_s) / len(own))
    typical_s = {name: np.median(times) for name, times in seconds.items()}
    row = table(
        "Optimizer", "µs a solve", "Times niapy's speed", "Cost against gwo", "Mean error, m"
    )
    for name, own_s in typical_s.items():
        errors_m = [np.hypot(*(p.truth - at)) for at, p in zip(found[name], problems, strict=False)]
        error = f"{np.mean(errors_m):.3f}" if len(errors_m) == PROBLEMS else ""
        speed, cost = typical_s["niapy's gwo"] / own_s, own_s / typical_s["gwo"]
        row(name, f"{own_s * 1e6:,.1f}", f"{speed:,.0f}", f"{cost:,.2f}", error)


if __name__ == "__main__":
    main()
