"""A node's radio, as its MAC sees it."""

import math
from collections.abc import Callable, Sequence

from sim.clock import FIRST, Clock
from sim.frames import BROADCAST, CellAddress, Frame, SlotTiming
from sim.radio.allowance import Allowance
from sim.radio.energy import EnergyMeter
from sim.radio.first_order import Amplifier
from sim.radio.medium import Medium, Receiver, ignore
from sim.radio.reception import ASLEEP, DEAD, LISTENING, NEVER, SAMPLING, SLOTTED
from sim.radio.slots import NO_CELL, listening_share
from sim.settings import InputError
from sim.trace.events.radio import DUTY_CYCLE, GAVE_UP, HELD_BACK


class _Life:
    """Owns a radio's scheduled calls from a boot to a death."""

    alive = True


class Transceiver:
    """Half-duplex: deaf from the turnaround before its own frame to the turnaround after it.

    It keeps the legal duty cycle, whatever its MAC does, and through restarts. A frame for which
    no air time is left waits, unless it is of use only now, as an ACK or in its slot.
    """

    __slots__ = (
        *("_channel", "_clock", "_copies", "_duty", "_frame", "_frame_us", "_id", "_life"),
        *("_ack_delay_us", "_medium", "_mode", "_pace", "_power_dbm", "_retune_due", "_then"),
        *("_allowance", "airtimes_us", "meter", "profile", "turnaround_us"),
    )

    def __init__(
        self,
        node: int,
        clock: Clock,
        medium: Medium,
        pace: float = 1.0,
    ) -> None:
        """`pace` is the rate of the node's clock, by which it times its channel checks."""
        self.profile = medium.profile
        self.airtimes_us = medium.airtimes_us
        self.turnaround_us = self.profile.turnaround_symbols * self.profile.symbol_us
        self.meter = EnergyMeter(clock, self.profile, self._woken_us)
        self._allowance = Allowance(self.profile.duty_cycle) if self.profile.duty_cycle else None
        self._id = node
        self._clock = clock
        self._medium = medium
        self._pace = pace
        self._channel = self.profile.first_channel
        self._life = _Life()
        self._mode = DEAD
        self._duty: float | None = None
        self._frame: Frame | None = None
        self._then: Callable[[], object] | None = None
        self._frame_us = self._copies = self._ack_delay_us = 0
        self._retune_due = False
        self._power_dbm = self.profile.power_dbm

    @property
    def power_dbm(self) -> float:
        """The transmit power; it can be set to anything up to the profile's."""
        return self._power_dbm

    @power_dbm.setter
    def power_dbm(self, power_dbm: float) -> None:
        if not -100 <= power_dbm <= self.profile.power_dbm:
            raise ValueError(f"Transmit power runs from -100 to {self.profile.power_dbm} dBm")
        if power_dbm != self._power_dbm:
            self._power_dbm = power_dbm
            self._retune()

    @property
    def channel(self) -> int:
        """The channel that it listens and sends on. Changing it ends a reception."""
        return self._channel

    @channel.setter
    def channel(self, channel: int) -> None:
        first, count = self.profile.first_channel, self.profile.channels
        if channel not in range(first, first + count):
            raise ValueError(f"This radio's channels are {first} to {first + count - 1}")
        if channel != self._channel:
            self._channel = channel
            self._retune()

    def _retune(self) -> None:
        """Applies the power and the channel: now, or when the frame under way has ended."""
        self._retune_due = self._frame is not None
        if self._retune_due:
            return
        self._medium.radios["power_db"][self._id] = self._power_dbm - self.profile.power_dbm
        self.meter.set_power(self._power_dbm)
        if self._mode != SLOTTED and self._channel != self._medium.radios["channel"][self._id]:
            self._medium.tune(self._id, self._channel)

    @property
    def amplifier(self) -> Amplifier:
        """What a first-order radio knows of distances."""
        if self._medium.tariff is None:
            raise InputError("A protocol sets its power by distance: it needs radio=first-order.")
        return self._medium.tariff.amplifiers[self._id]

    @property
    def is_sending(self) -> bool:
        return self._frame is not None

    def on_frame(
        self, receiver: Receiver, *, broadcasts: bool = False, overhear: bool = False
    ) -> None:
        """Calls `receiver(frame, rssi_dbm)` for each frame that is addressed to this node.

        Broadcasts go straight to the handlers of `node.on`, unless `broadcasts` asks for them.
        `overhear` adds the frames that are addressed to others.
        """
        self._medium.connect(self._id, receiver, broadcasts=broadcasts, overhear=overhear)

    def is_clear(self) -> bool:
        """The verdict of a clear-channel assessment that ends now."""
        if self._mode != LISTENING:
            raise RuntimeError("The radio must listen() to assess the channel")
        return self._medium.is_clear(self._id, self._clock.now_us)

    def legal_wait_us(self, frame: Frame, copies: int = 1) -> int:
        """How long, by the node's clock, until the legal duty cycle has room for a frame."""
        if self._allowance is None:
            return 0
        airtime_us = copies * self.airtimes_us[frame.size_bytes]
        wait_us = self._allowance.wait_us(self._clock.now_us, airtime_us, frame.is_ack)
        return wait_us and math.ceil(wait_us * self._pace) + 1

    def hold_back(self, frame: Frame, copies: int = 1) -> int:
        """`legal_wait_us` for a MAC that will wait so long. The trace shows the wait."""
        if wait_us := self.legal_wait_us(frame, copies):
            self._medium.record(HELD_BACK, frame, wait_us=wait_us)
        return wait_us

    def _withholds(self, frame: Frame, copies: int = 1) -> bool:
        """Drops a frame that cannot wait, if it would have to."""
        if is_over := self.legal_wait_us(frame, copies) > 0:
            self._medium.record(GAVE_UP, frame, reason=DUTY_CYCLE, attempt=frame.attempt - 1)
        return is_over

    def transmit(
        self, frame: Frame, then: Callable[[], object] | None = None, copies: int = 1
    ) -> None:
        """Turns around, sends `copies` of a frame back to back, and calls `then` at their end."""
        if self._frame is not None or self._mode != LISTENING:
            raise RuntimeError(
                "The radio can transmit only while it listens, one frame at a time. A frame that "
                "waits for the legal duty cycle counts too"
            )
        frame_us = self.airtimes_us.get(frame.size_bytes)
        if frame_us is None or frame.source != self._id or copies < 1:
            raise ValueError(
                f"A frame is from its own node, with 1 to {self.profile.max_frame_bytes} bytes"
            )
        if self._allowance and frame.is_ack and self._withholds(frame, copies):
            if then:
                self._clock.call(self.turnaround_us, then, self._life)
            return
        self._frame, self._then = frame, then
        self._frame_us, self._copies = frame_us, copies
        if self._allowance:
            self._await_allowance(self._allowance, frame)
        else:
            self._turn_around()

    def _await_allowance(self, allowance: Allowance, frame: Frame) -> None:
        if wait_us := self.hold_back(frame, self._copies):
            self._clock.call(wait_us, lambda: self._await_allowance(allowance, frame), self._life)
        else:
            from_us = self._clock.now_us + self.turnaround_us
            allowance.book(from_us, self._copies * self._frame_us, frame.is_ack)
            self._turn_around()

    def _turn_around(self) -> None:
        clock, turnaround_us = self._clock, self.turnaround_us
        end_us = turnaround_us + self._copies * self._frame_us
        self.meter.sending_from_us = from_us = clock.now_us + turnaround_us
        self._medium.set_mode(self._id, clock.now_us, self._mode, from_us + end_us)
        clock.call(turnaround_us, self._begin, self._life)
        clock.call(end_us, self._end, self._life, FIRST)

    def listen(self) -> None:
        self._set_mode(LISTENING, 1)

    def sleep(self) -> None:
        """Stops receiving. A frame that is being sent goes out first."""
        self._set_mode(ASLEEP, 0)

    @property
    def wake_dbm(self) -> float:
        """The weakest signal that a channel check notices; by default any that it can lock on."""
        wake = float(self._medium.radios["wake"][self._id])
        return self.profile.noise_dbm + 10 * math.log10(wake) if wake else -math.inf

    @wake_dbm.setter
    def wake_dbm(self, wake_dbm: float) -> None:
        self._medium.radios["wake"][self._id] = 10 ** ((wake_dbm - self.profile.noise_dbm) / 10)

    @property
    def edge_dbm(self) -> float:
        """The power at which half of lone frames get through, a sleeping radio's check included."""
        return max(self.profile.edge_dbm, self.wake_dbm)

    def sample(self, period_us: int, phase_us: int, check_us: int) -> None:
        """Sleeps, but checks the channel for `check_us` at `phase_us` into every period.

        A check that falls in a train of copies keeps the radio awake for the next whole copy,
        which is handed over when the train ends.
        """
        if not 0 < check_us < period_us:
            raise ValueError("A channel check must take some time, and less than its period")
        self._medium.check_periods_us[self._id] = period_us / self._pace
        self._medium.check_phases_us[self._id] = phase_us / self._pace
        self._set_mode(SAMPLING, check_us / period_us)

    def follow(
        self,
        timing: SlotTiming,
        hopping: Sequence[int],
        cells: Sequence[CellAddress],
        capture_db: float | None = None,
    ) -> None:
        """Sleeps, but listens in `cells`: in the first of them, where several share a slot.

        Call `align` too. With `capture_db`, a frame must be that much stronger than each other one.
        """
        medium, grid = self._medium, self._medium.grids[self._id]
        medium.plan(self._id, hopping, cells)
        grid.slot_us, grid.guard_us = timing.slot_us / self._pace, timing.guard_us
        grid.ack_delay_us = self._ack_delay_us = timing.ack_delay_us
        grid.ack_wait_us = timing.ack_wait_us
        if self._mode != SLOTTED:
            grid.held_until_us = grid.booked_asn = NEVER
            medium.set_mode(self._id, self._clock.now_us, SLOTTED, NEVER)
        medium.radios["capture"][self._id] = 0 if capture_db is None else 10 ** (capture_db / 10)
        self._mode, self.meter.slotted = SLOTTED, True
        self._duty = listening_share(cells) * timing.guard_us / timing.slot_us
        self.meter.switch(self._duty)

    def align(self, origin_us: int) -> None:
        """Says when, by the node's clock, the frames of slot 0 were due."""
        self._medium.origins_us[self._id] = origin_us / self._pace

    def transmit_in_slot(self, frame: Frame, asn: int) -> int:
        """Sends at once in `frame.cell`, then listens for a unicast's ACK. Returns the air time."""
        assert frame.cell is not None
        if self._take_slot(frame, asn, frame.cell[2], 0):
            self._begin()
        return self.airtimes_us[frame.size_bytes]

    def acknowledge(self, ack: Frame) -> None:
        """Answers the frame that has just ended, in its slot and on its channel."""
        if self._take_slot(ack, 0, NO_CELL, self._ack_delay_us):
            self._clock.call(self._ack_delay_us, self._begin, self._life)

    def _take_slot(self, frame: Frame, asn: int, channel_offset: int, delay_us: int) -> bool:
        if self._frame is not None or self._mode != SLOTTED:
            raise RuntimeError("The radio must follow() slots, and sends one frame at a time")
        now_us, frame_us = self._clock.now_us, self.airtimes_us[frame.size_bytes]
        if self._allowance:
            if self._withholds(frame):
                return False
            self._allowance.book(now_us + delay_us, frame_us, frame.is_ack)
        self._frame, self._frame_us, self._copies, self._then = frame, frame_us, 1, None
        self.meter.sending_from_us = now_us + delay_us
        wants_ack = frame.destination != BROADCAST and channel_offset != NO_CELL
        self._medium.take_slot(self._id, now_us, frame_us, asn, channel_offset, wants_ack)
        self._clock.call(delay_us + frame_us, self._end, self._life, FIRST)
        return True

    def power_off(self) -> None:
        """For the world: the node has died. A frame on the air is cut short."""
        frame, self._frame, meter = self._frame, None, self.meter
        self._life.alive, self._life = False, _Life()
        if frame is not None and self._clock.now_us >= meter.sending_from_us:
            airtime_us = self._clock.now_us - int(meter.sending_from_us)
            meter.transmit_us += airtime_us
            self._medium.end(frame, airtime_us, False)
        meter.sending_from_us = math.inf
        self.on_frame(ignore)
        self._power_dbm, self._channel = self.profile.power_dbm, self.profile.first_channel
        self.wake_dbm = -math.inf
        self._retune()
        self._set_mode(DEAD, None)

    def _set_mode(self, mode: int, duty: float | None) -> None:
        self._mode, self._duty = mode, duty
        self._medium.set_mode(self._id, self._clock.now_us, mode, NEVER)
        if self.meter.slotted:  # slots have left it on some channel of theirs
            self.meter.slotted, self._medium.radios["capture"][self._id] = False, 0
            self.meter.switch(duty)
            self._retune()
        elif self._frame is None:
            self.meter.switch(duty)

    def _begin(self) -> None:
        medium, now_us = self._medium, self._clock.now_us
        while True:
            if medium.links.has_extra_loss:
                channel = int(medium.radios["channel"][self._id])
                medium.links.update_extra_loss(self._id, channel, now_us)
            if medium.begin(self._id, now_us, self._frame_us, self._copies):
                return
            medium.make_ready()

    def _end(self) -> None:
        frame, then, meter = self._frame, self._then, self.meter
        assert frame is not None
        airtime_us = self._copies * self._frame_us
        self._frame = None
        meter.transmit_us += airtime_us
        meter.sending_from_us = math.inf
        if self._mode != LISTENING and self._mode != SLOTTED:
            meter.switch(self._duty)
        if self._retune_due:
            self._retune()
        self._medium.end(frame, airtime_us, True)
        if then is not None:
            then()

    def _woken_us(self) -> int:
        return int(self._medium.woken_us[self._id])
