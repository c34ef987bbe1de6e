"""Mobiles locate themselves from five base stations, as in the BP-LS paper."""

import dataclasses
import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

import motefield as mf

EAST_M = 3000 * math.sqrt(3)
STATIONS = ((0, 0), (EAST_M, 3000), (0, 6000), (-EAST_M, 3000), (-EAST_M, -3000))
AREA = (-EAST_M, -3000, EAST_M, 6000)
CENTRE, PAPERS_POINT = (0, 1500), (1000, 2000)
AIR = mf.Air(range_m=200_000, duration_s=300, fail_at_s=0, fixed=("warmup_s",))


@dataclasses.dataclass(frozen=True)
class Area(mf.Deployment):
    """The five stations, and the mobiles.

    Args:
        mobiles: Number of mobiles.
        at_papers_point: Whether they all stand there, and not all over the area.
    """

    mobiles: int
    at_papers_point: bool

    def place(self, streams: mf.Streams) -> mf.Layout:
        points = streams.arrays("mobiles").uniform(AREA[:2], AREA[2:], (self.mobiles, 2))
        if self.at_papers_point:
            points[:] = PAPERS_POINT
        everyone = [*STATIONS, *points.tolist()]
        return mf.Points(everyone, anchors=range(len(STATIONS)), bounds=AREA).place(streams)


def centre_guess(run: mf.Run) -> dict[str, float]:
    """The error of using no readings at all, which any method must beat."""
    mobiles = run.nodes.filter(anchor=0).select("x", "y").to_numpy()
    return {"centre_guess_rms_m": np.sqrt(((mobiles - CENTRE) ** 2).sum(axis=1).mean())}


@mf.with_groups
def scenario(
    localizer: Annotated[mf.Choice, mf.one_of(mf.LOCALIZERS)] = "cooperative",
    calibrating: mf.Calibrating = mf.Calibrating(),
    mobiles: Annotated[int, Field(ge=1, le=5000)] = 200,
    place: Literal["area", "paper"] = "area",
    confined: bool = False,
    measurements: Annotated[int, Field(ge=1, le=50)] = 10,
    blocked_share: mf.Share = 0,
    blocked_loss_db: mf.NonNegative = 10,
    air: mf.Air = AIR,
) -> mf.Scenario:
    """Mobiles only listen, so each is a trial of its own, with its own shadowing.

    Args:
        mobiles: Number of mobiles.
        place: All over the surveyed area, which the stations span; or all at (1000, 2000).
        confined: Search only the surveyed area. For the swarms and `ml`.
        measurements: Beacons from each station, for the methods that solve once.
        blocked_share: The share of links with no line of sight.
        blocked_loss_db: The extra loss on those links.
        fail_at_s: When they die.
        duration_s: The longest simulated time.
    """
    channel = air.make_channel(blocked_share=blocked_share, blocked_loss_db=blocked_loss_db)
    method = air.make_localizer(localizer, channel, promote=False, **calibrating.told)
    if isinstance(method, mf.Promotion):
        method = replace(method, beacons=measurements)
        if localizer == "bp-ls":
            method.ranging = mf.StationNetwork(method.path_loss, STATIONS, AREA)
    if confined:
        if not (isinstance(method, mf.Promotion) and isinstance(method.solver, mf.Swarm)):
            raise mf.InputError("confined=true needs a localizer that searches, such as ml or gwo.")
        method.solver = replace(method.solver, area=AREA)
    settling = [mf.CramerRaoBound(cooperative=False), mf.StopWhenQuiet(mf.SENT, 30)]
    return air.scenario(
        Area(mobiles, place == "paper"),
        channel,
        [air.make_mac(), method],
        parts=[] if air.moving_share else settling,
        metrics=[centre_guess],
    )


if __name__ == "__main__":
    mf.main(scenario)
