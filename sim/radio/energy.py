"""Energy as time in state × current × voltage, and the battery that it drains."""

import math
from collections.abc import Callable

from sim.clock import Clock
from sim.radio.profiles import RadioProfile

LISTEN, TRANSMIT, SLEEP, SAMPLE, OFF = range(5)


class EnergyMeter:
    """One radio's account. SAMPLE is sleep with brief checks, which take the share `duty` of it.

    `woken_us` tells how long the medium has kept the sampling radio awake for frames.
    """

    __slots__ = (
        *("_alarm_us", "_clock", "_on_empty", "_profile", "_since_us", "_spent_us", "_woken_us"),
        *("capacity_j", "duty", "state"),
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
        self.state = OFF
        self.duty = 0.0
        self._clock = clock
        self._profile = profile
        self._woken_us = woken_us
        self._on_empty = on_empty
        self._spent_us = [0.0] * 5
        self._since_us = 0
        self._alarm_us = math.inf

    def switch(self, state: int) -> None:
        now_us, spent_us = self._clock.now_us, self._spent_us
        if self.state == SAMPLE:
            spent_us[LISTEN] += self.duty * (now_us - self._since_us)
            spent_us[SLEEP] += (1 - self.duty) * (now_us - self._since_us)
        else:
            spent_us[self.state] += now_us - self._since_us
        self.state, self._since_us = state, now_us
        if self.capacity_j is not None and state != OFF:
            self._watch()

    def times_us(self) -> tuple[float, float, float]:
        """The time spent listening, transmitting and asleep."""
        listen, transmit, sleep, sample, _ = (
            self._clock.now_us - self._since_us if state == self.state else 0.0
            for state in range(5)
        )
        listen += self._spent_us[LISTEN] + self.duty * sample
        sleep += self._spent_us[SLEEP] + (1 - self.duty) * sample
        woken = min(self._woken_us(), sleep)
        return listen + woken, transmit + self._spent_us[TRANSMIT], sleep - woken

    def energies_j(self) -> tuple[float, float, float]:
        """The energy spent listening, transmitting and asleep: never more than there was."""
        listen, transmit, sleep = (
            time_us * self._joules_per_us(state) for state, time_us in enumerate(self.times_us())
        )
        total = listen + transmit + sleep
        share = 1.0 if self.capacity_j is None or not total else min(1.0, self.capacity_j / total)
        return listen * share, transmit * share, sleep * share

    def remaining_j(self) -> float:
        if self.capacity_j is None:
            return math.inf
        remaining = self.capacity_j - sum(self.energies_j())
        return remaining if remaining > self.capacity_j * 1e-12 else 0.0

    def _joules_per_us(self, state: int) -> float:
        radio = self._profile
        sample_ma = self.duty * radio.listen_ma + (1 - self.duty) * radio.sleep_ma
        milliamps = (radio.listen_ma, radio.transmit_ma, radio.sleep_ma, sample_ma, 0.0)[state]
        return milliamps * radio.volts * 1e-9

    def _watch(self) -> None:
        """Keeps one alarm set, no later than the battery can run out in the present state."""
        rate = self._joules_per_us(self.state)
        if not rate:
            return
        left_us = self.remaining_j() / rate
        if self.state == SAMPLE:
            left_us /= 8  # frames wake a sampling radio without telling this meter
        if self._clock.now_us + math.ceil(left_us) < self._alarm_us:
            # Early, so that most later changes of state need no new alarm.
            delay_us = math.ceil(left_us / 2)
            self._alarm_us = self._clock.now_us + delay_us
            self._clock.call(delay_us, self._check)

    def _check(self, _: object) -> None:
        if self._clock.now_us != self._alarm_us:
            return
        self._alarm_us = math.inf
        if self.state != OFF and not self.remaining_j():
            self._on_empty()
        else:
            self._watch()
