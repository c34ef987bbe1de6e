"""A node's store of energy, what draws on it, and the sun that fills it."""

import math
from collections.abc import Callable

from sim.clock import US_PER_S, Clock
from sim.radio.energy import EnergyMeter

PROCESSOR, SENSOR, SELF_DISCHARGE = range(3)


class Battery:
    """`capacity_j` is infinite on mains power, where only the accounts matter.

    The radio keeps its own meter. The other consumers, and the sun, are steady between changes.
    """

    __slots__ = (
        *("_alarm_us", "_clock", "_harvested_j", "_meter", "_on_empty", "_since_us", "_solar_w"),
        *("_credit_j", "_lumps_j", "_spent_j", "_watched_w", "_watts", "capacity_j"),
    )

    def __init__(
        self, clock: Clock, capacity_j: float, meter: EnergyMeter, on_empty: Callable[[], None]
    ) -> None:
        self.capacity_j = capacity_j
        self._clock = clock
        self._meter = meter
        self._on_empty = on_empty
        self._watts, self._spent_j = [0.0] * 3, [0.0] * 3
        self._solar_w = self._harvested_j = 0.0
        self._lumps_j = [0.0, 0.0]
        self._credit_j = 0.0  # what lumps may take before the alarm has to be set anew
        self._since_us = 0
        self._alarm_us = math.inf
        self._watched_w = 0.0  # the alarm holds for any draw up to this
        self._watch()

    def draw(self, consumer: int, watts: float) -> None:
        """Sets a consumer's power from now on."""
        if watts != self._watts[consumer]:
            self._settle()
            self._watts[consumer] = watts
            self._watch()

    def spend(self, state: int, joules: float) -> float:
        """Takes a lump for the radio's listening (0) or sending (1), and gives what it could."""
        if joules < self._credit_j and not self._solar_w:
            self._credit_j -= joules
            self._lumps_j[state] += joules
            return joules
        self._settle()
        joules = min(joules, self.remaining_j())
        self._lumps_j[state] += joules
        self._credit_j, self._watched_w = self.remaining_j() / 2, 0.0
        if self._credit_j:
            self._watch()
        else:
            self._alarm_us = self._clock.now_us
            self._clock.call(0, self._check, self._clock)
        return joules

    def shine(self, watts: float) -> None:
        """Sets the solar power from now on. What a full battery cannot take is lost."""
        self._settle()
        self._solar_w = watts
        self._watch()

    def accounts_j(self) -> tuple[list[float], float]:
        """What each consumer has spent, the radio's three states first; and what was harvested."""
        elapsed_s = (self._clock.now_us - self._since_us) / US_PER_S
        listen_j, transmit_j, sleep_j = self._meter.energies_j()
        spent_j = [listen_j + self._lumps_j[0], transmit_j + self._lumps_j[1], sleep_j]
        spent_j += self._steady_j(elapsed_s)
        total_j = sum(spent_j)
        harvested_j = min(self._harvested_j + self._solar_w * elapsed_s, total_j)
        if total_j > (available_j := self.capacity_j + harvested_j):  # by the last microsecond
            spent_j = [joules * available_j / total_j for joules in spent_j]
        return spent_j, harvested_j

    def remaining_j(self) -> float:
        if self.capacity_j == math.inf:
            return math.inf
        spent_j, harvested_j = self.accounts_j()
        remaining_j = self.capacity_j + harvested_j - sum(spent_j)
        return remaining_j if remaining_j > (self.capacity_j + harvested_j) * 1e-12 else 0.0

    def _settle(self) -> None:
        elapsed_s = (self._clock.now_us - self._since_us) / US_PER_S
        if self._solar_w:
            self._harvested_j = self.accounts_j()[1]
        self._spent_j, self._since_us = self._steady_j(elapsed_s), self._clock.now_us

    def _steady_j(self, elapsed_s: float) -> list[float]:
        """What the consumers other than the radio have spent."""
        spent_j, watts = self._spent_j, self._watts
        return [
            spent_j[PROCESSOR] + watts[PROCESSOR] * elapsed_s,
            spent_j[SENSOR] + watts[SENSOR] * elapsed_s,
            spent_j[SELF_DISCHARGE] + watts[SELF_DISCHARGE] * elapsed_s,
        ]

    def _watch(self) -> None:
        """Sets an alarm for the earliest time at which the battery can run out.

        One that was set with the radio awake holds whatever the radio does, and needs no renewal.
        """
        if self.capacity_j == math.inf:
            return
        self._meter.on_switch = None if self._meter.duty == 1 else self._watch
        watts = self._meter.peak_w() + sum(self._watts) - self._solar_w
        if watts <= self._watched_w:
            return
        self._watched_w = watts
        left_j = self.remaining_j()
        self._credit_j = min(self._credit_j, left_j / 2)
        if (left_us := (left_j - self._credit_j) / watts * US_PER_S) < 2**62:
            due_us = self._clock.now_us + math.ceil(left_us)
            if due_us < self._alarm_us:
                self._alarm_us = due_us
                self._clock.call(due_us - self._clock.now_us, self._check, self._clock)

    def _check(self) -> None:
        if self._clock.now_us != self._alarm_us:
            return
        if not self.remaining_j():
            self._on_empty()
            self.draw(SELF_DISCHARGE, 0)
        self._alarm_us, self._watched_w = math.inf, 0.0
        self._watch()
