"""The medium's kernels: locking, interference, decoding and clear-channel assessment.

Powers are linear, in units of the noise floor. A *signal* is one transmission at one receiver. It
is on two chains: its transmission's (`sibling`) and its receiver's (`next`). A transmission may be
a train of copies of a frame, of which each receiver tries one, from `from_us` to `until_us`.
"""

import math

import numpy as np

from sim.kernels import kernel, record_type
from sim.kernels.draws import subkey, uniform
from sim.radio.propagation import (
    MOVING,
    Record,
    Records,
    inlined,
    interpolate,
    linear,
    mean_snr_db,
    variation,
)
from sim.radio.slots import NO_CELL, book, hop, listening_offset

NONE = -1
NEVER = -(2**62)
LISTENING, SAMPLING, ASLEEP, DEAD, SLOTTED = range(5)
RECEIVED, WEAK, COLLIDED, BUSY, SENDING, SLEPT, LIFELESS, CUT_SHORT, JAMMED, OFF_CHANNEL = range(10)
MISTIMED = 10

CURVE_FROM_DB = -40.0
CURVE_STEPS_PER_DB = 50
CURVE_STEPS = 80 * CURVE_STEPS_PER_DB


def _record(**types: str) -> np.dtype[np.void]:
    fields = [(name, code) for code, names in types.items() for name in names.split()]
    return record_type(fields)


RADIO = _record(
    i4="incoming locked outgoing",
    i2="channel sent_channel",
    i1="mode overhears metered",
    f4="jamming power_db sent_power_db wake capture",
    i8="charged_us deaf_until_us loud_us arrived_us sent sent_us woken_us",
    f8="check_period_us check_phase_us arrived_db",
)
SIGNAL = _record(
    i4="sender receiver next sibling interferer",
    i2="fate channel",
    f4="interferer_power delivery",
    f8="power snr_db log_success worst",
    i8="key from_us until_us",
)
LOG_ROW = _record(
    i8="_order t_us node packet peer label bytes airtime_us sequence attempt receptions fate "
    "metered_receptions interferer radio_channel",
    f8="rssi_dbm sinr_db transmit_dbm",
)
AIR = record_type(
    [
        (name, "i8")
        for name in ("key", "free", "spare", "logged", "touched", "cca_us", "every_receiver")
    ]
    + [(name, "f8") for name in ("noise_dbm", "lock", "cca", "cutoff", "bits_per_us", "stale_us")]
    + [
        (name, "f8")
        for name in ("capture", "takeover", "rssi_min_dbm", "rssi_max_dbm", "power_dbm")
    ]
    + [("log_bit_success", "f8", CURVE_STEPS + 1)],
)


@inlined
def _sinr_db(signal: Record, interference: float) -> float:
    return float(
        signal.snr_db - 10 * math.log10(1 + interference) if interference else signal.snr_db
    )


@inlined
def _log_success(air: Record, sinr_db: float, duration_us: int) -> float:
    place = (sinr_db - CURVE_FROM_DB) * CURVE_STEPS_PER_DB
    return float(interpolate(air.log_bit_success, place) * air.bits_per_us * duration_us)


@inlined
def _power_at(radio: Record, signals: Records) -> float:
    total: float = radio.jamming
    index = radio.incoming
    while index != NONE:
        if signals[index].channel == radio.channel:
            total += signals[index].power
        index = signals[index].next
    return total


@inlined
def _interference(radio: Record, signals: Records, wanted: int) -> float:
    """The other power at a receiver now. Notes the worst so far, and its strongest source."""
    signal = signals[wanted]
    total: float = radio.jamming
    index = radio.incoming
    while index != NONE:
        other = signals[index]
        if index != wanted and other.channel == signal.channel:
            total += other.power
            if other.power > signal.interferer_power:
                signal.interferer, signal.interferer_power = other.sender, other.power
        index = other.next
    signal.worst = max(signal.worst, total)
    return total


@inlined
def _charge(air: Record, radio: Record, signals: Records, now_us: int) -> None:
    """Charges the locked frame for the stretch of constant interference that ends now."""
    if radio.locked != NONE:
        signal = signals[radio.locked]
        stretch_us = min(now_us, signal.until_us) - max(radio.charged_us, signal.from_us)
        if stretch_us > 0:
            interference = _interference(radio, signals, radio.locked)
            sinr_db = _sinr_db(signal, 0.0 if air.capture else interference)
            signal.log_success += _log_success(air, sinr_db, stretch_us)
        if now_us >= signal.until_us:
            radio.locked = NONE
    radio.charged_us = now_us


