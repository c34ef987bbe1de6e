"""A factory's sensing nodes report through routers to a gateway, under a coordinator."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from motefield import (
    ROUTERS,
    Admission,
    Anchors,
    BatteryJ,
    Beacons,
    Count,
    Csma,
    Deployment,
    DurationS,
    Exponent,
    FadingDb,
    Forwarder,
    InputError,
    LocalizerChoice,
    LogDistance,
    Nodes,
    NodesFile,
    NonNegative,
    Part,
    Periodic,
    PeriodS,
    Plant,
    PositiveCount,
    RandomFailures,
    RandomWaypoint,
    RangeM,
    Reachability,
    Router,
    RouterChoice,
    Scenario,
    ShadowingDb,
    Share,
    SideM,
    Speed,
    choose,
    choose_localizer,
    main,
    repair_measures,
    settings,
    staffed,
    traffic_measures,
)

ON_BATTERY = ("router", "sensing")
DRAIN_S = 1


@settings
class Readings(Periodic):
    """Stop just before the run does, so that a packet in flight does not pass for a lost one."""

    until_s: float = 0

    def gaps_s(self) -> Iterator[float]:
        return takewhile(lambda gap_s: self.node.now + gap_s <= self.until_s, super().gaps_s())


def scenario(
    router: RouterChoice = "recurrent",
    localizer: LocalizerChoice = "b-markov",
    layout: Literal["random", "grid"] = "random",
    nodes: Nodes = 300,
    anchors: Anchors = 30,
    side_m: SideM = 100,
    nodes_file: NodesFile = None,
    router_share: Share = 1 / 3,
    range_m: RangeM = 20,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 6,
    fading_db: FadingDb = 3,
    period_s: PeriodS = 30,
    payload_bytes: Count = 30,
    tries: PositiveCount = 8,
    moving_share: Share = 0,
    speed_m_s: Speed = 1,
    fail_share: Share = 0,
    fail_at_s: NonNegative | None = None,
    duration_s: DurationS = 900,
    warmup_s: NonNegative = 0,
    battery_j: BatteryJ = None,
) -> Scenario:
    """Sensing nodes never forward. The gateway and the coordinator have mains power.

    Args:
        layout: Nodes lie at random, or on a grid.
        router_share: The share of the nodes that are routers.
        payload_bytes: Size of a reading.
        tries: Rounds of MAC retries for a packet at each hop; 1 shows the bare routes.
        moving_share: The share of the sensing nodes that walk about.
        speed_m_s: Their speed.
        fail_share: The share of the routers, and of the sensing nodes, that die at once.
        fail_at_s: When they die; by default halfway.
        warmup_s: Readings made earlier are not counted.
    """
    field: Deployment = (
        Plant(nodes, anchors, side_m, layout, router_share)
        if nodes_file is None
        else staffed(nodes_file, router_share)
    )
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    routing = choose("router", router, ROUTERS, Router, tries=tries)
    stack = [
        Csma(),
        Beacons(),
        choose_localizer(
            localizer, channel, refresh_s=range_m / 2 / speed_m_s if moving_share else None
        ),
        routing,
        *([Admission()] if isinstance(routing, Forwarder) else []),
    ]
    parts: list[Part] = [RandomWaypoint(moving_share, speed_m_s, roles=["sensing"])]
    if fail_share:
        fail_at_s = duration_s / 2 if fail_at_s is None else fail_at_s
        if fail_at_s >= duration_s:
            raise InputError(f"fail_at_s={fail_at_s:g} is not before duration_s={duration_s:g}.")
        parts += [RandomFailures(fail_share, fail_at_s, roles=[role]) for role in ON_BATTERY]
        parts += [Reachability(fail_at_s)]
    return Scenario(
        field=field,
        channel=channel,
        stack={
            **dict.fromkeys(["gateway", "coordinator", "router"], stack),
            "sensing": [*stack, Readings(1 / period_s, payload_bytes, duration_s - DRAIN_S)],
        },
        parts=parts,
        duration_s=duration_s,
        warmup_s=warmup_s,
        battery_j=dict.fromkeys(ON_BATTERY, battery_j),
        metrics=[traffic_measures, repair_measures],
    )


if __name__ == "__main__":
    main(scenario)
