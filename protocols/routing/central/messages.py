"""What a member and its controller say to each other."""

from collections.abc import Mapping
from dataclasses import dataclass

from sim.frames import Message


@dataclass(frozen=True, slots=True)
class Report(Message):
    """A node's most promising links, each with its ETX in tenths."""

    head: int
    links: Mapping[int, int]

    @property
    def size_bytes(self) -> int:
        return 3 + 3 * len(self.links)


@dataclass(frozen=True, slots=True)
class Assignment(Message):
    size_bytes = 4
    parent: int
    cost: float
