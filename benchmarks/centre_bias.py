"""Each swarm's median cost in 30 dimensions, with the minimum at the box's centre and off it."""

import numpy as np

from benchmarks.timing import table
from motefield import minimize
from protocols.localization.optimizers import OPTIMIZERS

DIMENSIONS, SEEDS, SHIFT = 30, range(1, 31), 0.3


def sphere(x):
    return np.sum(x**2, axis=-1)


def rastrigin(x):
    return np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10, axis=-1)


def median_cost(name, function, bound, shift):
    def shifted(x):
        return function(x - shift * bound)

    bounds = [(-bound, bound)] * DIMENSIONS
    return np.median([minimize(shifted, bounds, name, seed=s, vectorized=True).cost for s in SEEDS])


def main():
    row = table("Swarm", "Sphere, ±100", "Shifted", "Rastrigin, ±5.12", "Shifted")
    cases = [(*test, shift) for test in ((sphere, 100), (rastrigin, 5.12)) for shift in (0, SHIFT)]
    for name in OPTIMIZERS:
        row(name, *(f"{median_cost(name, *case):.2g}" for case in cases))


if __name__ == "__main__":
    main()
