"""When beacons are sent."""

from collections.abc import Callable
from random import Random

from sim.node import Node, Timer


class BeaconTimer:
    """An interval that doubles, as in Trickle (Levis et al. 2004).

    Unlike in Trickle, no beacon is suppressed, because each one measures links, and news brings a
    few extra beacons in place of a reset. `extra` returns whether it wants another.
    """

    def __init__(
        self,
        node: Node,
        random: Random,
        intervals_s: tuple[float, float],
        routine: Callable[[], None],
        extra: Callable[[], bool],
    ) -> None:
        self._node = node
        self._random = random
        self._pace_s, self._longest_s = intervals_s
        self._interval_s = min(intervals_s)
        self._routine = routine
        self._extra = extra
        self._gap = 0
        self._pending: Timer | None = None
        node.after(self._interval_s * random.random(), self._tick)

    def hurry(self) -> None:
        """Calls `extra` within one pace, and then at doubling gaps."""
        if self._gap != 1:
            if self._pending:
                self._pending.cancel()
            self._plan_extra(1)

    def _tick(self) -> None:
        self._routine()
        self._node.after(self._interval_s * self._random.uniform(0.75, 1.25), self._tick)
        self._interval_s = min(2 * self._interval_s, self._longest_s)

    def _plan_extra(self, gap: int) -> None:
        self._gap = gap
        delay_s = self._pace_s * (gap - self._random.uniform(0, 0.95))
        self._pending = self._node.after(delay_s, self._send_extra)

    def _send_extra(self) -> None:
        if self._extra():
            self._plan_extra(2 * self._gap)
        else:
            self._gap = 0
