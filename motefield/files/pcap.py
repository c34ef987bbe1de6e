"""IEEE 802.15.4 captures (link type 195: the PSDU, with its FCS).

Messages have no bytes in a simulation, so a payload holds a label for the reader, and then zeros.
"""

import binascii
import struct
from collections.abc import Iterable
from typing import IO

import dpkt
import polars as pl

PAN = 0x4D46
EVERYONE = 0xFFFF
MAX_ADDRESS = 0xFFFD  # the two above it are reserved
ACK_BYTES, HEADER_AND_FCS_BYTES = 5, 11

# Frame control fields.
_BEACON, _DATA, _ACK = 0x0000, 0x0001, 0x0002
_ACK_REQUEST = 0x0020
_SHORT_ADDRESSES = 0x8840  # for both ends, under one PAN id
_NO_SEQUENCE = 0x0100
_EDITION_2015 = 0x2000  # allows frames without addresses or sequence number

_NOT_6LOWPAN = b"\x3f"
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def write_pcap(batches: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Each row is a frame: the columns of a `sent` event, and `start_us`."""
    writer = dpkt.pcap.Writer(file, snaplen=65_535, linktype=dpkt.pcap.DLT_IEEE802_15_4)
    for frames in batches:
        columns = frames.select("node", "peer", "sequence", "bytes", "purpose", "message", "packet")
        starts_s = (frames["start_us"] / 1e6).to_list()
        writer.writepkts(zip(starts_s, (_frame(*row) for row in columns.iter_rows()), strict=True))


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
    elif message == "EnhancedBeacon" and purpose == "tsch":
        control = _BEACON | _SHORT_ADDRESSES | _EDITION_2015
        addresses = struct.pack("<HHH", PAN, EVERYONE, source)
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
