"""The part of `joint`'s chain that learns the shadowing, and which pairs get heard."""

import math

import numpy as np

from motefield.locating.joint.likelihood import Array, log_likelihood

# For shadowing, edge, softness, blend, and the three shares measured. The likelihood's steepness
# sets the chain's step, so neither σ nor the edge may sharpen without end.
LOWEST = np.array([0.2, -200, 0.5, 0, 0.01, 0.01, 0.01])
HIGHEST = np.array([30, 20, 30, 1, 0.999, 0.999, 0.999])
FIRST_STEPS = np.array([0.1, 1, 0.2, 0.1, 0.3, 0.3, 0.3])

USUAL_SHADOWING_DB, USUAL_SOFTNESS_DB = 4.0, 2.0
_EDGE, _BLEND = 1, 3


def resample(
    random: np.random.Generator,
    channels: Array,
    pairs: Array,
    means_dbm: Array,
    weakest_dbm: float,
    steps: Array,
) -> None:
    """One Metropolis step for each value. Each of `steps` adapts until 40% are accepted."""
    values = channels.view(np.float64)[-len(steps) :]

    def log_posterior() -> float:
        shadowing, edge, softness, _, *measured = values.tolist()
        surprise = (
            (math.log(shadowing / USUAL_SHADOWING_DB) / 0.8) ** 2
            + (math.log(softness / USUAL_SOFTNESS_DB) / 0.8) ** 2
            + ((edge - weakest_dbm) / 10) ** 2
        )
        shares = sum(math.log(share * math.sqrt(1 - share)) for share in measured)
        return float(log_likelihood(channels, pairs, means_dbm) - surprise / 2 + shares)

    current = log_posterior()
    for index, old in enumerate(values.tolist()):
        step = random.standard_normal() * steps[index]
        if index in (_EDGE, _BLEND):
            values[index] += step
        elif index < _BLEND:
            values[index] *= math.exp(step)
        else:
            values[index] = 1 / (1 + (1 / old - 1) * math.exp(step))
        allowed = LOWEST[index] <= values[index] <= HIGHEST[index]
        offered = log_posterior() if allowed else -math.inf
        if accepted := -random.exponential() < offered - current:
            current = offered
        else:
            values[index] = old
        steps[index] = min(steps[index] * (1.3 if accepted else 0.85), 10 * FIRST_STEPS[index])