@inlined
def _unlock(radio: Record, signals: Records, fate: int) -> None:
    if radio.locked != NONE:
        signals[radio.locked].fate = fate
        radio.locked = NONE


@inlined
def _drowned(radio: Record, signal: Record) -> int:
    return JAMMED if radio.jamming > signal.interferer_power else COLLIDED


@inlined
def _can_lock(air: Record, signal: Record, interference: float) -> bool:
    if air.capture:
        return bool(signal.power >= air.capture * interference)
    return bool(signal.power >= air.lock * (1 + interference))


@inlined
def _contend(
    air: Record,
    radio: Record,
    signals: Records,
    index: int,
    now_us: int,
    frame_us: int,
    copies: int,
) -> int:
    """Whether the receiver locks on a new signal (RECEIVED), or why not."""
    signal = signals[index]
    if signal.channel != radio.channel:
        return LIFELESS if radio.mode == DEAD else OFF_CHANNEL
    if radio.locked != NONE and signals[radio.locked].from_us == now_us:
        # Frames that start together are judged together, whichever was scheduled first.
        rival = signals[radio.locked]
        if not _can_lock(air, rival, _interference(radio, signals, radio.locked)):
            _unlock(radio, signals, COLLIDED)
    if radio.mode == DEAD:
        return LIFELESS
    if signal.power < air.lock:
        return WEAK
    last_copy_us = now_us + (copies - 1) * frame_us
    ready_us = max(now_us, radio.deaf_until_us)
    if ready_us > last_copy_us:
        return SENDING
    if radio.mode == SAMPLING:
        if signal.power < radio.wake:
            return SLEPT
        checks = math.ceil((ready_us - radio.check_phase_us) / radio.check_period_us)
        ready_us = max(math.ceil(radio.check_phase_us + checks * radio.check_period_us), ready_us)
    if radio.mode == ASLEEP or ready_us > last_copy_us:
        return SLEPT
    signal.from_us = now_us if copies == 1 else ready_us + (now_us - ready_us) % frame_us
    signal.until_us = signal.from_us + frame_us
    if radio.locked != NONE:
        rival = signals[radio.locked]
        if signal.power < rival.power * (air.takeover if rival.from_us < now_us else 1.0):
            _interference(radio, signals, index)
            return BUSY
    elif radio.mode == SAMPLING:
        radio.woken_us += signal.until_us - ready_us
    if signal.from_us == now_us and not _can_lock(
        air, signal, _interference(radio, signals, index)
    ):
        return _drowned(radio, signal)
    if radio.locked != NONE:
        _interference(radio, signals, radio.locked)
        _unlock(radio, signals, BUSY)
    radio.locked = index
    return RECEIVED


@inlined
def _contend_in_slot(
    air: Record,
    radio: Record,
    grid: Record,
    plans: Records,
    signals: Records,
    index: int,
    now_us: int,
    frame_us: int,
) -> int:
    """`_contend` for a radio that is awake only in its cells, and for the ACK of its own frame."""
    node = signals[index].receiver
    if now_us <= grid.held_until_us:
        if now_us < grid.ack_from_us:
            return SENDING
        asn, waited_us = grid.booked_asn, grid.booked_us - (grid.held_until_us - now_us)
    else:
        asn = math.floor((now_us - grid.origin_us) / grid.slot_us + 0.5)
        offset = listening_offset(grid, plans, node, asn)
        if offset == NO_CELL:
            return SLEPT
        waited_us = int(now_us - grid.origin_us - asn * grid.slot_us + grid.guard_us / 2)
        if not 0 <= waited_us <= grid.guard_us:
            return MISTIMED
        if radio.locked == NONE:
            hop(radio, grid, plans, node, asn, offset)
    fate = _contend(air, radio, signals, index, now_us, frame_us, 1)
    if fate == RECEIVED:
        book(radio, grid, asn, waited_us + frame_us, grid.guard_us)
    return fate


@kernel(_nrt=False)
def take_slot(
    radios: Records,
    signals: Records,
    grids: Records,
    plans: Records,
    node: int,
    now_us: int,
    frame_us: int,
    asn: int,
    channel_offset: int,
    wants_ack: bool,
) -> None:
    """Readies a slotted radio for its own frame; with NO_CELL, for the ACK of one just received."""
    radio, grid = radios[node], grids[node]
    _unlock(radio, signals, SENDING)
    wait_us = grid.ack_wait_us * wants_ack
    if channel_offset == NO_CELL:
        grid.held_until_us = now_us + grid.ack_delay_us + frame_us
        radio.woken_us += frame_us
    else:
        hop(radio, grid, plans, node, asn, channel_offset)
        listens = listening_offset(grid, plans, node, asn) != NO_CELL
        book(radio, grid, asn, frame_us + wait_us, grid.guard_us * listens)
        grid.held_until_us = now_us + frame_us + grid.ack_delay_us + wait_us // 2
    grid.ack_from_us = grid.held_until_us + 1 - wait_us


