"""Swarm optimizers, as kernels. Each searches the box |x| ≤ width, |y| ≤ height.

All take the same arguments, spend population × (iterations + 1) evaluations, and return the best
point that they met. The first candidate starts at the centre, which makes a warm start.
"""

from typing import Any

import numpy as np

from protocols.localization.objective import COST, UNBOUNDED, Array, Flag, X, Y, evaluate, f32
from sim.kernels import kernel
from sim.kernels.draws import subkey

u32 = np.uint32
Point = tuple[float, float]
# Half the width and half the height of the box, the population, and the iterations.
Search = tuple[float, float, int, int]

# Packs are padded to whole vector registers. The padding moves too, but never leads.
LANES = 16

PSO_INERTIA, PSO_PULL = 0.7, 1.494
BAT_PULSE_RATE, BAT_LOUDNESS, BAT_TOP_FREQUENCY = 0.5, 0.2, 2.0
LAST_STRIDE = 1e-4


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


@kernel(_nrt=False)
def surround(points: Array, ranges_m: Array, axis: int) -> tuple[float, float]:
    """Along an axis, the references' mean, and how far from it their circles reach."""
    centre = half = 0.0
    for row in range(len(points)):
        centre += points[row, axis] / len(points)
    for row in range(len(points)):
        half = max(half, abs(points[row, axis] - centre) + ranges_m[row])
    return centre, half


