"""What nodes say to build a gradient."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.frames import Message


class Claim(NamedTuple):
    """A root's announcement, 10 bytes. Its `term` is the second at which it was made.

    A later claim of the same node thus has a higher term, even after a restart.
    """

    head: int
    term: int
    cell: int | None = None
    rank: float = 0


@dataclass(frozen=True, slots=True)
class Advert(Message):
    """A node's way to a root. `floor` is the least cost that it has had in this `version`."""

    size_bytes = 19
    claim: Claim
    version: int
    floor: float
    cost: float
    hops: int
    parent: int | None


@dataclass(frozen=True, slots=True)
class Renewal(Message):
    """Asks for a newer version of a claim; in a beacon with no claim, for any way at all."""

    purpose = "routing"
    size_bytes = 13
    claim: Claim | None = None
    version: int = 0


class HeadAdvert(Advert):
    __slots__ = ()


class HeadRenewal(Renewal):
    __slots__ = ()


class Vocabulary(NamedTuple):
    """The gradients toward heads and toward sinks share beacons, so each has its own types."""

    advert: type[Advert]
    renewal: type[Renewal]


TO_SINKS = Vocabulary(Advert, Renewal)
TO_HEADS = Vocabulary(HeadAdvert, HeadRenewal)
