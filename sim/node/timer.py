"""Calls that a node has planned."""

from collections.abc import Callable

from sim.clock import Owner
from sim.node.clock import LocalClock


class Timer:
    """A call that is yet to come, once or again and again. It never comes on a dead node."""

    __slots__ = ("_action", "_clock", "_due_us", "_node", "_period_us", "pending")

    def __init__(
        self,
        clock: LocalClock,
        node: Owner,
        action: Callable[[], object],
        delay_us: int,
        period_us: float,
    ) -> None:
        self.pending = True
        self._clock = clock
        self._node = node
        self._action = action
        self._period_us = period_us
        self._due_us: float = clock.now_us + delay_us
        clock.call(delay_us, self._fire, node)

    def cancel(self) -> None:
        self.pending = False

    def _fire(self) -> None:
        if not self.pending:
            return
        if self._period_us:
            self._due_us += self._period_us
            self._clock.call(int(self._due_us + 0.5) - self._clock.now_us, self._fire, self._node)
        else:
            self.pending = False
        self._action()
