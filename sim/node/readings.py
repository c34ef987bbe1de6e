"""Readings that fall due whether or not their node lives, so that the missed ones are counted."""

from collections.abc import Callable, Iterator

from sim.clock import microseconds
from sim.messages import Packet
from sim.node.clock import LocalClock
from sim.node.ledger import Ledger


class Readings:
    """Generates a packet after each gap. It is `alive` until a restart brings a new schedule."""

    __slots__ = ("_clock", "_gaps_s", "_ledger", "_node", "_size_bytes", "alive", "consumer")

    def __init__(
        self,
        clock: LocalClock,
        ledger: Ledger,
        node: int,
        gaps_s: Iterator[float],
        size_bytes: int,
        consumer: Callable[[Packet], None],
    ) -> None:
        self.alive = True
        self.consumer: Callable[[Packet], None] | None = consumer
        self._clock = clock
        self._ledger = ledger
        self._node = node
        self._gaps_s = gaps_s
        self._size_bytes = size_bytes
        self._wait()

    def _wait(self) -> None:
        if (gap_s := next(self._gaps_s, None)) is not None:
            self._clock.call(microseconds(gap_s), self._read, self)

    def _read(self) -> None:
        if self.consumer:
            facts = self._node, self._clock.now_us, self._size_bytes
            self.consumer(self._ledger.generate(*facts, on_schedule=True))
        else:
            self._ledger.miss(self._node)
        self._wait()
