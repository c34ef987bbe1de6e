"""Simulated time, in integer microseconds.

Events at one instant run by priority, then in the order in which they were scheduled. Frames end
first, so a radio is free for a frame that starts as another ends, and the run stops last.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, Protocol

import simpy
from simpy.events import NORMAL, URGENT

US_PER_S = 1_000_000
FIRST = URGENT
LAST = NORMAL + 1

# In a large field, distant calls wait on unsorted shelves, so that the heap stays in the cache.
SHORT_QUEUE = 100
SHELF_US = 20_000


def microseconds(seconds: float) -> int:
    if not 0 <= seconds < math.inf:
        raise ValueError(f"A delay must be finite and not negative, but is {seconds} s")
    return round(seconds * US_PER_S)


class Owner(Protocol):
    alive: bool


class Clock(simpy.Environment):
    """A SimPy environment whose queue also takes plain calls, at a third of an event's cost."""

    _queue: list[Any]
    alive = True

    def __init__(self) -> None:
        self.now_us = 0
        self._shelves: defaultdict[int, list[Any]] = defaultdict(list)
        super().__init__(0)

    @property
    def _now(self) -> int:
        return self.now_us

    @_now.setter
    def _now(self, now_us: Any) -> None:
        self.now_us = now_us

    def reading_at(self, true_us: int) -> int:
        return true_us

    def call(
        self, delay_us: int, action: Callable[[], object], owner: Owner, priority: int = NORMAL
    ) -> None:
        """Calls `action` later, if its owner is alive then."""
        entry = (self.now_us + delay_us, priority, next(self._eid), action, owner)
        if delay_us < SHELF_US or len(self._queue) < SHORT_QUEUE:
            heappush(self._queue, entry)
            return
        from_us = entry[0] - entry[0] % SHELF_US
        if from_us not in self._shelves:
            heappush(self._queue, (from_us, FIRST - 1, next(self._eid), self._unshelve, self))
        self._shelves[from_us].append(entry)

    def advance(self, until_us: int) -> None:
        """Runs every event up to and including `until_us`."""
        self.call(until_us - self.now_us, _stop, self, LAST)
        queue = self._queue
        try:
            while True:
                if len(queue[0]) == 4:
                    self.step()
                else:
                    self.now_us, _, _, action, owner = heappop(queue)
                    if owner.alive:
                        action()
        except _Stop:
            return

    def stop(self) -> None:
        """Makes `advance` return after the events of this instant."""
        self.call(0, _stop, self, LAST)

    def _unshelve(self) -> None:
        for entry in self._shelves.pop(self.now_us):
            heappush(self._queue, entry)


class _Stop(Exception):
    pass


def _stop() -> None:
    raise _Stop
