"""Simulated time, in integer microseconds.

Events at one instant run by priority, then in the order in which they were scheduled. Frames end
first, so a radio is free for a frame that starts as another ends, and the run stops last.
"""

import math
from collections.abc import Callable
from typing import Any

import simpy
from simpy.core import StopSimulation
from simpy.events import NORMAL, URGENT, EventPriority

US_PER_S = 1_000_000
FIRST = URGENT
LAST = EventPriority(NORMAL + 1)


def microseconds(seconds: float) -> int:
    if not 0 <= seconds < math.inf:
        raise ValueError(f"A delay must be finite and not negative, but is {seconds} s")
    return round(seconds * US_PER_S)


class Clock(simpy.Environment):
    _now: int

    @property
    def now_us(self) -> int:
        return self._now

    def call(
        self, delay_us: int, action: Callable[[Any], object], priority: EventPriority = NORMAL
    ) -> simpy.Event:
        """Calls `action` with the returned event, which processes may also wait for."""
        alarm = _Alarm(self, action)
        self.schedule(alarm, priority, delay_us)
        return alarm

    def advance(self, until_us: int) -> None:
        """Runs every event up to and including `until_us`."""
        self.run(self.call(until_us - self._now, lambda _: None, LAST))

    def stop(self) -> None:
        """Makes `advance` return after the events of this instant."""
        self.call(0, StopSimulation.callback, LAST)


class _Alarm(simpy.Event):
    """A timeout that, unlike SimPy's, can be scheduled at any priority."""

    _ok = True
    _value = None

    def __init__(self, env: Clock, action: Callable[[Any], Any]) -> None:
        self.env = env
        self.callbacks = [action]
