"""Where nodes are put."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sim.settings import Count, InputError, frozen
from sim.streams import Streams

MAX_NODES = 500_000
SENSOR = "sensor"

NodeCount = Annotated[int, Field(ge=1, le=MAX_NODES)]
Length = Annotated[float, Field(gt=0, le=1e7)]
Height = Annotated[float, Field(ge=0, le=1e5)]
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Layout:
    """The nodes of one run, numbered by row.

    `points` has x, y and z in metres, and `bounds` is (west, south, east, north). `names` are the
    ids of the user's file, and `crs` the projection, where the field has them. In a field
    without positions, x, y and `bounds` are NaN.
    """

    points: NDArray[np.float64]
    anchors: NDArray[np.bool_]
    roles: Sequence[str]
    bounds: Bounds
    names: Sequence[str] | None = None
    crs: str | None = None

    @property
    def has_positions(self) -> bool:
        return not np.isnan(self.points).any()

    @property
    def flat(self) -> bool:
        """Whether all the nodes have the same height."""
        return not np.ptp(self.points[:, 2])


class Deployment:
    """A way to place nodes. Subclass it, and draw only from `streams`."""

    def place(self, streams: Streams) -> Layout:
        raise NotImplementedError


@frozen
class Uniform(Deployment):
    """Nodes at random in a square. The first `anchors` of them know their positions.

    Args:
        nodes: The number of nodes.
        anchors: So many know their positions.
        side_m: The side of the square field.
        roles: Gives each role to so many nodes, counted from the last. The others are sensors.
        height_m: The field's thickness. Heights lie evenly between 0 and this.
    """

    nodes: NodeCount
    anchors: Count = 0
    side_m: Length = 100
    roles: Mapping[str, Count] = field(default_factory=dict)
    height_m: Height = 0

    def __post_init__(self) -> None:
        for name, count in ("anchors", self.anchors), ("roles", sum(self.roles.values())):
            if count > self.nodes:
                raise InputError(f"{name}={count} is more than nodes={self.nodes}.")

    @property
    def bounds(self) -> Bounds:
        return 0, 0, self.side_m, self.side_m

    def place(self, streams: Streams) -> Layout:
        flat = streams.arrays("deployment").uniform(0, self.side_m, (self.nodes, 2))
        special = [role for role, count in self.roles.items() for _ in range(count)]
        return Layout(
            points=with_heights(flat, self.height_m, streams),
            anchors=np.arange(self.nodes) < self.anchors,
            roles=[SENSOR] * (self.nodes - len(special)) + special[::-1],
            bounds=self.bounds,
        )


@frozen
class Points(Deployment):
    """Nodes at given (x, y) or (x, y, z).

    Args:
        points: Each node's position, in metres.
        anchors: The numbers of the nodes that know their positions.
        roles: The roles of some nodes, by number. The others are sensors.
        bounds: The field's west, south, east and north; by default around the points.
    """

    points: Annotated[
        Sequence[tuple[float, float] | tuple[float, float, float]],
        Field(min_length=1, max_length=MAX_NODES),
    ]
    anchors: Sequence[int] = ()
    roles: Mapping[int, str] = field(default_factory=dict)
    bounds: Bounds | None = None

    def __post_init__(self) -> None:
        for node in (*self.anchors, *self.roles):
            if not 0 <= node < len(self.points):
                raise InputError(f"Points: there is no node {node}.")

    def place(self, streams: Streams) -> Layout:
        points = np.array([(*point, 0.0)[:3] for point in self.points], dtype=float)
        return Layout(
            points=points,
            anchors=np.isin(np.arange(len(points)), self.anchors),
            roles=[self.roles.get(node, SENSOR) for node in range(len(points))],
            bounds=self.bounds or bounds_of(points),
        )


def with_heights(
    flat: NDArray[np.float64], height_m: float, streams: Streams
) -> NDArray[np.float64]:
    """Adds a random z from a stream of its own, so that a field's thickness moves no x or y."""
    return np.column_stack([flat, streams.arrays("heights").uniform(0, height_m, len(flat))])


def bounds_of(points: NDArray[np.float64]) -> Bounds:
    (west, south), (east, north) = points[:, :2].min(0).tolist(), points[:, :2].max(0).tolist()
    return west, south, east, north
