"""Batteries run down while nodes report to the heads of their clusters."""

from motefield import (
    CLUSTERINGS,
    MACS,
    ROUTERS,
    Anchors,
    BatteryJ,
    Beacons,
    Choice,
    Clustering,
    Count,
    DurationS,
    Exponent,
    FadingDb,
    LocalizerChoice,
    LogDistance,
    Mac,
    MacChoice,
    Nodes,
    NodesFile,
    Periodic,
    PeriodS,
    PositiveCount,
    Protocol,
    RangeM,
    Router,
    RouterChoice,
    Scenario,
    ShadowingDb,
    SideM,
    StopWhenAllDead,
    choose,
    choose_localizer,
    field_of,
    lifetime_measures,
    main,
    traffic_measures,
)


def scenario(
    mac: MacChoice = "lpl",
    clustering: Choice = "grid",
    battery_j: BatteryJ = 100,
    router: RouterChoice = "recurrent",
    localizer: LocalizerChoice = "cooperative",
    period_s: PeriodS | None = 600,
    payload_bytes: Count = 30,
    cells: PositiveCount = 2,
    nodes: Nodes = 100,
    anchors: Anchors | None = None,
    side_m: SideM = 170,
    nodes_file: NodesFile = None,
    range_m: RangeM = 40,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    duration_s: DurationS = 30 * 86_400,
) -> Scenario:
    """Every node has the same battery. The run ends when the last one dies.

    Args:
        clustering: One of grid, leach; or file.py:Class for your own.
        period_s: Time between a node's readings; none for nodes that only beacon.
        payload_bytes: Size of a reading.
        cells: Cells along each side of the grid.
        anchors: Nodes that know their own positions; by default a tenth.
    """
    field = field_of(nodes, nodes // 10 if anchors is None else anchors, side_m, nodes_file)
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    stack: list[Protocol] = [choose("mac", mac, MACS, Mac), Beacons()]
    protocols = [
        choose_localizer(localizer, channel),
        choose("clustering", clustering, CLUSTERINGS, Clustering, cells=cells, bounds=field.bounds),
        choose("router", router, ROUTERS, Router),
    ]
    if period_s is not None:
        stack += [*protocols, Periodic(1 / period_s, payload_bytes)]
    return Scenario(
        field=field,
        channel=channel,
        stack=stack,
        parts=[StopWhenAllDead()],
        duration_s=duration_s,
        battery_j=battery_j,
        metrics=[traffic_measures, lifetime_measures],
    )


if __name__ == "__main__":
    main(scenario)