@kernel(_nrt=False)
def begin(
    airs: Records,
    radios: Records,
    signals: Records,
    channels: Records,
    legs: Records,
    starts: Records,
    links: Records,
    grids: Records,
    plans: Records,
    sender: int,
    now_us: int,
    frame_us: int,
    copies: int,
) -> bool:
    """Puts a transmission on the air; or says False, if links are stale or signals too few."""
    air, channel, source = airs[0], channels[0], radios[sender]
    if air.spare < starts[sender + 1] - starts[sender] or now_us > air.stale_us:
        return False
    frame_key = subkey(subkey(air.key, sender), source.sent)
    memory = 0.0
    if channel.fading_time_us:
        memory = math.exp((source.sent_us - now_us) / channel.fading_time_us)
    source.sent += 1
    source.sent_us, source.sent_channel, source.sent_power_db = (
        now_us,
        source.channel,
        source.power_db,
    )
    # Reading every receiver first lets the processor fetch them from memory side by side.
    touched = 0
    for place in range(starts[sender], starts[sender + 1]):
        radio = radios[links[place].receiver]
        touched += radio.incoming + radio.loud_us
    air.touched = touched
    for place in range(starts[sender], starts[sender + 1]):
        link = links[place]
        snr, snr_db = link.snr, link.snr_db
        if snr <= 0 or link.extra_db:
            if snr == MOVING:
                snr_db = mean_snr_db(channel, legs, sender, link.receiver, now_us)
            snr_db -= link.extra_db
            snr = linear(snr_db)
            if snr < air.cutoff and link.delivery < 0:
                link.fade = np.nan
                continue
        radio = radios[link.receiver]
        _charge(air, radio, signals, now_us)

        index = air.free
        signal = signals[index]
        air.free = signal.sibling
        air.spare -= 1
        signal.sibling, source.outgoing = source.outgoing, index
        signal.next, radio.incoming = radio.incoming, index

        key = subkey(frame_key, link.receiver)
        factor, change_db = variation(channel, link, sender, key, now_us, memory)
        if source.power_db:
            factor, change_db = factor * linear(source.power_db), change_db + source.power_db
        tie_break = 1 + (key >> 43) * 1e-15  # equal powers must not be ranked by node order
        signal.power, signal.snr_db, signal.key = snr * factor * tie_break, snr_db + change_db, key
        if link.delivery > 0 and not source.power_db:  # the measure includes the failures to lock
            signal.power = max(signal.power, air.lock * tie_break)
        signal.sender, signal.receiver, signal.delivery = sender, link.receiver, link.delivery
        signal.interferer, signal.interferer_power, signal.channel = NONE, 0.0, source.channel
        signal.log_success, signal.worst = 0.0, 0.0
        if radio.mode == SLOTTED:
            grid = grids[link.receiver]
            signal.fate = _contend_in_slot(
                air, radio, grid, plans, signals, index, now_us, frame_us
            )
            continue
        if signal.channel == radio.channel and _power_at(radio, signals) > air.cca:
            radio.loud_us = now_us
        signal.fate = _contend(air, radio, signals, index, now_us, frame_us, copies)
    return True


@inlined
def _decode(air: Record, radio: Record, signal: Record) -> int:
    if signal.power < air.capture * signal.worst:
        return _drowned(radio, signal)
    if signal.power < radio.capture * signal.interferer_power:
        return COLLIDED
    luck = uniform(signal.key, 1)
    if signal.delivery < 0 and luck < 1 + signal.log_success:  # and so under its exponential
        return RECEIVED
    alone = _log_success(air, signal.snr_db, signal.until_us - signal.from_us)
    chance = signal.delivery if signal.delivery >= 0 else math.exp(alone)
    if luck >= chance:
        return WEAK
    if signal.worst and luck >= chance * math.exp(signal.log_success - alone):
        return _drowned(radio, signal)
    return RECEIVED


@inlined
def _rssi_dbm(air: Record, signal: Record) -> float:
    return float(
        min(max(np.rint(air.noise_dbm + signal.snr_db), air.rssi_min_dbm), air.rssi_max_dbm)
    )


@inlined
def _note_fate(air: Record, signal: Record, row: Record) -> None:
    row.fate, row.interferer = signal.fate, signal.interferer
    row.rssi_dbm = _rssi_dbm(air, signal)
    row.sinr_db = np.rint(100 * _sinr_db(signal, signal.worst)) / 100


