"""Mobiles locate themselves from five base stations, as in the BP-LS paper."""

import dataclasses
import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from motefield import (
    SENT,
    BlockedLossDb,
    BlockedShare,
    CramerRaoBound,
    Csma,
    Deployment,
    DurationS,
    Exponent,
    FadingDb,
    InputError,
    Layout,
    LocalizerChoice,
    LogDistance,
    Points,
    Promotion,
    RangeM,
    Run,
    Scenario,
    ShadowingDb,
    StationNetwork,
    StopWhenQuiet,
    Streams,
    Swarm,
    choose_localizer,
    main,
)

EAST_M = 3000 * math.sqrt(3)
STATIONS = ((0, 0), (EAST_M, 3000), (0, 6000), (-EAST_M, 3000), (-EAST_M, -3000))
AREA = (-EAST_M, -3000, EAST_M, 6000)
CENTRE, PAPERS_POINT = (0, 1500), (1000, 2000)


@dataclasses.dataclass(frozen=True)
class Site(Deployment):
    mobiles: int
    at_papers_point: bool

    def place(self, streams: Streams) -> Layout:
        points = streams.arrays("mobiles").uniform(AREA[:2], AREA[2:], (self.mobiles, 2))
        if self.at_papers_point:
            points[:] = PAPERS_POINT
        everyone = [*STATIONS, *points.tolist()]
        return Points(everyone, anchors=range(len(STATIONS)), bounds=AREA).place(streams)


def centre_guess(run: Run) -> dict[str, float]:
    """The error of using no readings at all, which any method must beat."""
    mobiles = run.nodes.filter(anchor=0).select("x", "y").to_numpy()
    return {"centre_guess_rms_m": np.sqrt(((mobiles - CENTRE) ** 2).sum(axis=1).mean())}


def scenario(
    localizer: LocalizerChoice = "cooperative",
    mobiles: Annotated[int, Field(ge=1, le=5000)] = 200,
    place: Literal["area", "paper"] = "area",
    confined: bool = False,
    measurements: Annotated[int, Field(ge=1, le=50)] = 10,
    range_m: RangeM = 200_000,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    blocked_share: BlockedShare = 0,
    blocked_loss_db: BlockedLossDb = 10,
    duration_s: DurationS = 300,
) -> Scenario:
    """Mobiles only listen, so each is a trial of its own, with its own shadowing.

    Args:
        mobiles: Number of mobiles.
        place: All over the surveyed area, which the stations span; or all at (1000, 2000).
        confined: Search only the surveyed area. For the swarms and `ml`.
        measurements: Beacons from each station, for the methods that solve once.
        duration_s: The longest simulated time.
    """
    channel = LogDistance(
        range_m,
        exponent,
        shadowing_db=shadowing_db,
        fading_db=fading_db,
        blocked_share=blocked_share,
        blocked_loss_db=blocked_loss_db,
    )
    method = choose_localizer(localizer, channel, promote=False)
    if isinstance(method, Promotion):
        method = replace(method, beacons=measurements)
        if localizer == "bp-ls":
            method.ranging = StationNetwork(method.path_loss, STATIONS, AREA)
    if confined:
        if not (isinstance(method, Promotion) and isinstance(method.solver, Swarm)):
            raise InputError("confined=true needs a localizer that searches, such as ml or gwo.")
        method.solver = replace(method.solver, area=AREA)
    return Scenario(
        field=Site(mobiles, place == "paper"),
        channel=channel,
        stack=[Csma(), method],
        parts=[CramerRaoBound(cooperative=False), StopWhenQuiet(SENT, 30)],
        duration_s=duration_s,
        metrics=[centre_guess],
    )


if __name__ == "__main__":
    main(scenario)
