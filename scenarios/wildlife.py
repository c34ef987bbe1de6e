"""Sensors in a reserve find their positions and report animals; a UAV collects."""

from motefield import (
    CLUSTERINGS,
    MACS,
    PLANNERS,
    ROUTERS,
    SUB_GHZ,
    AltitudeM,
    Anchors,
    BatteryJ,
    Beacons,
    Cells,
    Clustering,
    ClusteringChoice,
    CramerRaoBound,
    DecayPerMin,
    DurationS,
    Epsilon,
    Exponent,
    FadingDb,
    Grid,
    HeadBuffer,
    HerdSeed,
    HerdSize,
    LocalizerChoice,
    LogDistance,
    Mac,
    MacChoice,
    Nodes,
    NodesFile,
    NonNegative,
    Planner,
    PlannerChoice,
    Polling,
    PollPeriod,
    RangeM,
    RechargeS,
    Router,
    RouterChoice,
    Scenario,
    ShadowingDb,
    SideM,
    Sightings,
    StayPeriodS,
    StayTiming,
    TracksFile,
    TracksStart,
    UavBatteryJ,
    Uavs,
    UavSpeed,
    animals_of,
    choose,
    choose_localizer,
    field_of,
    fleet,
    main,
)


def scenario(
    nodes: Nodes = 1000,
    anchors: Anchors = 100,
    side_m: SideM = 10_000,
    nodes_file: NodesFile = None,
    range_m: RangeM = 800,
    exponent: Exponent = 3.2,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    battery_j: BatteryJ = None,
    duration_s: DurationS = 180_000,
    localizer: LocalizerChoice = "cooperative",
    router: RouterChoice = "recurrent",
    mac: MacChoice = "csma",
    clustering: ClusteringChoice = "grid",
    cells: Cells = 4,
    animals: HerdSize = 5,
    herd_seed: HerdSeed = None,
    tracks_file: TracksFile = None,
    tracks_start: TracksStart = None,
    sensing_m: NonNegative = 200,
    stay_reports: StayTiming = "periodic",
    stay_period_s: StayPeriodS = 1800,
    decay_per_min: DecayPerMin = 0.05,
    uavs: Uavs = 1,
    planner: PlannerChoice = "predictive",
    epsilon: Epsilon = 0.2,
    speed_m_s: UavSpeed = 10,
    altitude_m: AltitudeM = 100,
    poll_s: PollPeriod = 20,
    uav_battery_j: UavBatteryJ = None,
    recharge_s: RechargeS = 300,
) -> Scenario:
    """The whole system, all of it by messages over a sub-GHz radio.

    Args:
        sensing_m: Every node this near an event reports it.
        poll_s: Time between a UAV's polls.
    """
    field = field_of(nodes, anchors, side_m, nodes_file)
    grid = Grid(cells, field.bounds)
    channel = LogDistance(range_m, exponent, shadowing_db=shadowing_db, fading_db=fading_db)
    value = {"stay_period_s": stay_period_s, "decay_per_min": decay_per_min}
    return Scenario(
        field=field,
        radio=SUB_GHZ,
        channel=channel,
        stack=[
            choose("mac", mac, MACS, Mac),
            Beacons(),
            choose_localizer(localizer, channel, SUB_GHZ),
            choose(
                "clustering", clustering, CLUSTERINGS, Clustering, cells=cells, bounds=grid.bounds
            ),
            choose("router", router, ROUTERS, Router),
            Sightings(),
            HeadBuffer(),
        ],
        battery_j=battery_j,
        animals=animals_of(
            grid,
            animals,
            tracks_file,
            tracks_start,
            herd_seed,
            sensing_m=sensing_m,
            stay_reports=stay_reports,
            **value,
        ),
        uavs=fleet(
            uavs,
            grid,
            choose("planner", planner, PLANNERS, Planner, epsilon=epsilon, **value),
            Polling(poll_s),
            speed_m_s=speed_m_s,
            altitude_m=altitude_m,
            battery_j=uav_battery_j,
            recharge_s=recharge_s,
        ),
        parts=[CramerRaoBound()],
        duration_s=duration_s,
    )


if __name__ == "__main__":
    main(scenario)
