"""What the scenarios with animals and UAVs share: their parameters, and the parts made of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from motefield.building.tracked import TrackedAnimals
from protocols.collection.logbook import Logbook
from protocols.collection.pilot import Pilot
from protocols.collection.planners.choices import PLANNERS
from protocols.collection.planners.planner import Planner
from protocols.collection.teamwork import Teamwork, UavCount
from protocols.mac.matching import MatchingMac
from sim.grid import CellsPerSide, Grid
from sim.node import Protocol
from sim.settings import Count, InputError, NonNegative, Positive, Share
from sim.world.animals import Animals, StayPeriod, StayReports
from sim.world.flight import Airspeed, Altitude, Base, Uav
from sim.world.herd import AnimalCount, Herd
from sim.world.world import Part

Cells = Annotated[CellsPerSide, Field(description="Cells along each side of the field.")]
HerdSize = Annotated[AnimalCount, Field(description="Synthetic animals, without a tracks_file.")]
HerdSeed = Annotated[Count | None, Field(description="Fixes the herd's paths, whatever the seed.")]
TracksFile = Annotated[Path | None, Field(description="Real animals: Movebank or plain CSV, GPX.")]
TracksStart = Annotated[
    str | None, Field(description="ISO start of the tracks' window; none for the busiest.")
]
StayPeriodS = Annotated[StayPeriod, Field(description="Time between the events of a stay.")]
StayTiming = Annotated[StayReports, Field(description="The events of a stay: periodic or random.")]
DecayPerMin = Annotated[NonNegative, Field(description="Rate at which a report loses its value.")]
PlannerChoice = Annotated[Any, Field(description=f"{', '.join(PLANNERS)}, or file.py:Class.")]
Epsilon = Annotated[Share, Field(description="Chance that q-learning or greedy steps at random.")]
Uavs = Annotated[UavCount, Field(description="Number of UAVs.")]
UavSpeed = Annotated[Airspeed, Field(description="A UAV's speed.")]
AltitudeM = Annotated[Altitude, Field(description="A UAV's height above the sensors.")]
UavBatteryJ = Annotated[Positive | None, Field(description="A UAV's battery; none for no limit.")]
RechargeS = Annotated[NonNegative, Field(description="Time at the base for a full battery.")]


def animals_of(
    grid: Grid,
    animals: int,
    tracks_file: Path | None = None,
    tracks_start: str | None = None,
    herd_seed: int | None = None,
    **events: Any,
) -> Animals:
    """The file's animals if there is one, or else a herd. `events` are settings of `Animals`."""
    if tracks_file is not None:
        return TrackedAnimals(grid, tracks_file, tracks_start, **events)
    if tracks_start is not None:
        raise InputError("tracks_start needs a tracks_file.")
    return Herd(grid, animals, seed=herd_seed, **events)


def fleet(
    uavs: int, grid: Grid, planner: Planner, *equipment: Protocol, **airframe: Any
) -> Sequence[Part]:
    """UAVs at home in the middle of the field, and a base there if they are several.

    They use the field's MAC. `equipment`, such as `Polling()`, joins their stacks. `airframe`
    are settings of `Uav`.
    """
    team = [Teamwork()] if uavs > 1 else []
    stack = [MatchingMac(), Logbook(), *equipment, *team, Pilot(grid, planner)]
    base = [Base([MatchingMac(), *team], grid.middle)] if team else []
    return [*[Uav(stack, grid.middle, **airframe)] * uavs, *base]
