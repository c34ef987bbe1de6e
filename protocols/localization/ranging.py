"""From signal strength to distance."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from protocols.localization.fitting import fit_line
from protocols.localization.operations import TABLE
from sim.settings import InputError, LossDb, Metres, NonNegative, Positive, Share, frozen

Floats = NDArray[np.float64]

# RSSI comes in whole dB, and no model fits a site exactly.
LEAST_SIGMA_DB = 0.5
# The loss over a distance that grows e-fold, at an exponent of 1.
DB_PER_NEPER = 10 / math.log(10)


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

    def operations(self, readings: Sequence[Sequence[float]]) -> int:
        """The arithmetic of `ranges_m`. By default, a mean and an exponential for each sender."""
        return sum(len(link) + 3 + TABLE for link in readings)

    def on_site(self, path_loss: "PathLoss") -> "Ranging":
        """What to use once the network has learned this of its site."""
        return self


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
    def fit(
        cls, distance_m: ArrayLike, rssi_dbm: ArrayLike, *, edge_dbm: float | None = None
    ) -> "PathLoss":
        """The likeliest line through readings at known distances, with an exponent of 1 or more.

        Weak links go unheard, which flattens a line through the heard ones. So give the pairs that
        were tried in vain too, with NaN or None for their RSSI. Without any, the fit allows for
        missing links where the readings show that weak ones were cut off.

        Args:
            edge_dbm: Under this power a link is unheard or unreliable; by default the weakest.
        """
        decibels = 10 * np.log10(np.maximum(np.asarray(distance_m, float), 0.01))
        rssi = np.asarray(rssi_dbm, float)
        heard = np.isfinite(rssi)
        if heard.sum() < 2 or np.ptp(decibels[heard]) < 1e-6:
            raise InputError("Fitting a path-loss model takes readings at two distances or more.")
        line = fit_line(decibels, rssi, edge_dbm)
        return cls(*line, edge_dbm=edge_dbm, longest_m=10 ** (decibels[heard].max() / 10))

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
        return DB_PER_NEPER * self.exponent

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
