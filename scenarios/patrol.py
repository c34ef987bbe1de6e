"""The UAV study: reports reach their cell's head at once, and UAVs come to collect them."""

from motefield import (
    PLANNERS,
    SUB_GHZ,
    Cells,
    Clairvoyant,
    DecayPerMin,
    Discount,
    DurationS,
    Epsilon,
    Grid,
    HerdSeed,
    HerdSize,
    IdealHeads,
    LogDistance,
    NonNegative,
    Planner,
    PlannerChoice,
    Points,
    Positive,
    RangeM,
    RechargeS,
    Scenario,
    SideM,
    StayPeriodS,
    StayTiming,
    TracksFile,
    TracksStart,
    UavBatteryJ,
    Uavs,
    UavSpeed,
    animals_of,
    choose,
    fleet,
    main,
)


def scenario(
    planner: PlannerChoice = "predictive",
    uavs: Uavs = 1,
    animals: HerdSize = 5,
    herd_seed: HerdSeed = None,
    tracks_file: TracksFile = None,
    tracks_start: TracksStart = None,
    contact_m: Positive = 200,
    stay_reports: StayTiming = "periodic",
    stay_period_s: StayPeriodS = 1800,
    decay_per_min: DecayPerMin = 0.05,
    cells: Cells = 4,
    side_m: SideM = 10_000,
    duration_s: DurationS = 180_000,
    epsilon: Epsilon = 0.2,
    discount: Discount = 0.8,
    stay_s: NonNegative = 250,
    speed_m_s: UavSpeed = 10,
    uav_battery_j: UavBatteryJ = None,
    recharge_s: RechargeS = 300,
    range_m: RangeM = 5000,
) -> Scenario:
    """After Xu, Solmaz, Rahmatizadeh, Turgut and Bölöni (2015). The nodes are the heads.

    Args:
        planner: predictive, q-learning, greedy, tsp, random, clairvoyant, or file.py:Class.
        contact_m: A UAV this near a head takes its reports.
        discount: q-learning's γ.
        stay_s: How long q-learning stays in a cell.
        range_m: Range of the radio between the UAVs and their base, in line of sight.
    """
    grid = Grid(cells, (0, 0, side_m, side_m))
    heads = range(len(grid))
    value = {"stay_period_s": stay_period_s, "decay_per_min": decay_per_min}
    rules = {"epsilon": epsilon, "discount": discount, "stay_s": stay_s, "contact_m": contact_m}
    planners = PLANNERS | {"clairvoyant": Clairvoyant}
    return Scenario(
        field=Points(grid.centres.tolist(), heads, dict.fromkeys(heads, "head"), grid.bounds),
        radio=SUB_GHZ,
        channel=LogDistance(range_m, exponent=2),
        stack=[],
        animals=animals_of(
            grid,
            animals,
            tracks_file,
            tracks_start,
            herd_seed,
            sensing_m=None,
            stay_reports=stay_reports,
            **value,
        ),
        uavs=fleet(
            uavs,
            grid,
            choose("planner", planner, planners, Planner, **value, **rules),
            speed_m_s=speed_m_s,
            battery_j=uav_battery_j,
            recharge_s=recharge_s,
        ),
        parts=[IdealHeads(grid, contact_m)],
        duration_s=duration_s,
    )


if __name__ == "__main__":
    main(scenario)
