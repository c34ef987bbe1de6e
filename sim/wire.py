"""The types of a message's fields: how many bits each takes, and what is left of a value."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sim.kernels import kernel

# A step or 0, the digits of a mantissa, and the least and the most value.
Grain = tuple[float, float, float, float]


def rounded(step: float, digits: float, low: float, high: float, value: float) -> float:
    """To a multiple of `step`, or else to so many binary digits. Beyond the limits it saturates."""
    if not low <= value <= high:
        value = min(max(value, low), high)
    if step:
        near = math.floor(value / step + 0.5) / (1 / step)
    else:
        mantissa, exponent = math.frexp(value)
        near = math.ldexp(math.floor(mantissa * 2.0**digits + 0.5), exponent - int(digits))
    return value if near == value else near  # the same object spares its message a copy


_rounded = kernel(_nrt=False, forceinline=True)(rounded)


@kernel()
def rounded_rows(rows: NDArray[np.float64], grains: NDArray[np.float64]) -> NDArray[np.float64]:
    result = np.empty(rows.shape)
    for column in range(rows.shape[1]):
        step, digits, low, high = grains[column]
        for row in range(len(rows)):
            result[row, column] = _rounded(step, digits, low, high, rows[row, column])
    return result


@dataclass(frozen=True)
class Integer:
    """A whole number. One that does not fit is an error, unless it `wraps`.

    Ids and counters wrap on a real node, whose peers undo that. Here they arrive whole.
    """

    bits: int
    signed: bool = False
    wraps: bool = False

    @property
    def grain(self) -> Grain:
        if self.wraps:
            return 1, 0, -math.inf, math.inf
        low = -(2 ** (self.bits - 1)) if self.signed else 0
        return 1, 0, low, low + 2**self.bits - 1


@dataclass(frozen=True)
class Fixed:
    """A multiple of `step`, which saturates at the ends of its range."""

    bits: int
    step: float
    signed: bool = False

    @property
    def grain(self) -> Grain:
        _, _, low, high = Integer(self.bits, self.signed).grain
        return self.step, 0, low * self.step, high * self.step


@dataclass(frozen=True)
class Floating:
    """A number with so many binary `digits`, which saturates at `most`."""

    bits: int
    digits: int
    most: float
    signed: bool = True

    @property
    def grain(self) -> Grain:
        return 0, self.digits, -self.most * self.signed, self.most


class Rows:
    """A table of floats whose columns are of the given types, and a byte for its length."""

    def __init__(self, *columns: object) -> None:
        self.formats: list[Any] = [
            getattr(column, "__metadata__", (column,))[0] for column in columns
        ]


class Omitted:
    """Marks an optional field that takes one bit while it is None."""


U8 = Annotated[int, Integer(8)]
U16 = Annotated[int, Integer(16)]
U32 = Annotated[int, Integer(32)]
I8 = Annotated[int, Integer(8, signed=True)]
I16 = Annotated[int, Integer(16, signed=True)]
I32 = Annotated[int, Integer(32, signed=True)]
Address = Annotated[int, Integer(16, wraps=True)]
Serial8 = Annotated[int, Integer(8, wraps=True)]
Serial16 = Annotated[int, Integer(16, wraps=True)]

REAL_16, REAL_32 = Floating(16, 11, 2.0**22), Floating(32, 24, 2.0**127)
Real8 = Annotated[float, Floating(8, 4, 2.0**22, signed=False)]
Real16 = Annotated[float, REAL_16]
Real32 = Annotated[float, REAL_32]
Ratio8 = Annotated[float, Fixed(8, 1 / 255)]
Coordinate = Annotated[float, Fixed(32, 0.01, signed=True)]
# A flat field has no use for heights, and its messages leave them out.
Height = Annotated[Coordinate | None, Omitted]
Timestamp = Annotated[float, Fixed(40, 0.001)]
