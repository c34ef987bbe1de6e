"""Simulated time, in integer microseconds.

Events at one instant run by priority, then in the order in which they were scheduled. Frames end
first, so a radio is free for a frame that starts as another ends, and the run stops last.
"""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from heapq import heapify, heappop, heappush
from typing import Any, Protocol

import simpy
from simpy.events import NORMAL, URGENT

US_PER_S = 1_000_000
FIRST = URGENT
LAST = NORMAL + 1

# Most calls are due within milliseconds. Distant ones wait on unsorted shelves, so that the heap
# stays short. When it runs empty, it takes in the nearest shelves until it has so many calls.
SHELF_US = 20_000
REFILL = 16


def microseconds(seconds: float) -> int:
    if not 0 <= seconds < math.inf:
        raise ValueError(f"A delay must be finite and not negative, but is {seconds} s")
    return round(seconds * US_PER_S)


class Owner(Protocol):
    alive: bool


# When, the priority, a serial number, what, and for whom.
Call = tuple[int, int, int, Callable[[], object], Owner]


class Clock(simpy.Environment):
    """A SimPy environment that also takes plain calls, at a third of an event's cost."""

    _queue: list[Any]
    alive = True

    def __init__(self) -> None:
        self.now_us = 0
        self._soon: list[Call] = []  # a heap of all that are due before the horizon
        self._horizon_us = 0
        self._shelves: dict[int, list[Call]] = {}
        self._shelf_order: list[int] = []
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
        due_us = self.now_us + delay_us
        call = due_us, priority, next(self._eid), action, owner
        if due_us < self._horizon_us:
            heappush(self._soon, call)
        elif (shelf := due_us // SHELF_US) in self._shelves:
            self._shelves[shelf].append(call)
        else:
            self._shelves[shelf] = [call]
            heappush(self._shelf_order, shelf)

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
        self.call(delay, partial(self._trigger, event), self, priority)

    def advance(self, until_us: int) -> None:
        """Runs every event up to and including `until_us`."""
        self.call(until_us - self.now_us, _stop, self, LAST)
        soon = self._soon
        with contextlib.suppress(_Stop):
            while True:
                if not soon:
                    self._refill()
                self.now_us, _, _, action, owner = heappop(soon)
                if owner.alive:
                    action()

    def stop(self) -> None:
        """Makes `advance` return after the events of this instant."""
        self.call(0, _stop, self, LAST)

    def _trigger(self, event: simpy.Event) -> None:
        """SimPy's own queue holds an event only for its step."""
        self._queue.append((self.now_us, NORMAL, 0, event))
        self.step()

    def _refill(self) -> None:
        soon, order = self._soon, self._shelf_order
        while order and len(soon) < REFILL:
            shelf = heappop(order)
            soon += self._shelves.pop(shelf)
        self._horizon_us = (shelf + 1) * SHELF_US
        heapify(soon)


class _Stop(Exception):
    pass


def _stop() -> None:
    raise _Stop
