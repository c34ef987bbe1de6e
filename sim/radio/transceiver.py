"""A node's radio, as its MAC sees it."""

from collections.abc import Callable

import simpy

from sim.clock import FIRST, Clock
from sim.frames import Frame
from sim.radio import energy, reception
from sim.radio.energy import EnergyMeter
from sim.radio.medium import Medium, Receiver, ignore

_ENERGY_STATES = {
    reception.LISTENING: energy.LISTEN,
    reception.SAMPLING: energy.SAMPLE,
    reception.ASLEEP: energy.SLEEP,
    reception.DEAD: energy.OFF,
}


class Transceiver:
    """Half-duplex: deaf from the turnaround before its own frame to the turnaround after it."""

    __slots__ = (
        *("_clock", "_copies", "_ending", "_frame", "_frame_us", "_id", "_medium", "_mode"),
        *("_power_dbm", "_power_scale", "_start_us", "meter", "profile", "turnaround_us"),
    )

    def __init__(
        self,
        node: int,
        clock: Clock,
        medium: Medium,
        battery_j: float | None,
        on_empty: Callable[[], None],
    ) -> None:
        self.profile = medium.profile
        self.turnaround_us = self.profile.turnaround_symbols * self.profile.symbol_us
        self.meter = EnergyMeter(clock, self.profile, battery_j, self._woken_us, on_empty)
        self._id = node
        self._clock = clock
        self._medium = medium
        self._mode = reception.DEAD
        self._frame: Frame | None = None
        self._ending: simpy.Event | None = None
        self._start_us = self._frame_us = self._copies = 0
        self._power_dbm, self._power_scale = self.profile.power_dbm, 1.0

    @property
    def power_dbm(self) -> float:
        """The transmit power; it can be set to anything up to the profile's."""
        return self._power_dbm

    @power_dbm.setter
    def power_dbm(self, power_dbm: float) -> None:
        if not -100 <= power_dbm <= self.profile.power_dbm:
            raise ValueError(f"Transmit power runs from -100 to {self.profile.power_dbm} dBm")
        self._power_dbm = power_dbm
        self._power_scale = 10 ** ((power_dbm - self.profile.power_dbm) / 10)

    @property
    def is_sending(self) -> bool:
        return self._frame is not None

    def on_frame(self, receiver: Receiver, *, overhear: bool = False) -> None:
        """Calls `receiver(frame, rssi_dbm)` for broadcasts and frames to this node, or for all."""
        self._medium.receivers[self._id] = receiver
        if overhear:
            self._medium.overhearing.add(self._id)
        else:
            self._medium.overhearing.discard(self._id)

    def is_clear(self) -> bool:
        """The verdict of a clear-channel assessment that ends now."""
        if self._mode != reception.LISTENING:
            raise RuntimeError("The radio must listen() to assess the channel")
        return self._medium.is_clear(self._id, self._clock.now_us)

    def transmit(self, frame: Frame, copies: int = 1) -> simpy.Event:
        """Turns around, and sends `copies` of a frame back to back. The event is their end."""
        if self._frame is not None or self._mode != reception.LISTENING:
            raise RuntimeError("The radio can transmit only while it listens, one frame at a time")
        if not 0 < frame.size_bytes <= self.profile.max_frame_bytes or frame.source != self._id:
            raise ValueError(
                f"A frame is from its own node, with 1 to {self.profile.max_frame_bytes} bytes"
            )
        clock, now_us = self._clock, self._clock.now_us
        self._frame, self._copies = frame, copies
        self._frame_us = self.profile.airtime_us(frame.size_bytes)
        self._start_us = now_us + self.turnaround_us
        end_us = self._start_us + copies * self._frame_us
        self._medium.retune(self._id, now_us, self._mode, end_us + self.turnaround_us)
        clock.call(self.turnaround_us, self._begin)
        self._ending = clock.call(end_us - now_us, self._end, FIRST)
        return self._ending

    def listen(self) -> None:
        self._set_mode(reception.LISTENING)

    def sleep(self) -> None:
        """Stops receiving. A frame that is being sent goes out first."""
        self._set_mode(reception.ASLEEP)

    def sample(self, period_us: int, phase_us: int, check_us: int) -> None:
        """Sleeps, but checks the channel for `check_us` at `phase_us` into every period.

        A check that falls in a train of copies keeps the radio awake for the next whole copy.
        """
        if not 0 < check_us <= period_us:
            raise ValueError("A channel check must take some time, and at most its period")
        record = self._medium.radios[self._id]
        record["check_period_us"], record["check_phase_us"] = period_us, phase_us
        self.meter.switch(self.meter.state)
        self.meter.duty = check_us / period_us
        self._set_mode(reception.SAMPLING)

    def power_off(self) -> None:
        """For the world: the node has died. A frame on the air is cut short."""
        frame, self._frame, self._ending = self._frame, None, None
        if frame is not None and self.meter.state == energy.TRANSMIT:
            self._medium.end(frame, self._clock.now_us - self._start_us, whole=False)
        self.on_frame(ignore)
        self.power_dbm = self.profile.power_dbm
        self._set_mode(reception.DEAD)

    def _set_mode(self, mode: int) -> None:
        self._mode = mode
        self._medium.retune(self._id, self._clock.now_us, mode, -(2**62))
        if self._frame is None:
            self.meter.switch(_ENERGY_STATES[mode])

    def _begin(self, _: simpy.Event) -> None:
        due = self._frame is not None and self._clock.now_us == self._start_us
        if due and self.meter.state != energy.TRANSMIT:
            self.meter.switch(energy.TRANSMIT)
            self._medium.begin(self._id, self._frame_us, self._copies, self._power_scale)

    def _end(self, ending: simpy.Event) -> None:
        frame = self._frame
        if frame is not None and ending is self._ending:
            self._frame = self._ending = None
            self.meter.switch(_ENERGY_STATES[self._mode])
            self._medium.end(frame, self._copies * self._frame_us)

    def _woken_us(self) -> int:
        return int(self._medium.radios["woken_us"][self._id])
