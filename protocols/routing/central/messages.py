"""What a member and its controller say to each other."""

from collections.abc import Mapping
from dataclasses import dataclass

from sim.messages import Message
from sim.wire import U8, Address, Real16


@dataclass(frozen=True, slots=True)
class Report(Message):
    """A node's most promising links, each with its ETX in tenths."""

    head: Address
    links: Mapping[Address, U8]


@dataclass(frozen=True, slots=True)
class Assignment(Message):
    parent: Address
    cost: Real16
