"""Unslotted CSMA/CA with acknowledgements, after IEEE 802.15.4."""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Annotated, Any

import simpy
from pydantic import Field

from sim.frames import BROADCAST, Frame, Message, Outcome
from sim.node import Process, Protocol
from sim.settings import Count, InputError, PositiveCount, settings
from sim.trace.events.kinds import Reason
from sim.trace.events.radio import CHANNEL_BUSY, DUPLICATE, GAVE_UP, NO_ACK, QUEUE_FULL

SEQUENCES = 256

Done = Callable[[Outcome], None] | None
Exponent = Annotated[int, Field(ge=0, le=16)]


@dataclass(frozen=True, slots=True)
class Ack(Message):
    """Traced under the packet that it acknowledges. Unlike the standard's, it has an addressee."""

    purpose = "ack"
    size_bytes = 0
    packet: Any


class Mac(Protocol):
    """A protocol that takes a node's messages with `attach_mac`, and calls its `handlers`."""


@settings
class Csma(Mac):
    """The radio always listens. Beacon mode, association and security are left out.

    Args:
        min_exponent: macMinBE.
        max_exponent: macMaxBE.
        backoffs: macMaxCSMABackoffs.
        retries: macMaxFrameRetries.
        queue_frames: The most frames that wait, or None for no limit.
    """

    min_exponent: Exponent = 3
    max_exponent: Exponent = 5
    backoffs: Count = 4
    retries: Count = 3
    queue_frames: PositiveCount | None = 32

    def __post_init__(self) -> None:
        if self.min_exponent > self.max_exponent:
            raise InputError("Csma: min_exponent is more than max_exponent.")

    def setup(self) -> None:
        self._radio = radio = self.node.radio
        profile = radio.profile
        self._backoff_us = profile.backoff_symbols * profile.symbol_us
        self._cca_us = profile.cca_symbols * profile.symbol_us
        self._ack_us = radio.turnaround_us + profile.airtime_us(profile.ack_bytes)
        self._handlers = self.node.handlers
        self._queue: deque[tuple[Frame, Done]] = deque()
        self._work: simpy.Event | None = None
        self._sequence = self.random.randrange(SEQUENCES)
        self._unacknowledged: Frame | None = None
        self._last_heard: dict[int, tuple[int, int]] = {}
        self._memory_us = self._longest_retrying_us()
        # After a restart, wait until neighbours have forgotten our old sequence numbers.
        self._ready_us = self.node.now_us + self._memory_us if self.node.restarted else 0
        self.node.attach_mac(self._submit)
        radio.on_frame(self._receive)

    def run(self) -> Process:
        while True:
            if not self._queue:
                self._work = self.node.signal()
                yield self._work
            frame, done = self._queue[0]
            self._sequence = frame.sequence = (self._sequence + 1) % SEQUENCES
            failure = yield from self._deliver(frame)
            self._queue.popleft()
            if failure:
                self._give_up(frame, failure)
            if done:
                done(Outcome(failure, frame.attempt))

    def _deliver(self, frame: Frame) -> Generator[simpy.Event, Any, Reason | None]:
        node, profile = self.node, self._radio.profile
        while frame.attempt <= self.retries:
            if not (yield from self._gain_channel(frame)):
                return CHANNEL_BUSY
            frame.attempt += 1
            yield self._transmit(frame)
            if frame.destination != BROADCAST:
                self._unacknowledged = frame
                yield node.wait_us(self._ack_us)
                missed, self._unacknowledged = self._unacknowledged, None
                if missed:  # the standard's wait is one backoff unit longer than an ACK takes
                    self._ready_us = node.now_us + self._backoff_us
                    continue
            short = frame.size_bytes <= profile.short_frame_bytes
            symbols = profile.short_space_symbols if short else profile.long_space_symbols
            self._ready_us = node.now_us + symbols * profile.symbol_us
            return None
        return NO_ACK

    def _gain_channel(self, frame: Frame) -> Generator[simpy.Event, Any, bool]:
        """Backs off and assesses the channel until it is clear, or the tries run out."""
        exponent = self.min_exponent
        for _ in range(self.backoffs + 1):
            pause_us = max(self._ready_us - self.node.now_us, 0)
            backoff_us = self.random.getrandbits(exponent) * self._backoff_us
            yield self.node.wait_us(pause_us + backoff_us + self._cca_us)
            if self._radio.is_clear():
                return True
            exponent = min(exponent + 1, self.max_exponent)
        return False

    def _transmit(self, frame: Frame) -> simpy.Event:
        return self._radio.transmit(frame)

    def _submit(self, message: Message, to: int, done: Done) -> None:
        profile = self._radio.profile
        size_bytes = message.size_bytes + profile.mac_bytes
        if not profile.mac_bytes <= size_bytes <= profile.max_frame_bytes:
            raise InputError(
                f"A {type(message).__name__} message has {message.size_bytes} bytes, and this "
                f"radio's frames carry 0 to {profile.max_payload_bytes}."
            )
        frame = Frame(self.node.id, to, message, size_bytes, attempt=0)
        if self.queue_frames is not None and len(self._queue) >= self.queue_frames:
            self._give_up(frame, QUEUE_FULL)
            if done:
                self.node.after(self._backoff_us / 1e6, lambda: done(Outcome(QUEUE_FULL, 0)))
            return
        self._queue.append((frame, done))
        if self._work is not None:
            self._work.succeed()
            self._work = None

    def _receive(self, frame: Frame, rssi_dbm: int) -> None:
        message = frame.message
        if frame.destination != BROADCAST:
            if type(message) is Ack:
                awaited = self._unacknowledged
                if awaited is not None and awaited.sequence == frame.sequence:
                    self._unacknowledged = None
                return
            self._acknowledge(frame)
            if self._is_repeat(frame):
                self.node.record(DUPLICATE, packet=_packet_id(frame), peer=frame.source)
                return
        for handler in self._handlers.get(type(message), ()):
            handler(message, frame.source, rssi_dbm)

    def _acknowledge(self, frame: Frame) -> None:
        radio = self._radio
        if not radio.is_sending:
            ack = Ack(frame.message.carried())
            radio.transmit(
                Frame(self.node.id, frame.source, ack, radio.profile.ack_bytes, frame.sequence)
            )
            resume_us = self.node.now_us + self._ack_us + radio.turnaround_us
            self._ready_us = max(self._ready_us, resume_us)

    def _is_repeat(self, frame: Frame) -> bool:
        """A number is remembered only while retries can last, so a wrapped one is not a repeat."""
        now_us = self.node.now_us
        sequence, heard_us = self._last_heard.get(frame.source, (None, 0))
        if sequence == frame.sequence and now_us - heard_us <= self._memory_us:
            return True
        self._last_heard[frame.source] = frame.sequence, now_us
        return False

    def _longest_retrying_us(self) -> int:
        profile = self._radio.profile
        exponents = (
            min(self.min_exponent + n, self.max_exponent) for n in range(self.backoffs + 1)
        )
        backoffs_us = sum(2**exponent * self._backoff_us + self._ack_us for exponent in exponents)
        frame_us = profile.airtime_us(profile.max_frame_bytes) + 2 * self._ack_us
        return self.retries * (backoffs_us + frame_us)

    def _give_up(self, frame: Frame, reason: Reason) -> None:
        self.node.record(
            GAVE_UP,
            packet=_packet_id(frame),
            peer=None if frame.destination == BROADCAST else frame.destination,
            message=type(frame.message).__name__,
            reason=reason,
            attempt=frame.attempt,
        )


def _packet_id(frame: Frame) -> int | None:
    packet = frame.message.carried()
    return packet.id if packet else None
