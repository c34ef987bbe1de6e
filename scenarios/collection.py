"""Plain sensors send to sinks: a base for your own studies."""

from motefield import (
    MACS,
    ROUTERS,
    SINK_ROLES,
    TRAFFIC,
    Anchors,
    BatteryJ,
    Beacons,
    Choice,
    Count,
    DurationS,
    Exponent,
    FadingDb,
    Geographic,
    InputError,
    LocalizerChoice,
    LogDistance,
    Mac,
    MacChoice,
    Nodes,
    NodesFile,
    NonNegative,
    PositiveCount,
    Protocol,
    RangeM,
    Rate,
    Router,
    RouterChoice,
    Scenario,
    ShadowingDb,
    SideM,
    choose,
    choose_localizer,
    field_of,
    main,
    traffic_measures,
)


def scenario(
    router: RouterChoice = "recurrent",
    mac: MacChoice = "csma",
    traffic: Choice = "periodic",
    rate_hz: Rate = 0.05,
    payload_bytes: Count = 30,
    sinks: PositiveCount = 1,
    localizer: LocalizerChoice = None,
    nodes: Nodes = 100,
    anchors: Anchors | None = None,
    side_m: SideM = 170,
    nodes_file: NodesFile = None,
    range_m: RangeM = 40,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    duration_s: DurationS = 900,
    warmup_s: NonNegative | None = None,
    battery_j: BatteryJ = None,
) -> Scenario:
    """The sinks are the last nodes, or those of role `sink` in the file. They have mains power.

    Args:
        traffic: One of periodic, poisson, burst; or file.py:Class for your own.
        rate_hz: Packets a second from each sensor, on average.
        payload_bytes: Size of a packet.
        sinks: Number of sinks. A packet may go to any.
        localizer: By default none, or cooperative for the geographic router.
        anchors: Nodes that know their own positions; by default a tenth.
        warmup_s: Packets made earlier are not counted; by default a tenth of the run.
    """
    if nodes_file is None and sinks > nodes:
        raise InputError(f"sinks={sinks} is more than nodes={nodes}.")
    anchors = nodes // 10 if anchors is None else anchors
    field = field_of(nodes, anchors, side_m, nodes_file, {"sink": sinks})
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    routing = choose("router", router, ROUTERS, Router)
    if localizer in (None, "none"):
        localizer = "cooperative" if isinstance(routing, Geographic) else None
    stack = [
        choose("mac", mac, MACS, Mac),
        Beacons(),
        *([choose_localizer(localizer, channel)] if localizer else []),
        routing,
    ]
    source = choose(
        "traffic", traffic, TRAFFIC, Protocol, rate_hz=rate_hz, payload_bytes=payload_bytes
    )
    sensors = ["sensor", *(role for role in field.roles if role not in SINK_ROLES)]
    return Scenario(
        field=field,
        channel=channel,
        stack=dict.fromkeys(SINK_ROLES, stack) | dict.fromkeys(sensors, (*stack, source)),
        duration_s=duration_s,
        warmup_s=duration_s / 10 if warmup_s is None else warmup_s,
        battery_j=dict.fromkeys(sensors, battery_j),
        metrics=[traffic_measures],
    )


if __name__ == "__main__":
    main(scenario)
