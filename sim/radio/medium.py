"""The one shared medium: it carries frames to receivers, and records their fate."""

import math
from collections.abc import Callable

import numpy as np

from sim.clock import Clock
from sim.frames import BROADCAST, Frame
from sim.kernels import bind
from sim.radio import reception
from sim.radio.links import Links
from sim.radio.profiles import RadioProfile
from sim.radio.propagation import Records
from sim.radio.reception import NONE
from sim.streams import Streams
from sim.trace.events import radio as events
from sim.trace.writer import TraceWriter
from sim.world.motion import Motion

Receiver = Callable[[Frame, int], None]

_REASONS = {
    reception.RECEIVED: None,
    reception.WEAK: events.TOO_WEAK,
    reception.COLLIDED: events.COLLISION,
    reception.BUSY: events.RECEIVER_BUSY,
    reception.SENDING: events.RECEIVER_SENDING,
    reception.SLEPT: events.RECEIVER_ASLEEP,
    reception.LIFELESS: events.RECEIVER_DEAD,
    reception.CUT_SHORT: events.SENDER_DIED,
    reception.JAMMED: events.JAMMED,
}
_NO_ADDRESSEE = (None, None, None, None)
_OUT_OF_REACH = (events.TOO_WEAK, None, None, None)


def ignore(frame: Frame, rssi_dbm: int) -> None:
    """The receiver of a radio that no MAC listens to."""


class Medium:
    def __init__(
        self,
        clock: Clock,
        trace: TraceWriter,
        streams: Streams,
        profile: RadioProfile,
        links: Links,
        motion: Motion,
    ) -> None:
        self.profile = profile
        self.links = links
        self.receivers: list[Receiver] = [ignore] * len(motion)
        self.overhearing: set[int] = set()
        self.radios: Records = np.zeros(len(motion), reception.RADIO)
        for name in ("incoming", "locked", "outgoing"):
            self.radios[name] = NONE
        self.radios["loud_us"] = self.radios["deaf_until_us"] = -(2**62)
        self._clock = clock
        self._trace = trace
        self._legs = motion.legs
        self._jammers: dict[int, list[float]] = {}
        self._air = _air(profile, streams, trace.every_receiver)
        self._signals: Records = np.zeros(0, reception.SIGNAL)
        self._decoded = np.zeros(2 * len(motion), np.int64)
        self._fates = np.zeros((len(motion), 5), np.int64)
        self._grow()

    def begin(self, sender: int, frame_us: int, copies: int, power_scale: float) -> None:
        now_us = self._clock.now_us
        if now_us > self.links.stale_us:
            self.links.rebuild(now_us)
            self._bind()
        while not self._begin(sender, now_us, frame_us, copies, power_scale):
            self._grow()

    def end(self, frame: Frame, airtime_us: int, *, whole: bool = True) -> None:
        """Records the frame, then hands it to those who decoded it and care."""
        sender, addressee, message = frame.source, frame.destination, frame.message
        receptions, reports = self._end(sender, addressee, self._clock.now_us, whole)
        fates = {}
        if reports:
            for node, fate, rssi_dbm, sinr, interferer in self._fates[:reports].tolist():
                culprit = None if interferer == NONE else interferer
                fates[node] = (_REASONS[fate], rssi_dbm, sinr / 100, culprit)
        packet = message.carried()
        packet_id = packet.id if packet else None
        unicast = addressee != BROADCAST
        outcome = fates.get(addressee, _OUT_OF_REACH) if unicast else _NO_ADDRESSEE
        self._trace.write(
            events.SENT,
            sender,
            packet_id,
            addressee if unicast else None,
            type(message).__name__,
            message.purpose,
            frame.size_bytes,
            airtime_us,
            frame.sequence,
            frame.attempt,
            receptions,
            *outcome,
        )
        if self._trace.every_receiver:
            for node, fate in fates.items():
                self._trace.write(events.HEARD, node, packet_id, sender, *fate)

        receivers = self.receivers
        if unicast and not self.overhearing:
            if outcome[0] is None:
                receivers[addressee](frame, fates[addressee][1])
            return
        decoded = iter(self._decoded[: 2 * receptions].tolist())
        for node in decoded:
            rssi_dbm = next(decoded)
            if not unicast or node == addressee or node in self.overhearing:
                receivers[node](frame, rssi_dbm)

    def jam(self, node: int, power_dbm: float, *, on: bool) -> float | None:
        """Adds or removes steady interference at a node, and returns the total in dBm."""
        jammers = self._jammers.setdefault(node, [])
        (jammers.append if on else jammers.remove)(power_dbm)
        power = sum((10 ** ((dbm - self.profile.noise_dbm) / 10) for dbm in jammers), 0.0)
        reception.jam(self._air, self.radios, self._signals, node, self._clock.now_us, power)
        return self.profile.noise_dbm + 10 * math.log10(power) if power else None

    def _grow(self) -> None:
        """Doubles the pool of signals, and chains the new ones in front of the free ones."""
        size, air = len(self._signals), self._air[0]
        fresh: Records = np.zeros(max(size, 1024), reception.SIGNAL)
        fresh["sibling"] = size + 1 + np.arange(len(fresh))
        fresh["sibling"][-1] = air["free"]
        air["free"] = size
        air["spare"] += len(fresh)
        self._signals = np.concatenate([self._signals, fresh])
        self._bind()

    def _bind(self) -> None:
        state = (self._air, self.radios, self._signals)
        paths = (self.links.channel, self._legs, self.links.starts, self.links.records)
        self._begin = bind(reception.begin, state + paths, 0, 0, 0, 0, 0.0)
        self._end = bind(reception.end, (*state, self._decoded, self._fates), 0, 0, 0, True)
        self.is_clear: Callable[[int, int], bool] = bind(reception.is_clear, state, 0, 0)
        self.retune: Callable[[int, int, int, int], None] = bind(
            reception.retune, state, 0, 0, 0, 0
        )


def _air(profile: RadioProfile, streams: Streams, every_receiver: bool) -> Records:
    airs: Records = np.zeros(1, reception.AIR)
    air = airs[0]
    air["key"] = streams.key("frames")
    air["free"] = NONE
    air["every_receiver"] = every_receiver
    air["cca_us"] = profile.cca_symbols * profile.symbol_us
    air["noise_dbm"] = profile.noise_dbm
    air["lock"] = 10 ** (profile.lock_db / 10)
    air["cca"] = 10 ** ((profile.cca_dbm - profile.noise_dbm) / 10)
    air["cutoff"] = 10 ** (profile.cutoff_db / 10)
    air["bits_per_us"] = profile.bit_rate / 1e6
    steps = np.arange(reception.CURVE_STEPS + 1)
    sinr_db = reception.CURVE_FROM_DB + steps / reception.CURVE_STEPS_PER_DB
    air["log_bit_success"] = np.log1p(-profile.bit_errors(10 ** (sinr_db / 10)))
    return airs
