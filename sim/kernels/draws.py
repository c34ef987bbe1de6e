"""Counter-based random numbers for kernels: a draw depends on its name, not on earlier draws."""

import math

import numpy as np

from sim.kernels import kernel


@kernel()
def subkey(key: int, name: int) -> int:
    """63 random bits named by a key and a number (the SplitMix64 finalizer, Steele et al. 2014)."""
    z = np.uint64(key) + (np.uint64(name) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel()
def uniform(key: int, name: int) -> float:
    """A draw from the open interval (0, 1)."""
    return ((subkey(key, name) >> 11) + 0.5) * 2.0**-52


@kernel()
def normal(key: int, name: int) -> float:
    own = subkey(key, name)
    return math.sqrt(-2 * math.log(uniform(own, 0))) * math.cos(2 * math.pi * uniform(own, 1))


@kernel()
def wander(key: int, at: float) -> float:
    """A standard normal that changes smoothly with `at`, and is independent two units later."""
    step = int(at)
    if at == step:
        return normal(key, step)
    angle = (at - step) * math.pi / 2
    return math.cos(angle) * normal(key, step) + math.sin(angle) * normal(key, step + 1)
