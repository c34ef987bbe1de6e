"""What a node's handle needs of the world."""

import typing

from sim.clock import Clock
from sim.node.board import Board
from sim.node.devices import Flight
from sim.node.ledger import Ledger
from sim.node.network import Network
from sim.radio.medium import Medium
from sim.streams import Streams
from sim.trace.writer import TraceWriter


class Host(typing.Protocol):
    clock: Clock
    trace: TraceWriter
    streams: Streams
    ledger: Ledger
    network: Network
    medium: Medium
    roles: list[str]
    has_gps: list[bool]
    boards: list[Board]
    flights: dict[int, Flight]

    def fix(self, node: int) -> tuple[float, float]: ...
    def known_height_m(self, node: int) -> float | None: ...
