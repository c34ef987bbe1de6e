"""Low-power listening, after ContikiMAC (Dunkels 2011) and WiseMAC (El-Hoiydi et al. 2004)."""

import math
from typing import Annotated

from pydantic import Field

from protocols.mac.csma import Ack, Csma
from sim.frames import Frame
from sim.settings import InputError, settings
from sim.trace.events.kinds import Reason

PERIOD_S, CHECK_S = 0.125, 0.0005
CHECKS_IN_PERIOD = 60  # by default a period is at least so many checks long
PHASE_BYTES = 2
ROUNDING_US = 8
MAX_PERIOD_EXPONENT = 3


@settings
class Lpl(Csma):
    """The radio sleeps, and checks the channel for `check_s` once every `period_s`.

    A sender repeats its frame until the receiver's check must have come: for a whole period if
    it broadcasts, or if no ACK has yet told it the receiver's phase. A receiver stays awake a
    little after a unicast, so that a queue follows at once. A busy channel or a missed ACK puts
    the sender off by whole periods.

    Clocks drift apart, so a train starts early and ends late by all that both can have drifted
    since the last ACK.

    Left out: wake-ups by noise, and ending a train early for an ACK.

    Args:
        period_s: The time between channel checks. By default 0.125 s or, on a slow radio such as
            LoRa, 60 of its channel assessments.
        check_s: How long a check keeps the radio awake. By default 0.5 ms, or one assessment.
        wake_dbm: A check notices no weaker signal. By default the edge of the radio's range,
            about 2 dB under its sensitivity; a higher threshold shortens the range.
    """

    # Python is slower on objects with 30 attributes or more outside their slots.
    __slots__ = (
        *("_awake_peer", "_check_us", "_checks_us", "_contending", "_linger_until_us"),
        *("_linger_us", "_period_us", "_phase_us", "_tolerance"),
    )

    period_s: Annotated[float, Field(ge=0.005, le=60)] | None = None
    check_s: Annotated[float, Field(ge=1e-5)] | None = None
    wake_dbm: Annotated[float, Field(ge=-200, le=0)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.period_s and (self.check_s or CHECK_S) >= self.period_s:
            raise InputError("Lpl: check_s must be less than period_s.")

    def install(self) -> None:
        profile = self.node.radio.profile
        cca_s = profile.cca_symbols * profile.symbol_us / 1e6
        self.period_s = period_s = self.period_s or max(PERIOD_S, CHECKS_IN_PERIOD * cca_s)
        self.check_s = check_s = self.check_s or max(CHECK_S, cca_s)
        if check_s >= period_s:
            raise InputError(f"Lpl: a check of {check_s:g} s does not fit period_s={period_s:g}.")
        self._period_us, self._check_us = round(period_s * 1e6), round(check_s * 1e6)
        super().install()
        if self._check_us < self._cca_us:
            raise InputError(f"Lpl: check_s is less than this radio's {self._cca_us} µs for a CCA.")
        self._radio.wake_dbm = self._profile.edge_dbm if self.wake_dbm is None else self.wake_dbm
        self._phase_us = self.random.randrange(self._period_us)
        backoff_us = (2**self.min_exponent + 3) * self._backoff_us
        self._linger_us = self._ack_us + backoff_us + profile.airtime_us(profile.max_frame_bytes)
        self._checks_us: dict[int, int] = {}  # one of each neighbour's, by this node's clock
        self._tolerance = 2e-6 * self.node.network.clock_drift_ppm
        self._awake_peer: tuple[int, int] | None = None
        self._contending = False
        self._linger_until_us = 0
        self._rest()

    @property
    def sleep_s(self) -> float:
        return self.period_s or PERIOD_S

    def sending_s(self, payload_bytes: int) -> float:
        frame_s = super().sending_s(payload_bytes)
        return (math.ceil(self.sleep_s / frame_s) + 1) * frame_s

    def _back_off(self) -> None:
        self._stop_contending()
        frame, now_us, period_us = self._queue[0][0], self.node.now_us, self._period_us
        frame_us = self._radio.airtimes_us[frame.size_bytes]
        lead_us = self._cca_us + self._radio.turnaround_us
        jitter_us = self.random.getrandbits(self.min_exponent) * self._backoff_us
        earliest_us = max(now_us, self._ready_us) + lead_us
        setbacks = frame.attempt + self._busy_assessments
        if setbacks:
            earliest_us += self.random.randrange(period_us << min(setbacks, MAX_PERIOD_EXPONENT))
        # The last try does without the phase, which a restart of the receiver changes.
        last_try = 0 < frame.attempt == self.retries
        check_us = None if last_try else self._checks_us.get(frame.destination)
        guard_us = period_us if check_us is None else self._guard_us(earliest_us - check_us)
        if not setbacks and self._awake_peer == (frame.destination, now_us):
            start_us, span_us = earliest_us + jitter_us, 0
        elif check_us is None or 2 * guard_us + jitter_us >= period_us:
            start_us, span_us = earliest_us + jitter_us, period_us + self._guard_us(0)
        else:
            early_us = jitter_us + guard_us  # of senders to one receiver, the earliest wins
            start_us = earliest_us + (check_us - early_us - earliest_us) % period_us
            span_us = early_us + guard_us
        self._copies = math.ceil(span_us / frame_us) + 1
        self.node.after_us(start_us - lead_us - now_us, self._wake)

    def _guard_us(self, age_us: int) -> int:
        """How far two clocks can have parted, by the end of the coming period."""
        if not self._tolerance:
            return 0
        return math.ceil(self._tolerance * (abs(age_us) + self._period_us)) + ROUNDING_US

    def _next_check_us(self) -> int:
        return (self._phase_us - self.node.now_us) % self._period_us

    def _wake(self) -> None:
        self._contending = True
        self._radio.listen()
        self.node.after_us(self._cca_us, self._assess)

    def _finish(self, failure: Reason | None) -> None:
        self._stop_contending()
        super()._finish(failure)

    def _stop_contending(self) -> None:
        if self._contending:
            self._contending = False
            self._rest()

    def _receive(self, frame: Frame, rssi_dbm: int) -> None:
        now_us = self.node.now_us
        if type(frame.message) is not Ack:
            self._linger_until_us = now_us + self._linger_us
            self._radio.listen()
            self.node.after_us(self._linger_us, self._rest)
        elif frame.message.next_check_us is not None:
            self._checks_us[frame.source] = now_us - self._ack_us + frame.message.next_check_us
            self._awake_peer = frame.source, now_us
        super()._receive(frame, rssi_dbm)

    def _rest(self) -> None:
        if not self._contending and self.node.now_us >= self._linger_until_us:
            self._radio.sample(self._period_us, self._phase_us, self._check_us)

    def _ack_extra_bytes(self) -> int:
        return PHASE_BYTES

    def _longest_attempt_us(self) -> int:
        periods = (self.backoffs + 1) * ((1 << MAX_PERIOD_EXPONENT) + 1) + 1
        return super()._longest_attempt_us() + periods * self._period_us
