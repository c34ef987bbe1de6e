"""Radios as data."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sim.settings import Count, NonNegative, Positive, PositiveCount, frozen

Floats = NDArray[np.float64]

RANGE_FRAME_BYTES = 41


def oqpsk_bit_errors(sinr: Floats) -> Floats:
    """IEEE 802.15.4's bit error rate for the 2.4 GHz O-QPSK PHY, at a linear SINR."""
    terms = [(-1) ** k * math.comb(16, k) * np.exp(20 * sinr * (1 / k - 1)) for k in range(2, 17)]
    return np.clip(8 / 15 / 16 * np.sum(terms, axis=0), 0, 0.5)  # type: ignore[no-any-return]


def fsk_bit_errors(sinr: Floats) -> Floats:
    """Non-coherent 2-FSK."""
    return np.exp(-sinr / 2) / 2


@frozen
class RadioProfile:
    """A transceiver and its MAC constants. Vary one with `dataclasses.replace`.

    Signals whose mean power is under `cutoff_db` relative to the noise floor are left out. The
    transmit current does not change with the power, and the processor's is not counted.
    """

    name: str
    bit_rate: Positive
    symbol_us: PositiveCount
    bit_errors: Callable[[Floats], Floats]
    power_dbm: float
    noise_dbm: float
    lock_db: float
    cca_dbm: float
    listen_ma: NonNegative
    transmit_ma: NonNegative
    sleep_ma: NonNegative
    phy_bytes: Count
    max_frame_bytes: PositiveCount
    backoff_symbols: PositiveCount
    cca_symbols: PositiveCount
    turnaround_symbols: PositiveCount
    short_space_symbols: Count
    long_space_symbols: Count
    mac_bytes: Count = 11
    ack_bytes: PositiveCount = 5
    short_frame_bytes: Count = 18
    volts: Positive = 3.0
    cutoff_db: Annotated[float, Field(le=0)] = -10.0

    @property
    def max_payload_bytes(self) -> int:
        return self.max_frame_bytes - self.mac_bytes

    def airtime_us(self, frame_bytes: int) -> int:
        return round((self.phy_bytes + frame_bytes) * 8e6 / self.bit_rate)

    def success(self, snr_db: Floats | float, frame_bytes: int = RANGE_FRAME_BYTES) -> Floats:
        """The chance that a lone frame decodes."""
        errors = self.bit_errors(10 ** (np.asarray(snr_db, dtype=float) / 10))
        return (1 - errors) ** (8 * (self.phy_bytes + frame_bytes))

    @functools.cached_property
    def edge_dbm(self) -> float:
        """The power at which half of lone 41-byte frames decode: the edge of the range."""
        snr_db = np.arange(-30, 50, 0.002)
        return self.noise_dbm + float(np.interp(0.5, self.success(snr_db), snr_db))

    @functools.cached_property
    def sensitivity_dbm(self) -> float:
        """The power at which 99% of 20-byte frames decode, as IEEE 802.15.4 defines it."""
        snr_db = np.arange(-30, 50, 0.002)
        return self.noise_dbm + float(np.interp(0.99, self.success(snr_db, 20), snr_db))


CC2420 = RadioProfile(
    name="2.4 GHz IEEE 802.15.4 (CC2420)",
    bit_rate=250_000,
    symbol_us=16,
    bit_errors=oqpsk_bit_errors,
    power_dbm=0,
    noise_dbm=-95.5,
    lock_db=-5,
    cca_dbm=-85,
    listen_ma=18.8,
    transmit_ma=17.4,
    sleep_ma=0.02,
    phy_bytes=6,
    max_frame_bytes=127,
    backoff_symbols=20,
    cca_symbols=8,
    turnaround_symbols=12,
    short_space_symbols=12,
    long_space_symbols=40,
)

SUB_GHZ = RadioProfile(
    name="Sub-GHz 2-FSK, like IEEE 802.15.4g (CC1310)",
    bit_rate=50_000,
    symbol_us=20,
    bit_errors=fsk_bit_errors,
    power_dbm=14,
    noise_dbm=-122.7,
    lock_db=7,
    cca_dbm=-100,
    listen_ma=5.4,
    transmit_ma=23.5,
    sleep_ma=0.0007,
    phy_bytes=8,
    max_frame_bytes=255,
    backoff_symbols=58,
    cca_symbols=8,
    turnaround_symbols=50,
    short_space_symbols=50,
    long_space_symbols=50,
)

NS3_RADIO = replace(
    CC2420,
    name="ns-3's ideal 2.4 GHz receiver, cut off at 112 dB of loss",
    noise_dbm=-106.987,
    cca_dbm=-96.58,
    cutoff_db=-112 + 106.987,
)
