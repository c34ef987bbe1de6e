"""A run's frames as an IEEE 802.15.4 capture (link type 195: the PSDU, with its FCS).

Times, lengths, addresses and sequence numbers are the simulation's. Messages have no bytes there,
so a payload holds a label for the reader, and then zeros.
"""

import binascii
import logging
import struct
from collections.abc import Iterator
from typing import IO

import dpkt
import polars as pl

from sim.settings import InputError
from sim.trace.run import US_PER_S, Run

PAN = 0x4D46
EVERYONE = 0xFFFF
MAX_ADDRESS = 0xFFFD  # the two above it are reserved
ACK_BYTES, HEADER_AND_FCS_BYTES = 5, 11

# Frame control fields.
_DATA, _ACK = 0x0001, 0x0002
_ACK_REQUEST = 0x0020
_SHORT_ADDRESSES = 0x8840  # for both ends, under one PAN id
_NO_SEQUENCE = 0x0100
_EDITION_2015 = 0x2000  # allows frames without addresses or sequence number

_NOT_6LOWPAN = b"\x3f"
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def write_pcap(run: Run, file: IO[bytes]) -> None:
    """Stamps each frame with its start. Time 0 of the run is time 0 of the capture."""
    nodes = len(run.placed)
    if nodes - 1 > MAX_ADDRESS:
        raise InputError(
            f"802.15.4 short addresses name {MAX_ADDRESS + 1:,} nodes, and this run has {nodes:,}."
        )
    writer = dpkt.pcap.Writer(file, snaplen=65_535, linktype=dpkt.pcap.DLT_IEEE802_15_4)
    for frames in _in_order_of_start(run):
        columns = frames.select("node", "peer", "sequence", "bytes", "purpose", "message", "packet")
        starts_s = (frames["start_us"] / US_PER_S).to_list()
        writer.writepkts(zip(starts_s, (_frame(*row) for row in columns.iter_rows()), strict=True))


def _in_order_of_start(run: Run) -> Iterator[pl.DataFrame]:
    """The trace has a row for each transmission, at its end; this has one for each copy in it."""
    radio = run.world["radio"]
    frame_us = ((radio["phy_bytes"] + pl.col("bytes")) * 8e6 / radio["bit_rate"]).round().cast(int)
    whole = (pl.col("airtime_us") >= frame_us) & (pl.col("bytes") >= ACK_BYTES)
    longest_us, left_out = (
        run.scan("sent")
        .select(pl.col("airtime_us").max(), (~whole).sum().alias("left_out"))
        .collect(engine="streaming")
        .row(0)
    )
    if left_out:
        logging.getLogger("motefield").warning(
            f"Frames left out, as cut short by their sender's death or too small for a header: "
            f"{left_out:,}."
        )
    starts_us = pl.int_ranges(
        pl.col("t_us") - pl.col("airtime_us"), pl.col("t_us") - frame_us + 1, frame_us
    )
    waiting: list[pl.DataFrame] = []
    sent = (piece.events("sent").filter(whole) for piece in run.pieces())
    for batch in (batch for events in sent for batch in events.iter_slices(2000)):
        copies = batch.with_columns(start_us=starts_us).explode("start_us")
        frames = pl.concat([*waiting, copies]).sort("start_us", maintain_order=True)
        # No frame that ends later can have begun before this.
        due = frames["start_us"].search_sorted(batch["t_us"][-1] - longest_us)
        yield frames[:due]
        waiting = [frames[due:]]
    yield from waiting


def _frame(
    source: int,
    destination: int | None,
    sequence: int,
    size_bytes: int,
    purpose: str,
    message: str,
    packet: int | None,
) -> bytes:
    if purpose == "ack":  # one with a payload is an enhanced ACK
        control, addresses = _ACK | _EDITION_2015 * (size_bytes > ACK_BYTES), b""
    elif size_bytes < HEADER_AND_FCS_BYTES:  # only a user's own MAC or radio makes these
        control, addresses = _DATA | _EDITION_2015, b""
    else:
        control = _DATA | _SHORT_ADDRESSES | _ACK_REQUEST * (destination is not None)
        to = EVERYONE if destination is None else destination & EVERYONE
        addresses = struct.pack("<HHH", PAN, to, source)
    header = struct.pack("<HB", control, sequence % 256) + addresses
    if size_bytes - len(header) - 2 == 1:
        # Wireshark takes any payload of one byte for broken ZigBee, so this one gets a second.
        header = struct.pack("<H", control | _EDITION_2015 | _NO_SEQUENCE) + addresses
    label = message if packet is None else f"{message} {packet}"
    payload = _NOT_6LOWPAN + label.encode()
    if len(header) + len(payload) > size_bytes - 2:  # half a number would name another packet
        payload = _NOT_6LOWPAN + message.encode()
    body = (header + payload).ljust(size_bytes - 2, b"\0")[: size_bytes - 2]
    return body + _check_sequence(body)


def _check_sequence(body: bytes) -> bytes:
    """The ITU-T CRC-16, with bits taken least significant first."""
    return binascii.crc_hqx(body.translate(_MIRRORED), 0).to_bytes(2, "big").translate(_MIRRORED)
