"""Nodes find their own positions from a few anchors, until the estimates settle."""

from typing import Literal

from motefield import (
    SENT,
    Anchors,
    BatteryJ,
    BlockedLossDb,
    BlockedShare,
    CramerRaoBound,
    CShaped,
    Csma,
    DurationS,
    Exponent,
    FadingDb,
    InputError,
    LocalizerChoice,
    LogDistance,
    Nodes,
    NodesFile,
    NonNegative,
    Positive,
    RandomWaypoint,
    RangeM,
    Scenario,
    ShadowingDb,
    Share,
    SideM,
    Sigma,
    Speed,
    StopWhenQuiet,
    choose_localizer,
    field_of,
    main,
)

QUIET_S = 30
# So steep a loss makes the range a sharp disc, and RSSI's 1 dB steps 2.3% of the distance.
DISC_EXPONENT = 10


def scenario(
    localizer: LocalizerChoice = "cooperative",
    nodes: Nodes = 300,
    anchors: Anchors = 30,
    side_m: SideM = 300,
    shape: Literal["square", "c"] = "square",
    nodes_file: NodesFile = None,
    range_m: RangeM = 40,
    exponent: Exponent = 3,
    shadowing_db: ShadowingDb = 4,
    fading_db: FadingDb = 2,
    fading_time_s: NonNegative = 0,
    gain_db: Sigma = 0,
    blocked_share: BlockedShare = 0,
    blocked_loss_db: BlockedLossDb = 10,
    drift_db: Sigma = 0,
    drift_time_s: Positive = 600,
    range_noise_m: NonNegative | None = None,
    moving_share: Share = 0,
    speed_m_s: Speed = 1,
    pause_s: NonNegative = 0,
    duration_s: DurationS | None = None,
    battery_j: BatteryJ = None,
) -> Scenario:
    """Among nodes that stay put, the run ends 30 s after the last frame.

    Args:
        shape: The field is the whole square, or a C inside it.
        fading_time_s: 0 for white fading, or the time constant of AR(1) fading.
        gain_db: σ of each node's own gain.
        drift_db: σ of a slow change in each node's gain.
        drift_time_s: The time over which that gain is drawn anew.
        range_noise_m: The GWO paper's model, in place of all the channel's settings: every node
            within range_m is heard, and its distance measured with a Gaussian error of this σ.
        moving_share: The share of non-anchors that move between random waypoints.
        speed_m_s: Their speed.
        pause_s: Their rest at each waypoint.
        duration_s: The longest simulated time; by default an hour, or 300 s if nodes move.
    """
    if shape == "c" and nodes_file:
        raise InputError("shape=c places the nodes itself, so it cannot go with nodes_file.")
    channel = LogDistance(
        range_m,
        exponent,
        shadowing_db=shadowing_db,
        fading_db=fading_db,
        fading_time_s=fading_time_s,
        gain_db=gain_db,
        blocked_share=blocked_share,
        blocked_loss_db=blocked_loss_db,
        drift_db=drift_db,
        drift_time_s=drift_time_s,
    )
    if range_noise_m is not None:
        channel = LogDistance(range_m, DISC_EXPONENT)
    method = choose_localizer(
        localizer,
        channel,
        range_noise_m=range_noise_m or 0,
        refresh_s=range_m / speed_m_s / 2 if moving_share else None,
    )
    return Scenario(
        field=CShaped(nodes, anchors, side_m)
        if shape == "c"
        else field_of(nodes, anchors, side_m, nodes_file),
        channel=channel,
        stack=[Csma(), method],
        parts=[RandomWaypoint(moving_share, speed_m_s, pause_s)]
        if moving_share
        else [CramerRaoBound(range_noise_m=range_noise_m or 0), StopWhenQuiet(SENT, QUIET_S)],
        duration_s=duration_s or (300 if moving_share else 3600),
        battery_j=battery_j,
    )


if __name__ == "__main__":
    main(scenario)
