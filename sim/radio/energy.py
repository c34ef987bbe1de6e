"""Energy as time in state × current × voltage, and the battery that it drains."""

import math
from collections.abc import Callable

from sim.clock import Clock
from sim.radio.profiles import RadioProfile


class EnergyMeter:
    """One radio's account.

    While powered, the radio is awake for the share `duty` of the time: 1 when it listens, 0 when
    it sleeps, and a little when it samples. `woken_us` tells how long frames have kept a sampling
    radio awake on top of that. Transmitting is a part of being awake, which the radio books in
    `transmit_us` at a frame's end; `sending_from_us` is the start of the frame under way.
    """

    __slots__ = (
        *("_alarm_us", "_awake_us", "_clock", "_duty", "_guarded", "_on_empty", "_powered_us"),
        *("_profile", "_since_us", "_woken_us", "capacity_j", "sending_from_us", "transmit_us"),
    )

    def __init__(
        self,
        clock: Clock,
        profile: RadioProfile,
        capacity_j: float | None,
        woken_us: Callable[[], int],
        on_empty: Callable[[], None],
    ) -> None:
        self.capacity_j = capacity_j
        self.transmit_us = 0
        self.sending_from_us = math.inf
        self._clock = clock
        self._profile = profile
        self._woken_us = woken_us
        self._on_empty = on_empty
        self._duty: float | None = None
        self._since_us = self._powered_us = 0
        self._awake_us = 0.0
        self._alarm_us = math.inf
        self._guarded = capacity_j is None

    def switch(self, duty: float | None) -> None:
        """Sets the share of time awake from now on, or None for a radio that is off."""
        now_us = self._clock.now_us
        if self._duty is not None:
            self._powered_us += now_us - self._since_us
            self._awake_us += self._duty * (now_us - self._since_us)
        self._duty, self._since_us = duty, now_us
        if not self._guarded:
            self._watch()

    def times_us(self) -> tuple[float, float, float]:
        """The time spent listening, transmitting and asleep."""
        now_us = self._clock.now_us
        open_us = 0 if self._duty is None else now_us - self._since_us
        powered_us = self._powered_us + open_us
        awake_us = min(self._awake_us + (self._duty or 0) * open_us + self._woken_us(), powered_us)
        transmit_us = self.transmit_us + max(now_us - self.sending_from_us, 0)
        return awake_us - transmit_us, transmit_us, powered_us - awake_us

    def energies_j(self) -> tuple[float, float, float]:
        """The energy spent listening, transmitting and asleep: never more than there was."""
        radio = self._profile
        listen_us, transmit_us, sleep_us = self.times_us()
        charges = radio.listen_ma * listen_us, radio.transmit_ma * transmit_us
        listen, transmit, sleep = *charges, radio.sleep_ma * sleep_us
        joules = radio.volts * 1e-9
        if self.capacity_j is not None and (listen + transmit + sleep) * joules > self.capacity_j:
            joules = self.capacity_j / (listen + transmit + sleep)
        return listen * joules, transmit * joules, sleep * joules

    def remaining_j(self) -> float:
        if self.capacity_j is None:
            return math.inf
        remaining = self.capacity_j - sum(self.energies_j())
        return remaining if remaining > self.capacity_j * 1e-12 else 0.0

    def _watch(self) -> None:
        """Sets an alarm for the earliest time at which the battery can run out.

        An awake radio is guarded: its alarm holds whatever it does, so frames need no new one.
        """
        radio, duty = self._profile, self._duty
        if duty is None:
            return
        self._guarded = duty == 1
        if self._guarded:
            milliamps = max(radio.listen_ma, radio.transmit_ma, radio.sleep_ma)
        else:  # with a margin for the frames that wake a sampling radio
            milliamps = radio.sleep_ma + 8 * duty * radio.listen_ma
        if milliamps:
            left_us = math.ceil(self.remaining_j() / (milliamps * radio.volts * 1e-9))
            if self._clock.now_us + left_us < self._alarm_us:
                self._alarm_us = self._clock.now_us + left_us
                self._clock.call(left_us, self._check, self._clock)

    def _check(self) -> None:
        if self._clock.now_us == self._alarm_us:
            self._alarm_us, self._guarded = math.inf, False
            if self._duty is not None and not self.remaining_j():
                self._on_empty()
            else:
                self._watch()
