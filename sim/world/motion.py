"""Every node's true position over time, as straight legs."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.clock import US_PER_S, Clock
from sim.kernels import kernel
from sim.radio.propagation import LEG, Records, whereabouts
from sim.trace.events.world import MOVED
from sim.trace.writer import TraceWriter


class Motion:
    """`top_speeds` is in m/s, and 0 for the nodes that never move."""

    def __init__(
        self,
        clock: Clock,
        trace: TraceWriter,
        points: NDArray[np.float64],
        top_speeds: NDArray[np.float64],
    ) -> None:
        self.top_speeds = top_speeds
        self.legs: Records = np.zeros(len(points), LEG)
        self.legs["x"], self.legs["y"], self.legs["z"] = points.T
        self._numbers = np.arange(len(points))
        self._clock = clock
        self._trace = trace

    def __len__(self) -> int:
        return len(self.legs)

    def position(self, node: int) -> tuple[float, float]:
        x, y, _ = whereabouts(self.legs[node], self._clock.now_us)
        return x, y

    def positions(self, now_us: int, nodes: Any = ...) -> NDArray[np.float64]:
        """A row of x, y and z for each node, or for those listed."""
        return _positions(self.legs, self._numbers[nodes], now_us)

    def move(self, node: int, to_x: float, to_y: float, speed_m_s: float) -> int:
        """Sends a node on its way from where it is now, and says how many µs that will take."""
        if not 0 < speed_m_s <= self.top_speeds[node]:
            raise ValueError(f"Node {node} moves at up to {self.top_speeds[node]} m/s")
        now_us = self._clock.now_us
        x, y, travelled_m = whereabouts(self.legs[node], now_us)
        trip_us = math.ceil(math.hypot(to_x - x, to_y - y) / speed_m_s * US_PER_S)
        vx, vy = (to_x - x) / max(trip_us, 1), (to_y - y) / max(trip_us, 1)
        self.legs[node] = (
            x,
            y,
            self.legs[node]["z"],
            vx,
            vy,
            travelled_m,
            now_us,
            now_us + trip_us,
        )
        self._trace.write(MOVED, node, x, y, to_x, to_y, now_us + trip_us)
        return trip_us


@kernel()
def _positions(legs: Records, nodes: NDArray[np.int64], now_us: int) -> NDArray[np.float64]:
    points = np.empty((len(nodes), 3))
    for row, node in enumerate(nodes):
        x, y, _ = whereabouts(legs[node], now_us)
        points[row] = x, y, legs[node].z
    return points
