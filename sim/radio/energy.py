"""A radio's energy, as time in state × current × voltage."""

import math
from collections.abc import Callable

from sim.clock import Clock
from sim.radio.profiles import RadioProfile


class EnergyMeter:
    """One radio's account.

    While powered, the radio is awake for the share `duty` of the time: 1 when it listens, 0 when
    it sleeps, and a little when it samples or follows slots. `woken_us` tells how long frames have
    kept it awake on top of that. Transmitting is a part of being awake, which the radio books in
    `transmit_us` at a frame's end; `sending_from_us` is the start of the frame under way.
    """

    __slots__ = (
        *("_awake_us", "_booked", "_clock", "_powered_us", "_profile", "_since_us"),
        *("_transmit_ma", "_woken_us", "duty", "on_switch", "sending_from_us", "transmit_us"),
        "slotted",
    )

    def __init__(self, clock: Clock, profile: RadioProfile, woken_us: Callable[[], int]) -> None:
        self.duty: float | None = None
        self.slotted = False  # it sends without a switch, so its duty is no bound on its draw
        self.transmit_us = 0
        self.sending_from_us = math.inf
        self.on_switch: Callable[[], None] | None = None
        self._clock = clock
        self._profile = profile
        self._woken_us = woken_us
        self._since_us = self._powered_us = 0
        self._awake_us = 0.0
        self._transmit_ma = profile.full_current_ma
        self._booked = (0.0, 0.0)  # the time and the charge of sending at earlier powers

    def switch(self, duty: float | None) -> None:
        """Sets the share of time awake from now on, or None for a radio that is off."""
        now_us = self._clock.now_us
        if self.duty is not None:
            self._powered_us += now_us - self._since_us
            self._awake_us += self.duty * (now_us - self._since_us)
        self.duty, self._since_us = duty, now_us
        if self.on_switch:
            self.on_switch()

    def set_power(self, power_dbm: float) -> None:
        transmit_us = self.times_us()[1]
        self._booked = transmit_us, self._transmit_charge(transmit_us)
        self._transmit_ma = self._profile.current_ma(power_dbm)

    def times_us(self) -> tuple[float, float, float]:
        """The time spent listening, transmitting and asleep."""
        now_us = self._clock.now_us
        open_us = 0 if self.duty is None else now_us - self._since_us
        powered_us = self._powered_us + open_us
        awake_us = min(self._awake_us + (self.duty or 0) * open_us + self._woken_us(), powered_us)
        transmit_us = self.transmit_us + max(now_us - self.sending_from_us, 0)
        return awake_us - transmit_us, transmit_us, powered_us - awake_us

    def energies_j(self) -> tuple[float, float, float]:
        """The energy spent listening, transmitting and asleep."""
        radio = self._profile
        listen_us, transmit_us, sleep_us = self.times_us()
        joules = radio.volts * 1e-9
        return (
            radio.listen_ma * listen_us * joules,
            self._transmit_charge(transmit_us) * joules,
            radio.sleep_ma * sleep_us * joules,
        )

    def peak_w(self) -> float:
        """The most that it draws until the next switch; awake, the most that it ever draws."""
        radio = self._profile
        if self.duty is None:
            return 0.0
        if self.duty == 1 or self.slotted:
            return max(radio.listen_ma, radio.full_current_ma, radio.sleep_ma) * radio.volts / 1000
        # With a margin for the frames that wake a sampling radio.
        return (radio.sleep_ma + 8 * self.duty * radio.listen_ma) * radio.volts / 1000

    def _transmit_charge(self, transmit_us: float) -> float:
        booked_us, charge = self._booked
        return charge + self._transmit_ma * (transmit_us - booked_us)
