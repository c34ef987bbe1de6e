"""Whether nodes learn the channel, or are given it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from motefield.building.groups import Group
from motefield.building.localizers import CalibrationChoice
from motefield.building.quantities import about


@dataclass(frozen=True, kw_only=True)
class Calibrating(Group):
    """Where a localizer's path loss comes from. `told` are its arguments of `choose_localizer`."""

    calibration: Annotated[
        CalibrationChoice, about("By default cooperative learns the channel, and others get it.")
    ] = None
    calibration_error_db: Annotated[
        float, Field(ge=-100, le=100), about("Added to the given level at 1 m.")
    ] = 0
    calibration_error_exponent: Annotated[
        float, Field(ge=-10, le=10), about("Added to the given exponent.")
    ] = 0

    @property
    def told(self) -> dict[str, Any]:
        return {
            "calibration": self.calibration,
            "calibration_error_db": self.calibration_error_db,
            "calibration_error_exponent": self.calibration_error_exponent,
        }
