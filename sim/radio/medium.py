"""The one shared medium: it carries frames to receivers, and records their fate."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sim.clock import Clock
from sim.frames import BROADCAST, CellAddress, Frame
from sim.kernels import bind
from sim.messages import MUTABLE_TYPES, Message, Packet
from sim.radio import reception
from sim.radio.first_order import Tariff
from sim.radio.frame_log import FrameLog
from sim.radio.links import Links, Motion
from sim.radio.profiles import RadioProfile
from sim.radio.propagation import Records
from sim.radio.reception import NEVER, NONE
from sim.radio.slots import GRID
from sim.streams import Streams
from sim.trace.events.kinds import Kind
from sim.trace.events.radio import ALSO_CARRIED
from sim.trace.writer import EVENTS_PER_PART, TraceWriter

Receiver = Callable[[Frame, int], None]


def ignore(*_: object) -> None:
    """The receiver or handler of a node that has none."""


class Medium:
    """`handlers[message_type][node]` is what a node's protocols do with a message."""

    tariff: Tariff | None = None  # the world sets it, for a radio that pays by the bit

    def __init__(
        self,
        clock: Clock,
        trace: TraceWriter,
        streams: Streams,
        profile: RadioProfile,
        links: Links,
        motion: Motion,
    ) -> None:
        nodes = len(motion)
        self.profile = profile
        self.links = links
        sizes = range(1, profile.max_frame_bytes + 1)
        self.airtimes_us = {size: profile.airtime_us(size) for size in sizes}
        self.handlers: dict[type[Message], list[Callable[..., None]]]
        self.handlers = defaultdict(lambda: [ignore] * nodes)
        self.radios: Records = np.zeros(nodes, reception.RADIO)
        for name in ("incoming", "locked", "outgoing"):
            self.radios[name] = NONE
        self.radios["loud_us"] = self.radios["deaf_until_us"] = NEVER
        self.radios["channel"] = profile.first_channel
        self.grids: Records = np.zeros(nodes, GRID)
        # The columns that Python uses for every frame. Such views are ten times as quick to index.
        self.arrivals_us = _view(self.radios["arrived_us"])
        self.woken_us = _view(self.radios["woken_us"])
        self.check_periods_us = _view(self.radios["check_period_us"])
        self.check_phases_us = _view(self.radios["check_phase_us"])
        self.origins_us = _view(self.grids["origin_us"])
        self._plans = np.zeros((nodes, 1))
        self._clock = clock
        self._trace = trace
        self._legs = motion.legs
        self._receivers: list[Receiver] = [ignore] * nodes
        self._taking_broadcasts: set[int] = set()
        self._jammers: dict[int, list[tuple[int | None, float]]] = {}
        self._air = _air(profile, streams, trace.every_receiver)
        self._log = FrameLog(trace, self._air, nodes)
        self._labels = self._log.labels
        self._signals: Records = np.zeros(0, reception.SIGNAL)
        self._decoded = decoded = np.zeros((2, nodes), np.int64)
        self._decoders, self._rssis_dbm = map(_view, decoded)
        self._grow()

    def connect(self, node: int, receiver: Receiver, *, broadcasts: bool, overhear: bool) -> None:
        self._receivers[node] = receiver
        self.radios["overhears"][node] = overhear
        (self._taking_broadcasts.add if broadcasts else self._taking_broadcasts.discard)(node)

    def make_ready(self) -> None:
        """Mends what `begin` refused for: stale links, or too few signals in the pool."""
        if self._clock.now_us > self.links.stale_us:
            self.links.rebuild(self._clock.now_us)
            self._bind()
        else:
            self._grow()

    def end(self, frame: Frame, airtime_us: int, whole: bool) -> None:
        """Records the frame, then hands it to those who decoded it and care."""
        message, trace = frame.message, self._trace
        packets = message.carried()
        if self.tariff:
            copies = airtime_us / self.airtimes_us[frame.size_bytes]
            whole = self.tariff.charge_sender(frame, copies) and whole
        count, trace.unwritten = self._end(
            self._clock.now_us,
            trace.unwritten,
            whole,
            frame.source,
            frame.destination,
            packets[0].id if packets else NONE,
            self._labels[type(message), frame.ack_of, frame.cell],
            frame.size_bytes,
            airtime_us,
            frame.sequence,
            frame.attempt,
        )
        if trace.unwritten >= EVENTS_PER_PART:
            trace.flush()
        if len(packets) > 1:
            self._record_others(frame.source, packets)
        if self.tariff:
            self.tariff.charge_receivers(frame, self._decoders[:count].tolist())
        is_mutable, raw = type(message) in MUTABLE_TYPES, self._taking_broadcasts
        if frame.destination == BROADCAST and not (raw or is_mutable):
            handlers, sender = self.handlers[type(message)], frame.source
            for node, rssi_dbm in zip(self._decoders[:count], self._rssis_dbm):  # noqa: B905
                handlers[node](message, sender, rssi_dbm)
            return
        for place in range(count):
            node, rssi_dbm = self._decoders[place], self._rssis_dbm[place]
            own = replace(frame, message=copy.deepcopy(message)) if is_mutable else frame
            if frame.destination != BROADCAST or node in raw:
                self._receivers[node](own, rssi_dbm)
            else:
                self.handlers[type(message)][node](own.message, frame.source, rssi_dbm)

    def record(self, kind: Kind, frame: Frame, **columns: object) -> None:
        """Records why a frame is not on the air."""
        packets = frame.message.carried()
        self._trace.record(
            kind,
            frame.source,
            packet=packets[0].id if packets else None,
            peer=None if frame.destination == BROADCAST else frame.destination,
            message=type(frame.message).__name__,
            **columns,
        )
        self._record_others(frame.source, packets)

    def _record_others(self, sender: int, packets: Sequence[Packet]) -> None:
        for packet in packets[1:]:
            self._trace.write(ALSO_CARRIED, sender, packet.id, packets[0].id)

    def plan(self, node: int, hopping: Sequence[int], cells: Sequence[CellAddress]) -> None:
        """Notes where a slotted radio listens."""
        steps = [(channel, self._jamming(node, channel)) for channel in hopping]
        row = [number for entry in (*steps, *cells) for number in entry]
        if len(row) > self._plans.shape[1]:
            self._plans = np.pad(self._plans, ((0, 0), (0, len(row))))
            self._bind()
        self._plans[node, : len(row)] = row
        self.grids["hops"][node], self.grids["cells"][node] = len(hopping), len(cells)

    def tune(self, node: int, channel: int) -> None:
        reception.tune(self._air, self.radios, self._signals, node, self._clock.now_us, channel)
        if node in self._jammers:
            self._feel_jammers(node)

    def jam(
        self, node: int, power_dbm: float, channel: int | None = None, *, on: bool
    ) -> dict[int | None, float | None]:
        """Adds or removes steady interference at a node, on one channel or on all.

        Returns the new total in dBm for each channel that it changes, with None for the rest.
        """
        jammers = self._jammers.setdefault(node, [])
        (jammers.append if on else jammers.remove)((channel, power_dbm))
        self._feel_jammers(node)
        for step in self._plans[node, : 2 * self.grids["hops"][node]].reshape(-1, 2):
            step[1] = self._jamming(node, int(step[0]))
        changed = [channel, *(own for own, _ in jammers if channel is None)]
        powers = {own: self._jamming(node, own) for own in changed}
        noise_dbm = self.profile.noise_dbm
        return {own: noise_dbm + 10 * math.log10(p) if p else None for own, p in powers.items()}

    def _jamming(self, node: int, channel: int | None) -> float:
        heard = (dbm for own, dbm in self._jammers.get(node, ()) if own in (None, channel))
        return sum((10 ** ((dbm - self.profile.noise_dbm) / 10) for dbm in heard), 0.0)

    def _feel_jammers(self, node: int) -> None:
        """A radio's `jamming` is that of the channel that it is tuned to."""
        power = self._jamming(node, int(self.radios["channel"][node]))
        reception.jam(self._air, self.radios, self._signals, node, self._clock.now_us, power)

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
        slots = (self.grids, self._plans)
        outputs = (self._decoded, self._log.rows)
        self._air["stale_us"] = self.links.stale_us
        self.begin: Callable[[int, int, int, int], bool] = bind(
            reception.begin, state + paths + slots, 0, 0, 0, 0
        )
        self.take_slot: Callable[[int, int, int, int, int, bool], None] = bind(
            reception.take_slot, state[1:] + slots, 0, 0, 0, 0, 0, True
        )
        self._end = bind(reception.end, state + outputs, 0, 0, True, *[0] * 8)
        self.is_clear: Callable[[int, int], bool] = bind(reception.is_clear, state, 0, 0)
        self.set_mode: Callable[[int, int, int, int], None] = bind(
            reception.set_mode, state, 0, 0, 0, 0
        )


def _view(column: Records) -> Any:
    return memoryview(column)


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
    air["capture"] = 0 if profile.capture_db is None else 10 ** (profile.capture_db / 10)
    air["takeover"] = math.inf if profile.takeover_db is None else 10 ** (profile.takeover_db / 10)
    air["rssi_min_dbm"] = -math.inf if profile.rssi_min_dbm is None else profile.rssi_min_dbm
    air["rssi_max_dbm"] = math.inf if profile.rssi_max_dbm is None else profile.rssi_max_dbm
    air["power_dbm"] = profile.power_dbm
    air["bits_per_us"] = profile.bit_rate / 1e6
    steps = np.arange(reception.CURVE_STEPS + 1)
    sinr_db = reception.CURVE_FROM_DB + steps / reception.CURVE_STEPS_PER_DB
    air["log_bit_success"] = np.log1p(-profile.bit_errors(10 ** (sinr_db / 10)))
    return airs
