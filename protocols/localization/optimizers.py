"""The swarms by name. Each has a kernel of its own, so that a run compiles only what it uses."""

from collections.abc import Callable
from typing import NamedTuple

from protocols.localization import operations, swarms
from protocols.localization.objective import Array, Problem, evaluate
from protocols.localization.swarms import Move, search
from sim.kernels import kernel

Found = tuple[Array, Array]


class Algorithm(NamedTuple):
    """A swarm's move, its compiled search of `evaluate`, and what moving one coordinate takes."""

    move: Move
    on_ranges: Callable[[Problem, Array, int, int, int], Found]
    operations: int


@kernel()
def gwo_on_ranges(
    problem: Problem, halves: Array, population: int, iterations: int, key: int
) -> Found:
    return search(swarms.gwo, evaluate, problem, halves, population, iterations, key, True)


@kernel()
def gwo_rising_c_on_ranges(
    problem: Problem, halves: Array, population: int, iterations: int, key: int
) -> Found:
    return search(swarms.gwo_rising_c, evaluate, problem, halves, population, iterations, key, True)


@kernel()
def pso_on_ranges(
    problem: Problem, halves: Array, population: int, iterations: int, key: int
) -> Found:
    return search(swarms.pso, evaluate, problem, halves, population, iterations, key, True)


@kernel()
def mba_on_ranges(
    problem: Problem, halves: Array, population: int, iterations: int, key: int
) -> Found:
    return search(swarms.mba, evaluate, problem, halves, population, iterations, key, True)


@kernel()
def foa_on_ranges(
    problem: Problem, halves: Array, population: int, iterations: int, key: int
) -> Found:
    return search(swarms.foa, evaluate, problem, halves, population, iterations, key, True)


OPTIMIZERS = {
    "gwo": Algorithm(swarms.gwo, gwo_on_ranges, operations.WOLF),
    "gwo-rising-c": Algorithm(swarms.gwo_rising_c, gwo_rising_c_on_ranges, operations.RISING_WOLF),
    "pso": Algorithm(swarms.pso, pso_on_ranges, operations.PARTICLE),
    "mba": Algorithm(swarms.mba, mba_on_ranges, operations.BAT),
    "foa": Algorithm(swarms.foa, foa_on_ranges, operations.FLY),
}
