"""RPL's messages. Their sizes include the compressed IPv6 and ICMPv6 headers.

With the 9 bytes of an 802.15.4 header, a DIO has 96 bytes, a DAO 40 and a DIS 28, as in TSCH-Sim.
"""

from dataclasses import dataclass

from sim.messages import Message

INFINITE_RANK = 0xFFFF


@dataclass(frozen=True, slots=True)
class Dio(Message):
    """Offers a way to `root`. A new `dtsn` asks the nodes below for their DAOs.

    Its size allows for the DODAG's configuration and prefix.
    """

    purpose = "routing"
    size_bytes = 87
    instance: int
    root: int
    version: int
    rank: int
    dtsn: int
    is_probe: bool = False


@dataclass(frozen=True, slots=True)
class Dis(Message):
    """A node with no parent asks for DIOs."""

    purpose = "routing"
    size_bytes = 19
    instance: int


@dataclass(frozen=True, slots=True)
class Dao(Message):
    """`target` can be reached through the sender. With no lifetime it cannot: a No-Path DAO."""

    purpose = "routing"
    size_bytes = 31
    instance: int
    target: int
    sequence: int
    lifetime_s: float


@dataclass(frozen=True, slots=True)
class RplOption(Message):
    """What each data packet carries in an IPv6 hop-by-hop header (RFC 6553)."""

    size_bytes = 8
    sender_rank: int
    rank_error: bool
