"""The base of everything that acts on the world: animals, UAVs, movement and faults."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.clock import microseconds
from sim.node import Process, Protocol
from sim.settings import Positive, frozen
from sim.streams import Streams
from sim.trace.events.kinds import Kind
from sim.world.deployment import Layout

if TYPE_CHECKING:
    from sim.world.world import World


class Guest(NamedTuple):
    """A node that a part adds after the field's. It has GPS, and no radio battery."""

    role: str
    point: tuple[float, float, float]
    top_speed_m_s: float
    stack: Sequence[Protocol]


class Part:
    """Sees the truth, and so belongs to the scenario and never to a stack."""

    def check(self, layout: Layout) -> None:
        """Raises `InputError`, before the run, if it cannot work on this field."""

    def guest(self, layout: Layout) -> Guest | None:
        return None

    def top_speeds(self, layout: Layout, streams: Streams) -> NDArray[np.float64] | float:
        """The fastest that this part will move each of the field's nodes, in m/s."""
        return 0.0

    def run(self, world: "World") -> Process | None:
        """Called before nodes boot. A generator goes on as a SimPy process, in microseconds."""
        return None


@frozen
class StopWhenQuiet(Part):
    """Ends the run once `quiet_s` have passed with no event of this kind."""

    kind: Kind
    quiet_s: Positive

    def run(self, world: "World") -> Process:
        quiet_us = microseconds(self.quiet_s)
        while (left_us := (world.trace.last_us(self.kind) or 0) + quiet_us - world.now_us) > 0:
            yield world.clock.timeout(left_us)
        world.stop()
