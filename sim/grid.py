"""The cells into which a field is cut: a map that the world and the UAVs both have."""

from dataclasses import field
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sim.settings import frozen

OUTSIDE = -1

CellsPerSide = Annotated[int, Field(ge=1, le=50)]


@frozen
class Grid:
    """`cells` by `cells` equal cells over (west, south, east, north).

    They are numbered row by row from the south-west.

    Args:
        cells: Cells along each side.
        bounds: The field's west, south, east and north, in metres.
    """

    cells: CellsPerSide
    bounds: tuple[float, float, float, float] = field(metadata={"setting": False})

    def __len__(self) -> int:
        return self.cells**2

    @cached_property
    def cell_m(self) -> NDArray[np.float64]:
        """A cell's width and height."""
        return np.maximum(np.subtract(self.bounds[2:], self.bounds[:2]), 1e-6) / self.cells

    @cached_property
    def places(self) -> NDArray[np.int64]:
        """Each cell's column and row."""
        return np.column_stack(np.divmod(np.arange(len(self)), self.cells)[::-1])

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        return np.add(self.bounds[:2], (self.places + 0.5) * self.cell_m)

    @property
    def middle(self) -> tuple[float, float]:
        west, south, east, north = self.bounds
        return (west + east) / 2, (south + north) / 2

    def cell_at(self, points: ArrayLike) -> NDArray[np.int64]:
        """The cell of each (x, y), or OUTSIDE. The field's edge belongs to it."""
        steps = np.subtract(points, self.bounds[:2]) / self.cell_m
        column, row = np.clip(steps, 0, self.cells - 1).astype(np.int64).T
        inside = ((steps >= -1e-9) & (steps <= self.cells + 1e-9)).all(axis=-1)
        return np.where(inside, row * self.cells + column, OUTSIDE)
