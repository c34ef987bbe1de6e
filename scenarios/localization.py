"""Nodes find their own positions from a few anchors, until the estimates settle."""

from motefield import (
    ESTIMATE,
    Anchors,
    BatteryJ,
    CramerRaoBound,
    Csma,
    DurationS,
    Exponent,
    FadingDb,
    LocalizerChoice,
    LogDistance,
    Nodes,
    RangeM,
    Scenario,
    ShadowingDb,
    SideM,
    StopWhenQuiet,
    Uniform,
    choose_localizer,
    main,
)


def scenario(
    localizer: LocalizerChoice = "gwo",
    nodes: Nodes = 300,
    anchors: Anchors = 30,
    side_m: SideM = 300,
    range_m: RangeM = 40,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    duration_s: DurationS = 300,
    battery_j: BatteryJ = None,
) -> Scenario:
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    return Scenario(
        field=Uniform(nodes, anchors, side_m),
        channel=channel,
        stack=[Csma(), choose_localizer(localizer, channel)],
        parts=[CramerRaoBound(), StopWhenQuiet(ESTIMATE, 30)],
        duration_s=duration_s,
        battery_j=battery_j,
    )


if __name__ == "__main__":
    main(scenario)
