"""A channel whose loss grows faster beyond a breakpoint."""

from dataclasses import KW_ONLY

import numpy as np

from sim.radio.channel import Distance, Exponent, LogDistance
from sim.radio.profiles import Floats, RadioProfile
from sim.settings import frozen


@frozen
class TwoSlope(LogDistance):
    """Loss that grows by `near_exponent` up to a breakpoint, and by `exponent` from there on.

    Exponents of 2 and 4 are the usual outline of a direct ray and one that the ground reflects.

    Args:
        exponent: The path-loss exponent beyond the breakpoint.
        near_exponent: The path-loss exponent up to the breakpoint.
        breakpoint_m: Where the two slopes meet; by default at half the range.
    """

    _: KW_ONLY
    near_exponent: Exponent = 2
    breakpoint_m: Distance | None = None

    def rssi_at_1m_dbm(self, radio: RadioProfile) -> float:
        if self.range_m is None:
            return super().rssi_at_1m_dbm(radio)
        return radio.edge_dbm + float(self._beyond_1m_db(np.array(self.range_m), radio))

    def loss_db(self, distance_m: Floats, radio: RadioProfile) -> Floats:
        return radio.power_dbm - self.rssi_at_1m_dbm(radio) + self._beyond_1m_db(distance_m, radio)

    def _beyond_1m_db(self, distance_m: Floats, radio: RadioProfile) -> Floats:
        decades = np.log10(np.maximum(distance_m, 1.0))
        near = np.minimum(decades, max(self._decades_to_breakpoint(radio), 0))
        return np.asarray(10 * (self.near_exponent * near + self.exponent * (decades - near)))

    def _decades_to_breakpoint(self, radio: RadioProfile) -> float:
        if self.breakpoint_m is not None:
            return float(np.log10(self.breakpoint_m))
        if self.range_m is not None:
            return float(np.log10(self.range_m / 2))
        # The far slope takes the last doubling of the distance, and the near one the rest.
        spare_db = self.rssi_at_1m_dbm(radio) - radio.edge_dbm
        return float(spare_db / 10 - self.exponent * np.log10(2)) / self.near_exponent
