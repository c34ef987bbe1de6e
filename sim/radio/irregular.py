"""A channel in which each sender reaches farther in some directions than in others."""

import cmath
import math
from dataclasses import KW_ONLY

import numpy as np

from sim.kernels import kernel
from sim.kernels.draws import subkey, uniform
from sim.radio.channel import LogDistance, Sigma
from sim.radio.paths import Paths
from sim.radio.profiles import Floats, RadioProfile
from sim.settings import frozen

# Harmonics that fall as 1/k are those of a random walk that closes on itself. Their σ is 1.
AMPLITUDES = 1 / np.arange(1, 7)
AMPLITUDES /= math.sqrt(AMPLITUDES @ AMPLITUDES / 2)


@frozen
class Irregular(LogDistance):
    """`LogDistance`, and a loss of each sender that varies smoothly with the compass bearing.

    After the radio irregularity model of Zhou, He, Krishnamurthy and Stankovic (2004), whose
    random walk around the circle is here six harmonics with random phases. Receivers have no
    pattern, so a link's two directions differ. A pattern does not turn when its node moves, and
    is the same at every elevation.

    Args:
        irregularity_db: σ of each sender's loss around the circle. Its mean is 0 dB.
    """

    _: KW_ONLY
    irregularity_db: Sigma = 3

    @property
    def gain_limit_db(self) -> float:
        return self.most_gain_db + self.irregularity_db * float(AMPLITUDES.sum())

    @property
    def pair_spread_db(self) -> float:
        return math.hypot(self.shadowing_db, self.irregularity_db / math.sqrt(2))

    @property
    def link_spread_db(self) -> float:
        return math.hypot(self.shadowing_db, self.irregularity_db)

    def extra_loss_db(self, paths: Paths, radio: RadioProfile) -> Floats:
        key = paths.streams.key("irregularity")
        return _pattern_db(key, paths.sender, paths.to_m - paths.from_m, self.irregularity_db)


@kernel()
def _pattern_db(key: int, sender: int, offsets_m: Floats, sigma_db: float) -> Floats:
    own = subkey(key, sender)
    weights = np.empty(len(AMPLITUDES), np.complex128)
    for k, amplitude in enumerate(AMPLITUDES):
        weights[k] = cmath.rect(sigma_db * amplitude, 2 * math.pi * uniform(own, k))
    loss_db = np.empty(len(offsets_m))
    for row in range(len(offsets_m)):
        east_m, north_m = offsets_m[row, 0], offsets_m[row, 1]
        length_m = math.sqrt(east_m * east_m + north_m * north_m)
        bearing = complex(east_m / length_m, north_m / length_m) if length_m else 1 + 0j
        total = 0j
        for weight in weights[::-1]:  # Horner's rule, which needs no sines
            total = (total + weight) * bearing
        loss_db[row] = total.real
    return loss_db
