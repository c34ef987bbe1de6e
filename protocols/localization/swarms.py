"""Swarm optimizers in any number of dimensions: one loop, `search`, and a move for each swarm.

Candidates are the columns of a `pack`, which has a row for each axis and then one of costs, so that
the processor works on many at once. A `flock` is three such tables: the pack, each candidate's best
point so far, and its last move.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from protocols.localization.objective import COST, Array, Flag, f32
from sim.kernels import kernel
from sim.kernels.draws import subkey

u32 = np.uint32
# Moves a flock's pack, given the leaders, the box, the share of the iterations done, and a key.
Move = Callable[[Array, Array, Array, float, int], None]

PACK, KEPT, MOVES = range(3)
# Packs are padded to whole vector registers. The padding moves too, but never leads.
LANES = 16

PSO_INERTIA, PSO_PULL = 0.7, 1.494
BAT_PULSE_RATE, BAT_LOUDNESS, BAT_TOP_FREQUENCY = 0.5, 0.2, 2.0
FLYING, SWIMMING, TUMBLING = f32(0), f32(1), f32(2)
LAST_STRIDE = 1e-4


# Inlined, because numba cannot cache a kernel that takes a function. The calling kernel's cache
# then holds the move and the objective, and goes stale with either.
@kernel(inline="always")
def search(
    move: Move,
    score: Callable[[Any, Array], None],
    problem: Any,
    halves: Array,
    population: int,
    iterations: int,
    key: int,
    warm: Flag,
) -> tuple[Array, Array]:
    """The best point met in the box |xᵢ| ≤ halvesᵢ, and the best cost after each scoring.

    `score(problem, pack)` fills the pack's costs, `iterations` + 1 times. Call this from a kernel,
    with a kernel for `score`; `interpreted` takes any function. Numbers have the type of `halves`.
    In a `warm` start the first candidate begins at the centre.
    """
    size: Any = np.int64(population)  # or numba compiles the callees anew for each literal
    steps: Any = np.int64(iterations)
    flock, leaders, costs = _scatter(halves, size, steps, key, np.bool_(warm))
    pack = flock[PACK]
    for step in range(iterations + 1):
        score(problem, pack)
        costs[step] = rank(pack, size, leaders)
        if step < iterations:
            move(flock, leaders, halves, step / iterations, subkey(key, step + 1))
    return leaders[:COST, 0], costs


# The same loop in Python, with the moves still compiled.
interpreted = getattr(search, "py_func", search)


@kernel(fastmath=True, _nrt=False, forceinline=True)
def draws(key: Any, candidate: int, name: int) -> tuple[Any, Any]:
    """Two 16-bit draws from (−1, 1), named by their arguments (MurmurHash3's finalizer)."""
    # Operators would widen to 64 bits, and halve the speed; ufuncs keep 32.
    z = np.add(u32(key + name * 0x7FEB352D), np.multiply(u32(candidate), u32(0x9E3779B9)))
    z = np.multiply(np.bitwise_xor(z, np.right_shift(z, u32(16))), u32(0x85EBCA6B))
    z = np.multiply(np.bitwise_xor(z, np.right_shift(z, u32(13))), u32(0xC2B2AE35))
    z = np.bitwise_xor(z, np.right_shift(z, u32(16)))
    high, low = f32(np.int32(z >> u32(16))), f32(np.int32(z & u32(0xFFFF)))
    return high * f32(2.0**-15) + f32(2.0**-16 - 1), low * f32(2.0**-15) + f32(2.0**-16 - 1)


@kernel(fastmath=True, _nrt=False, forceinline=True)
def _within(value: Any, limit: Any) -> Any:
    return min(max(value, -limit), limit)


@kernel(fastmath=True, _nrt=False, forceinline=True)
def _either(condition: Flag, this: Any, that: Any) -> Any:
    """A choice between values that are both at hand, which vectorizes where a branch would not."""
    return this if condition else that


@kernel(fastmath=True, _nrt=False, forceinline=True)
def _offset(key: int, candidate: int, axis: int) -> Any:
    """One draw from (−1, 1) for each axis."""
    even, odd = draws(key, candidate, axis >> 1)
    return odd if axis & 1 else even


@kernel(fastmath=True)
def _scatter(
    halves: Array, population: int, iterations: int, key: int, warm: Flag
) -> tuple[Array, Array, Array]:
    """A flock at random in the box, three leaders that anything beats, and room for the costs."""
    rows, columns = len(halves) + 1, -(-population // LANES) * LANES
    flock = np.empty((3, rows, columns), halves.dtype)
    leaders = np.empty((rows, 3), halves.dtype)
    own, worst = subkey(key, np.int64(0)), np.finfo(halves.dtype).max  # type: ignore[arg-type]
    for row in range(rows):
        leaders[row, 0] = leaders[row, 1] = leaders[row, 2] = worst
        half = halves[row] if row < len(halves) else f32(0)
        for i in range(columns):
            flock[PACK, row, i] = _offset(own, i, row) * half
            flock[KEPT, row, i], flock[MOVES, row, i] = worst, 0
        if warm:
            flock[PACK, row, 0] = 0
    return flock, leaders, np.empty(iterations + 1, halves.dtype)


@kernel(fastmath=True, _nrt=False)
def rank(pack: Array, population: int, leaders: Array) -> Any:
    """Keeps copies of the three best points so far, and returns the best cost."""
    costs, best = pack[COST], leaders[COST]
    bar = best[2]
    for i in range(population):
        if costs[i] < bar:
            place = 0 if costs[i] < best[0] else 1 if costs[i] < best[1] else 2
            for row in range(len(pack)):
                alpha, beta = leaders[row, 0], leaders[row, 1]
                leaders[row, 1] = beta if place else alpha
                leaders[row, 2] = beta
                leaders[row, place] = pack[row, i]
            bar = best[2]
    return best[0]


@kernel(fastmath=True, _nrt=False)
def encircle(
    wolves: Array, leaders: Array, axis: int, a: Any, c: tuple[Any, Any], limit: Any, key: int
) -> None:
    """One GWO step along one axis: X ← mean of L − A·|C·L − X| over the leaders L.

    `c` is C's mean, and how far it strays either way.
    """
    c_mean, c_spread = c
    alpha, beta, delta = leaders[axis, 0], leaders[axis, 1], leaders[axis, 2]
    for i in range(len(wolves)):
        total = f32(0)
        for name, leader in enumerate((alpha, beta, delta)):
            r1, r2 = draws(key, i, 3 * axis + name)
            total += leader - a * r1 * abs((c_mean + c_spread * r2) * leader - wolves[i])
        wolves[i] = _within(total * wolves.dtype.type(1 / 3), limit)


@kernel(fastmath=True, _nrt=False)
def gwo(flock: Array, leaders: Array, halves: Array, progress: float, key: int) -> None:
    """Grey wolves (Mirjalili et al. 2014): A = a(2r₁ − 1), C = 2r₂, and a falls from 2 to 0."""
    a = f32(2 - 2 * progress)
    for axis in range(len(halves)):
        encircle(flock[PACK, axis], leaders, axis, a, (f32(1), f32(1)), halves[axis], key)


@kernel(fastmath=True, _nrt=False)
def gwo_rising_c(flock: Array, leaders: Array, halves: Array, progress: float, key: int) -> None:
    """GWO whose C is not drawn but rises from 0 to 2, as we read Rajakumar et al. 2017."""
    a = f32(2 - 2 * progress)
    for axis in range(len(halves)):
        encircle(flock[PACK, axis], leaders, axis, a, (f32(2) - a, f32(0)), halves[axis], key)


@kernel(fastmath=True, _nrt=False)
def _keep_better(flock: Array) -> None:
    new_costs, old_costs = flock[PACK, COST], flock[KEPT, COST]
    for axis in range(flock.shape[1] - 1):
        new, old = flock[PACK, axis], flock[KEPT, axis]
        for i in range(len(old)):
            old[i] = _either(new_costs[i] < old_costs[i], new[i], old[i])
    for i in range(len(old_costs)):
        old_costs[i] = min(old_costs[i], new_costs[i])


@kernel(fastmath=True, _nrt=False)
def pso(flock: Array, leaders: Array, halves: Array, progress: float, key: int) -> None:
    """Particle swarm (Kennedy and Eberhart 1995), with inertia 0.7 and both pulls 1.494."""
    _keep_better(flock)
    for axis in range(len(halves)):
        places, best, speeds = flock[PACK, axis], flock[KEPT, axis], flock[MOVES, axis]
        leader, limit = leaders[axis, 0], halves[axis]
        for i in range(len(places)):
            r1, r2 = draws(key, i, axis)
            pull = abs(r1) * (best[i] - places[i]) + abs(r2) * (leader - places[i])
            speeds[i] = f32(PSO_INERTIA) * speeds[i] + f32(PSO_PULL) * pull
            places[i] = _within(places[i] + speeds[i], limit)


@kernel(fastmath=True, _nrt=False)
def mba(flock: Array, leaders: Array, halves: Array, progress: float, key: int) -> None:
    """Bats (Yang 2010) that forage like bacteria when a flight fails, one evaluation a move.

    A bat flies toward the best point at a random frequency, or at the pulse rate lands near it,
    within the loudness times a shrinking step. If that brings no gain it tumbles to a random
    direction, swims on while it gains, and then flies again.
    """
    tried, costs, modes = flock[PACK, COST], flock[KEPT, COST], flock[MOVES, COST]
    for i in range(len(costs)):
        flew = modes[i] == FLYING
        onward, otherwise = _either(flew, FLYING, SWIMMING), _either(flew, TUMBLING, FLYING)
        modes[i] = _either(tried[i] < costs[i], onward, otherwise)
    _keep_better(flock)
    stride = _stride(halves, progress)
    for axis in range(len(halves)):
        goals, places, moves = flock[PACK, axis], flock[KEPT, axis], flock[MOVES, axis]
        leader, limit = leaders[axis, 0], halves[axis]
        for i in range(len(places)):
            frequency, pulse = draws(key, i, len(halves))
            direction, _ = draws(key, i, axis)
            way = leader - places[i]
            flight = f32(BAT_TOP_FREQUENCY) * abs(frequency) * way
            landing = way + f32(BAT_LOUDNESS) * stride * direction
            flight = _either(abs(pulse) < f32(BAT_PULSE_RATE), landing, flight)
            swim = _either(modes[i] == TUMBLING, stride * direction, moves[i])
            moves[i] = _either(modes[i] == FLYING, flight, swim)
        for i in range(len(places)):
            goals[i] = _within(places[i] + moves[i], limit)


@kernel(fastmath=True, _nrt=False)
def foa(flock: Array, leaders: Array, halves: Array, progress: float, key: int) -> None:
    """Fruit flies (Pan 2012) scatter around the best point, within a step that shrinks."""
    stride = _stride(halves, progress)
    for axis in range(len(halves)):
        places, leader, limit = flock[PACK, axis], leaders[axis, 0], halves[axis]
        for i in range(len(places)):
            places[i] = _within(leader + stride * _offset(key, i, axis), limit)


@kernel(_nrt=False)
def _stride(halves: Array, progress: float) -> Any:
    widest = halves[0]
    for axis in range(len(halves)):
        widest = max(widest, halves[axis])
    return f32(widest * LAST_STRIDE**progress)
