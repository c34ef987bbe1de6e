"""How a transmitter's current follows its power."""

import bisect
from collections.abc import Sequence


def current_ma(
    power_steps: Sequence[Sequence[float]], transmit_ma: float, power_dbm: float
) -> float:
    """Linear in milliwatts through the (dBm, mA) steps, and `transmit_ma` at the highest."""
    if len(power_steps) < 2:
        return transmit_ma
    steps = sorted((10 ** (dbm / 10), current) for dbm, current in power_steps)
    power_mw = 10 ** (power_dbm / 10)
    above = bisect.bisect(steps, (power_mw,), 1, len(steps) - 1)
    (low_mw, low), (high_mw, high) = steps[above - 1 : above + 1]
    current = high + (high - low) * (power_mw - high_mw) / (high_mw - low_mw)
    return transmit_ma * (max(current, 0) / steps[-1][1])