@kernel(fastmath=True)
def _scatter(rows: int, search: Search, key: int) -> tuple[Array, Array]:
    """A pack at random in the box, and a pack of three leaders that anything beats."""
    width, height, population, _ = search
    pack = np.zeros((rows, -(-population // LANES) * LANES), np.float32)
    own = subkey(key, 0)
    for i in range(1, pack.shape[1]):
        across, up = draws(own, i, 0)
        pack[X, i], pack[Y, i] = across * f32(width), up * f32(height)
    leaders = np.zeros((3, 3), np.float32)
    for costs in (pack[COST], leaders[COST]):
        costs.fill(UNBOUNDED)
    return pack, leaders


@kernel(fastmath=True, _nrt=False)
def rank(pack: Array, population: int, leaders: Array) -> None:
    """Keeps copies of the three best points so far. A better one pushes the others down."""
    costs, bar = pack[COST], leaders[COST, 2]
    for i in range(population):
        if costs[i] < bar:
            place = 2
            while place and costs[i] < leaders[COST, place - 1]:
                for column in range(3):
                    leaders[column, place] = leaders[column, place - 1]
                place -= 1
            for column in range(3):
                leaders[column, place] = pack[column, i]
            bar = leaders[COST, 2]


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
        wolves[i] = _within(total * f32(1 / 3), limit)


@kernel(fastmath=True)
def _hunt(terms: Array, decibels: Flag, search: Search, key: int, rising_c: Flag) -> Point:
    width, height, population, iterations = search
    pack, leaders = _scatter(3, search, key)
    for step in range(iterations + 1):
        evaluate(terms, decibels, pack)
        rank(pack, population, leaders)
        if step < iterations:
            a, own = f32(2 - 2 * step / iterations), subkey(key, step + 1)
            c = (f32(2) - a, f32(0)) if rising_c else (f32(1), f32(1))
            for axis, limit in enumerate((f32(width), f32(height))):
                encircle(pack[axis], leaders, axis, a, c, limit, own)
    return float(leaders[X, 0]), float(leaders[Y, 0])


@kernel()
def gwo(terms: Array, decibels: Flag, search: Search, key: int) -> Point:
    """Grey wolves (Mirjalili et al. 2014): A = a(2r₁ − 1), C = 2r₂, and a falls from 2 to 0."""
    return _hunt(terms, decibels, search, key, np.bool_(False))


@kernel()
def gwo_rising_c(terms: Array, decibels: Flag, search: Search, key: int) -> Point:
    """GWO whose C is not drawn but rises from 0 to 2, as we read Rajakumar et al. 2017."""
    return _hunt(terms, decibels, search, key, np.bool_(True))


@kernel(fastmath=True, _nrt=False)
def _keep_better(trials: Array, kept: Array) -> None:
    new_costs, old_costs = trials[COST], kept[COST]
    for axis in (X, Y):
        new, old = trials[axis], kept[axis]
        for i in range(len(old)):
            old[i] = _either(new_costs[i] < old_costs[i], new[i], old[i])
    for i in range(len(old_costs)):
        old_costs[i] = min(old_costs[i], new_costs[i])


@kernel(fastmath=True)
def pso(terms: Array, decibels: Flag, search: Search, key: int) -> Point:
    """Particle swarm (Kennedy and Eberhart 1995), with inertia 0.7 and both pulls 1.494."""
    width, height, population, iterations = search
    pack, leaders = _scatter(5, search, key)
    bests, _ = _scatter(3, search, key)
    for step in range(iterations + 1):
        evaluate(terms, decibels, pack)
        rank(pack, population, leaders)
        _keep_better(pack, bests)
        own = subkey(key, step + 1)
        for axis, limit in enumerate((f32(width), f32(height))):
            places, speeds, best, leader = pack[axis], pack[3 + axis], bests[axis], leaders[axis, 0]
            for i in range(len(places)):
                r1, r2 = draws(own, i, axis)
                pull = abs(r1) * (best[i] - places[i]) + abs(r2) * (leader - places[i])
                speeds[i] = f32(PSO_INERTIA) * speeds[i] + f32(PSO_PULL) * pull
                places[i] = _within(places[i] + speeds[i], limit)
    return float(leaders[X, 0]), float(leaders[Y, 0])


@kernel(fastmath=True)
def mba(terms: Array, decibels: Flag, search: Search, key: int) -> Point:
    """Bats (Yang 2010) that forage like bacteria when a flight fails, one evaluation a move.

    A bat flies toward the best point at a random frequency, or at the pulse rate lands near it,
    within the loudness times a shrinking step. If that brings no gain it tumbles to a random
    direction, swims on while it gains, and then flies again.
    """
    width, height, population, iterations = search
    trials, leaders = _scatter(3, search, key)
    bats, _ = _scatter(7, search, key)
    swimming, tumbling = bats[5], bats[6]
    for step in range(iterations + 1):
        evaluate(terms, decibels, trials)
        rank(trials, population, leaders)
        tried, costs = trials[COST], bats[COST]
        for i in range(len(costs)):
            gained, swam = tried[i] < costs[i], swimming[i]
            swimming[i] = _either(gained, swam, f32(1) - swam)
            tumbling[i] = _either(gained, f32(0), f32(1))
        _keep_better(trials, bats)
        own, stride = subkey(key, step + 1), _stride(search, step)
        for axis, limit in enumerate((f32(width), f32(height))):
            places, moves, leader, goals = (
                bats[axis],
                bats[3 + axis],
                leaders[axis, 0],
                trials[axis],
            )
            for i in range(len(places)):
                frequency, pulse = draws(own, i, 2)
                direction, _ = draws(own, i, axis)
                way = leader - places[i]
                flight = f32(BAT_TOP_FREQUENCY) * abs(frequency) * way
                landing = way + f32(BAT_LOUDNESS) * stride * direction
                flight = _either(abs(pulse) < f32(BAT_PULSE_RATE), landing, flight)
                swim = _either(tumbling[i] > 0, stride * direction, moves[i])
                moves[i] = _either(swimming[i] > 0, swim, flight)
            for i in range(len(places)):
                goals[i] = _within(places[i] + moves[i], limit)
    return float(leaders[X, 0]), float(leaders[Y, 0])


@kernel(fastmath=True)
def foa(terms: Array, decibels: Flag, search: Search, key: int) -> Point:
    """Fruit flies (Pan 2012) scatter around the best point, within a step that shrinks."""
    width, height, population, iterations = search
    pack, leaders = _scatter(3, search, key)
    for step in range(iterations + 1):
        evaluate(terms, decibels, pack)
        rank(pack, population, leaders)
        own, stride = subkey(key, step + 1), _stride(search, step)
        xs, ys, x, y = pack[X], pack[Y], leaders[X, 0], leaders[Y, 0]
        for i in range(len(xs)):
            across, up = draws(own, i, 0)
            xs[i] = _within(x + stride * across, f32(width))
            ys[i] = _within(y + stride * up, f32(height))
    return float(leaders[X, 0]), float(leaders[Y, 0])


@kernel(_nrt=False)
def _stride(search: Search, step: int) -> Any:
    width, height, _, iterations = search
    return f32(max(width, height) * LAST_STRIDE ** (step / max(iterations, 1)))


OPTIMIZERS = {"gwo": gwo, "gwo-rising-c": gwo_rising_c, "pso": pso, "mba": mba, "foa": foa}
