"""From signal strength to distance."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sim.settings import InputError, LossDb, Metres, NonNegative, Positive, Share, frozen

Floats = NDArray[np.float64]

# RSSI comes in whole dB, and no model fits a site exactly.
LEAST_SIGMA_DB = 0.5
LEAST_EXPONENT = 1.0


class Constant:
    """A setting that never changes, so that all nodes can share one."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Ranging(Constant):
    """Turns what a node has heard of its references into distances."""

    def ranges_m(
        self, senders: Sequence[int], readings: Sequence[Sequence[float]], states: Sequence[int]
    ) -> Floats:
        """A distance for each sender, from its RSSI readings and the state that it announced."""
        raise NotImplementedError

    def state(self, rssi_dbm: Sequence[float], distance_m: Sequence[float]) -> int:
        """What an anchor announces about its links to other anchors; 0 says nothing."""
        return 0


@frozen
class PathLoss(Ranging):
    """What nodes are told of the site: RSSI = `rssi_at_1m_dbm` − 10 × `exponent` × log₁₀(d).

    Ranging lumps every fixed effect into one Gaussian error, as a fit to a survey would.

    Args:
        rssi_at_1m_dbm: The mean RSSI of a link of one metre.
        exponent: The path loss exponent.
        shadowing_db: σ of each link's fixed error.
        fading_db: σ from frame to frame.
        edge_dbm: The power at which half the frames are heard. Without it, silence says nothing.
        gain_db: σ of each node's own gain, drift included.
        blocked_share: The share of links that lose a further `blocked_loss_db`.
        blocked_loss_db: The further loss of a blocked link.
        range_noise_m: σ of a Gaussian error that a node adds to its distance from each neighbour,
            drawn once a link: the noise model of Rajakumar et al. 2017.
        longest_m: The longest link of a site whose size, not the radio, limits the links.
    """

    rssi_at_1m_dbm: float
    exponent: Annotated[float, Field(gt=0)]
    shadowing_db: NonNegative = 4
    fading_db: NonNegative = 0
    edge_dbm: float | None = None
    _: KW_ONLY
    gain_db: NonNegative = 0
    blocked_share: Share = 0
    blocked_loss_db: LossDb = 0
    range_noise_m: Metres = 0
    longest_m: Positive | None = None

    @classmethod
    def fit(cls, distance_m: ArrayLike, rssi_dbm: ArrayLike) -> "PathLoss":
        """The least-squares line through readings at known distances, no flatter than 1."""
        decibels = 10 * np.log10(np.maximum(np.asarray(distance_m, float), 0.01))
        rssi = np.asarray(rssi_dbm, float)
        if len(rssi) < 2 or np.ptp(decibels) < 1e-6:
            raise InputError("Fitting a path-loss model takes readings at two distances or more.")
        exponent = max(-float(np.polyfit(decibels, rssi, 1)[0]), LEAST_EXPONENT)
        at_1m = rssi + exponent * decibels
        sigma_db = float(at_1m.std(ddof=min(2, len(rssi) - 1)))
        return cls(float(at_1m.mean()), exponent, sigma_db, longest_m=10 ** (decibels.max() / 10))

    @functools.cached_property
    def mean_at_1m_dbm(self) -> float:
        return self.rssi_at_1m_dbm - self.blocked_share * self.blocked_loss_db

    @functools.cached_property
    def sigma_db(self) -> float:
        """σ of the error that averaging a link's frames does not remove."""
        blocking = self.blocked_share * (1 - self.blocked_share) * self.blocked_loss_db**2
        return max(math.sqrt(self.shadowing_db**2 + 2 * self.gain_db**2 + blocking), LEAST_SIGMA_DB)

    @functools.cached_property
    def db_per_neper(self) -> float:
        """The loss over a distance that grows e-fold."""
        return 10 * self.exponent / math.log(10)

    def log_sigma(self, ranges_m: Floats) -> Floats:
        """σ of ln(range)."""
        noise = self.range_noise_m / np.hypot(ranges_m, self.range_noise_m)
        return np.asarray(np.hypot(self.sigma_db / self.db_per_neper, noise))

    def rssi_dbm(self, distance_m: ArrayLike) -> Floats:
        nepers: Floats = np.log(np.maximum(distance_m, 0.01))
        return np.asarray(self.mean_at_1m_dbm - self.db_per_neper * nepers, float)

    def distance_m(self, rssi_dbm: ArrayLike) -> Floats:
        loss_db = self.mean_at_1m_dbm - np.asarray(rssi_dbm, float)
        return np.asarray(np.exp(loss_db / self.db_per_neper))

    def ranges_m(
        self, senders: Sequence[int], readings: Sequence[Sequence[float]], states: Sequence[int]
    ) -> Floats:
        return self.distance_m(means(readings))


def means(readings: Sequence[Sequence[float]]) -> Floats:
    return np.array([sum(link) / len(link) for link in readings])
