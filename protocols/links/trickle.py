"""The Trickle algorithm (RFC 6206)."""

from collections.abc import Callable
from random import Random

from sim.node import Node, Timer


class Trickle:
    """Calls `transmit` once in the second half of each interval, and doubles the interval.

    `interval_s` is the RFC's I, and None while the timer is stopped.

    Args:
        shortest_s: Imin.
        doublings: Imax, as doublings of Imin.
        redundancy: k: so many consistent messages in an interval suppress its own. None never does.
        on_interval: Called when `interval_s` has changed.
    """

    def __init__(
        self,
        node: Node,
        random: Random,
        transmit: Callable[[], None],
        shortest_s: float,
        doublings: int,
        redundancy: int | None = None,
        on_interval: Callable[[], None] = lambda: None,
    ) -> None:
        self.interval_s: float | None = None
        self._node = node
        self._random = random
        self._transmit = transmit
        self._shortest_s = shortest_s
        self._longest_s = shortest_s * 2**doublings
        self._redundancy = redundancy
        self._on_interval = on_interval
        self._heard = 0
        self._timers: tuple[Timer, ...] = ()

    def hear_consistent(self) -> None:
        self._heard += 1

    def reset(self) -> bool:
        """Starts over from Imin, unless it is there already. Says whether it did."""
        if self.interval_s == self._shortest_s:
            return False
        self._begin(self._shortest_s)
        return True

    def _begin(self, interval_s: float) -> None:
        for timer in self._timers:
            timer.cancel()
        self._heard = 0
        self._timers = (
            self._node.after(interval_s * self._random.uniform(0.5, 1), self._fire),
            self._node.after(interval_s, lambda: self._begin(min(2 * interval_s, self._longest_s))),
        )
        if interval_s != self.interval_s:
            self.interval_s = interval_s
            self._on_interval()

    def _fire(self) -> None:
        if self._redundancy is None or self._heard < self._redundancy:
            self._transmit()
