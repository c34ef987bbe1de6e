"""Batteries run down while nodes report to a sink, by way of their cluster heads."""

from motefield import (
    CLUSTERINGS,
    MACS,
    ROUTERS,
    SINK_ROLES,
    Anchors,
    BatteryJ,
    Beacons,
    Clustering,
    ClusteringChoice,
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
    clustering: ClusteringChoice = "grid",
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
    """Every sensor has the same battery, and the run ends when the last one dies.

    Heads send on to the sink, which has mains power. It is the last node, or the file's.

    Args:
        period_s: Time between a node's readings; none for nodes that only beacon.
        payload_bytes: Size of a reading.
        cells: Cells along each side of the grid.
        anchors: Nodes that know their own positions; by default a tenth.
    """
    anchors = nodes // 10 if anchors is None else anchors
    field = field_of(nodes, anchors, side_m, nodes_file, {"sink": 1})
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    sink = sensor = links = [choose("mac", mac, MACS, Mac), Beacons()]
    locating = choose_localizer(localizer, channel)
    heads = choose(
        "clustering", clustering, CLUSTERINGS, Clustering, cells=cells, bounds=field.bounds
    )
    routing = choose("router", router, ROUTERS, Router)
    if period_s is not None:
        sink = [*links, locating, routing]
        sensor = [*links, locating, heads, routing, Periodic(1 / period_s, payload_bytes)]
    sensors = ["sensor", *(role for role in field.roles if role not in SINK_ROLES)]
    return Scenario(
        field=field,
        channel=channel,
        stack=dict.fromkeys(SINK_ROLES, sink) | dict.fromkeys(sensors, sensor),
        parts=[StopWhenAllDead()],
        duration_s=duration_s,
        battery_j=dict.fromkeys(sensors, battery_j),
        metrics=[traffic_measures, lifetime_measures],
    )


if __name__ == "__main__":
    main(scenario)
