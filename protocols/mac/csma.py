"""Unslotted CSMA/CA with acknowledgements, after IEEE 802.15.4."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from protocols.mac.mac import Mac
from sim.frames import BROADCAST, Frame, Outcome
from sim.messages import Message, Packet
from sim.settings import Count, InputError, PositiveCount, settings
from sim.trace.events.kinds import Reason
from sim.trace.events.radio import CHANNEL_BUSY, DUPLICATE, DUTY_CYCLE, NO_ACK, QUEUE_FULL

SEQUENCES = 256
CROWDED_SHARE = 0.15  # of the latest assessments, found busy
ASSESSMENTS = 32

Done = Callable[[Outcome], None] | None
Exponent = Annotated[int, Field(ge=0, le=16)]


@dataclass(slots=True)
class Ack(Message):
    """Traced under the packets that it acknowledges. Unlike the standard's, it has an addressee.

    A sleeping node's ACK says how long after the acknowledged frame its next channel check comes.
    """

    purpose = "ack"
    size_bytes = 0
    packets: Sequence[Packet]
    next_check_us: int | None = None

    def carried(self) -> Sequence[Packet]:
        return self.packets


@settings
class Csma(Mac):
    """The radio always listens. Beacon mode, association and security are left out.

    The frame at the head of the queue goes from `_back_off` to `_assess`, on the air, through
    `_await_ack` if it is a unicast, and to `_finish`.

    Args:
        min_exponent: The first backoff lasts less than 2 to this power slots (macMinBE).
        max_exponent: That power grows no further than this (macMaxBE).
        backoffs: Further backoffs on a busy channel before it gives up (macMaxCSMABackoffs).
        retries: Further tries of a frame that got no ACK (macMaxFrameRetries).
        queue_frames: The most frames that wait, or None for no limit.
        channel: The channel to use; by default the radio's first.
    """

    min_exponent: Exponent = 3
    max_exponent: Exponent = 5
    backoffs: Count = 4
    retries: Count = 3
    queue_frames: PositiveCount | None = 32
    channel: Count | None = None

    def __post_init__(self) -> None:
        if self.min_exponent > self.max_exponent:
            raise InputError("Csma: min_exponent is more than max_exponent.")

    def install(self) -> None:
        self._radio = radio = self.node.radio
        self._profile = profile = radio.profile
        if self.channel is not None:
            try:
                radio.channel = self.channel
            except ValueError as error:
                raise InputError(
                    f"{type(self).__name__}: channel={self.channel}. {error}."
                ) from None
        self._backoff_us = profile.backoff_symbols * profile.symbol_us
        self._cca_us = profile.cca_symbols * profile.symbol_us
        spaces = profile.short_space_symbols, profile.long_space_symbols
        self._spaces_us = [symbols * profile.symbol_us for symbols in spaces]
        self._ack_bytes = profile.ack_bytes + self._ack_extra_bytes()
        self._ack_us = radio.turnaround_us + profile.airtime_us(self._ack_bytes)
        self._queue: deque[tuple[Frame, Done]] = deque()
        self._busy_assessments = 0
        self._busy_share = 0.0
        self._copies = 1
        self._draw_bits = self.random.getrandbits
        self._ack_due_us: int | None = None
        self._last_sent: dict[int, int] = {}
        self._last_heard: dict[int, tuple[int, int]] = {}
        self._memory_us = self.retries * self._longest_attempt_us()
        # After a restart, wait until neighbours have forgotten our old sequence numbers.
        self._ready_us = self.node.now_us + self._memory_us if self.node.restarted else 0
        self.node.attach_mac(self._submit)
        radio.on_frame(self._receive)

    @property
    def has_work(self) -> bool:
        return bool(self._queue)

    @property
    def is_crowded(self) -> bool:
        return self._busy_share > CROWDED_SHARE

    def _submit(self, message: Message, to: int, done: Done) -> None:
        queue = self._queue
        frame = Frame(self.node.id, to, message, self._frame_bytes(message), 0, 0)
        if len(queue) == self.queue_frames:
            self._give_up(frame, QUEUE_FULL)
            if done:
                self.node.after_us(self._backoff_us, lambda: done(Outcome(QUEUE_FULL, 0)))
            return
        queue.append((frame, done))
        if len(queue) == 1:
            self._back_off()

    def _back_off(self) -> None:
        node, exponent = self.node, self.min_exponent + self._busy_assessments
        units = self._draw_bits(exponent if exponent < self.max_exponent else self.max_exponent)
        delay_us = units * self._backoff_us + self._cca_us
        pause_us = self._ready_us - node.now_us
        node.after_us(delay_us + pause_us if pause_us > 0 else delay_us, self._assess)

    def _assess(self) -> None:
        frame = self._queue[0][0]
        if self._profile.duty_cycle and self._radio.legal_wait_us(frame, self._copies):
            return self._hold_back(frame)
        is_clear = self._radio.is_clear()
        self._busy_share += (1 - is_clear - self._busy_share) / ASSESSMENTS
        if is_clear:
            to = frame.destination
            if not frame.attempt:
                frame.sequence = self._last_sent[to] = (self._last_sent.get(to, 0) + 1) % SEQUENCES
            frame.attempt += 1
            self._busy_assessments = 0
            then = self._succeed if to == BROADCAST else self._await_ack
            self._radio.transmit(frame, then, self._copies)
        elif self._busy_assessments < self.backoffs:
            self._busy_assessments += 1
            self._back_off()
        else:
            self._busy_assessments = 0
            self._finish(CHANNEL_BUSY)

    def _hold_back(self, frame: Frame) -> None:
        """A retry cannot wait for the duty cycle: the receiver would forget its number."""
        self._busy_assessments = 0
        if frame.attempt:
            self._finish(DUTY_CYCLE)
        else:
            self._ready_us = self.node.now_us + self._radio.hold_back(frame, self._copies)
            self._back_off()

    def _await_ack(self) -> None:
        """The standard's wait is one backoff unit longer than an ACK takes."""
        wait_us = self._ack_us + self._backoff_us
        self._ack_due_us = self.node.now_us + wait_us
        self.node.after_us(wait_us, self._miss_ack)

    def _miss_ack(self) -> None:
        if self._ack_due_us is None or self.node.now_us < self._ack_due_us:
            return
        self._ack_due_us, frame = None, self._queue[0][0]
        if frame.attempt <= self.retries:
            self._back_off()
        else:
            self._finish(NO_ACK)

    def _succeed(self) -> None:
        is_long = self._queue[0][0].size_bytes > self._profile.short_frame_bytes
        self._ready_us = self.node.now_us + self._spaces_us[is_long]
        self._finish(None)

    def _finish(self, failure: Reason | None) -> None:
        frame, done = self._queue.popleft()
        if self._queue:
            self._back_off()
        if failure:
            self._give_up(frame, failure)
        if done:
            done(Outcome(failure, frame.attempt))

    def _receive(self, frame: Frame, rssi_dbm: int) -> None:
        if type(frame.message) is Ack:
            if self._ack_due_us is not None and frame.sequence == self._queue[0][0].sequence:
                self._ack_due_us = None
                self._succeed()
            return
        node, radio, now_us = self.node, self._radio, self.node.now_us
        message, sender, sequence = frame.message, frame.source, frame.sequence
        if not radio.is_sending:
            ack = Ack(message.carried(), self._next_check_us())
            radio.transmit(
                Frame(node.id, sender, ack, self._ack_bytes, sequence, 1, message.purpose)
            )
            self._ready_us = max(self._ready_us, now_us + self._ack_us + radio.turnaround_us)
        # A number is remembered only while retries can last, so a wrapped one is not a repeat.
        last, heard_us = self._last_heard.get(sender, (None, 0))
        if last == sequence and now_us - heard_us <= self._memory_us:
            self._record(DUPLICATE, frame, peer=sender)
        else:
            self._last_heard[sender] = sequence, now_us
            node.dispatch(message, sender, rssi_dbm)

    def _next_check_us(self) -> int | None:
        return None

    def _ack_extra_bytes(self) -> int:
        return 0

    def _longest_attempt_us(self) -> int:
        backoff_us = (self._backoff_us << self.max_exponent) + 2 * self._ack_us
        frame_us = self._profile.airtime_us(self._profile.max_frame_bytes)
        return (self.backoffs + 1) * backoff_us + frame_us
