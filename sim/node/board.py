"""What outlasts a node's restarts: its radio, clock, battery and processor."""

import math
from collections.abc import Callable

from sim.clock import US_PER_S, Clock, Owner
from sim.node.battery import PROCESSOR, SELF_DISCHARGE, SENSOR, Battery
from sim.node.clock import DriftingClock, LocalClock
from sim.node.hardware import YEAR_S, Hardware
from sim.radio.medium import Medium
from sim.radio.transceiver import Transceiver


class Board:
    """`drift_ppm` is the truth about its clock, and `hardware` what its data sheet says."""

    __slots__ = ("_busy_until_us", "_true_clock", "battery", "clock", "hardware", "radio")

    def __init__(
        self,
        node: int,
        clock: Clock,
        medium: Medium,
        hardware: Hardware,
        *,
        drift_ppm: float,
        battery_j: float | None,
        on_empty: Callable[[], None],
    ) -> None:
        pace = 1 + drift_ppm * 1e-6
        self.hardware = hardware
        self.clock: LocalClock = DriftingClock(clock, pace) if drift_ppm else clock
        self.radio = Transceiver(node, clock, medium, pace)
        self.battery = Battery(clock, battery_j or math.inf, self.radio.meter, on_empty)
        self._true_clock = clock
        self._busy_until_us = 0

    def power_on(self) -> None:
        battery, hardware = self.battery, self.hardware
        self.radio.listen()
        battery.draw(PROCESSOR, hardware.idle_w)
        battery.draw(SENSOR, hardware.sensor_w)
        if battery.capacity_j < math.inf:
            yearly_j = hardware.self_discharge_per_year * battery.capacity_j
            battery.draw(SELF_DISCHARGE, yearly_j / YEAR_S)

    def power_off(self) -> None:
        self.radio.power_off()
        self.battery.draw(PROCESSOR, 0)
        self.battery.draw(SENSOR, 0)
        self._busy_until_us = 0

    def compute(self, cycles: float, done: Callable[[], object], owner: Owner) -> None:
        """Jobs run one after another. The radio's own work takes none of the processor's time."""
        clock, hardware = self._true_clock, self.hardware
        start_us = max(self._busy_until_us, clock.now_us)
        self._busy_until_us = start_us + round(cycles / hardware.processor_hz * US_PER_S)

        def finish() -> None:
            if clock.now_us >= self._busy_until_us:
                self.battery.draw(PROCESSOR, hardware.idle_w)
            done()

        self.battery.draw(PROCESSOR, hardware.processor_w)
        clock.call(self._busy_until_us - clock.now_us, finish, owner)