@kernel(_nrt=False)
def end(
    airs: Records,
    radios: Records,
    signals: Records,
    decoded: Records,
    log: Records,
    now_us: int,
    order: int,
    whole: bool,
    sender: int,
    addressee: int,
    packet: int,
    label: int,
    size_bytes: int,
    airtime_us: int,
    sequence: int,
    attempt: int,
) -> tuple[int, int]:
    """Takes a transmission off the air, and logs it as the trace's event number `order`.

    The rows of `decoded` get the receivers that pass the frame up, and their RSSIs. Returns how
    many those are, and the number of the trace's next event.
    """
    air, source = airs[0], radios[sender]
    sent, first = log[air.logged], air.logged
    air.logged += 1
    sent["_order"], sent.t_us, sent.node, sent.peer = order, now_us, sender, addressee
    sent.packet, sent.label, sent.bytes, sent.airtime_us = packet, label, size_bytes, airtime_us
    sent.sequence, sent.attempt, sent.receptions, sent.metered_receptions = sequence, attempt, 0, 0
    sent.fate, sent.interferer = RECEIVED if addressee == NONE else WEAK, NONE
    sent.rssi_dbm = sent.sinr_db = np.nan
    sent.radio_channel, sent.transmit_dbm = (
        source.sent_channel,
        air.power_dbm + source.sent_power_db,
    )
    count = 0
    while source.outgoing != NONE:
        index = source.outgoing
        signal = signals[index]
        radio = radios[signal.receiver]
        _charge(air, radio, signals, now_us)
        if radio.locked == index:
            radio.locked = NONE
        if signal.fate == RECEIVED:
            signal.fate = _decode(air, radio, signal) if whole else CUT_SHORT
        if signal.fate == RECEIVED:
            sent.receptions += 1
            sent.metered_receptions += radio.metered
            if addressee == NONE or addressee == signal.receiver or radio.overhears:
                decoded[0, count] = signal.receiver
                decoded[1, count] = _rssi_dbm(air, signal)
                radio.arrived_us = signal.from_us
                radio.arrived_db = signal.snr_db
                count += 1
        if signal.receiver == addressee:
            _note_fate(air, signal, sent)
        if air.every_receiver:
            heard = log[air.logged]
            heard["_order"], heard.t_us = order + air.logged - first, now_us
            heard.node, heard.peer, heard.packet, heard.label = (
                signal.receiver,
                sender,
                packet,
                NONE,
            )
            _note_fate(air, signal, heard)
            air.logged += 1

        if radio.incoming == index:
            radio.incoming = signal.next
        else:
            before = signals[radio.incoming]
            while before.next != index:
                before = signals[before.next]
            before.next = signal.next
        source.outgoing, signal.sibling, air.free = signal.sibling, air.free, index
        air.spare += 1
    return count, order + air.logged - first


@kernel(_nrt=False)
def is_clear(airs: Records, radios: Records, signals: Records, node: int, now_us: int) -> bool:
    """The verdict of a clear-channel assessment that ends now, by ns-3's rule."""
    air, radio = airs[0], radios[node]
    since_us = now_us - air.cca_us
    locked = radio.locked != NONE and signals[radio.locked].until_us > now_us
    deaf = radio.deaf_until_us > since_us
    return not (locked or deaf or radio.loud_us >= since_us or _power_at(radio, signals) > air.cca)


@kernel(_nrt=False)
def set_mode(
    airs: Records,
    radios: Records,
    signals: Records,
    node: int,
    now_us: int,
    mode: int,
    deaf_until_us: int,
) -> None:
    """Sets a radio's mode, and ends the reception that it can no longer finish."""
    radio = radios[node]
    _charge(airs[0], radio, signals, now_us)
    radio.mode = mode
    radio.deaf_until_us = max(radio.deaf_until_us, deaf_until_us)
    if mode == DEAD:
        _unlock(radio, signals, LIFELESS)
    elif mode == ASLEEP:
        _unlock(radio, signals, SLEPT)
    elif deaf_until_us > now_us:
        _unlock(radio, signals, SENDING)


@kernel(_nrt=False)
def tune(
    airs: Records, radios: Records, signals: Records, node: int, now_us: int, channel: int
) -> None:
    """Moves a radio to another channel, which ends its reception."""
    radio = radios[node]
    _charge(airs[0], radio, signals, now_us)
    _unlock(radio, signals, OFF_CHANNEL)
    radio.channel, radio.loud_us = channel, NEVER


@kernel(_nrt=False)
def jam(
    airs: Records, radios: Records, signals: Records, node: int, now_us: int, power: float
) -> None:
    _charge(airs[0], radios[node], signals, now_us)
    radios[node].jamming = power
