"""Localization and routing over links that you have measured."""

import logging
import math
from collections import Counter
from pathlib import Path

from motefield import (
    MACS,
    ROUTERS,
    SINK_ROLES,
    BatteryJ,
    Beacons,
    Count,
    DurationS,
    FadingDb,
    InputError,
    LinkTable,
    LocalizerChoice,
    Mac,
    MacChoice,
    NonNegative,
    PathLoss,
    Periodic,
    PeriodS,
    Router,
    RouterChoice,
    Scenario,
    Surveyed,
    choose,
    choose_localizer,
    main,
    read_testbed,
    traffic_measures,
)

OFFICE = PathLoss(rssi_at_1m_dbm=-40, exponent=3, shadowing_db=6)

log = logging.getLogger("motefield")


def best_connected(channel: LinkTable) -> int:
    """The node with the most links that work in both directions."""
    heard = {(link.sender, link.receiver) for link in channel.links if link.delivery != 0}
    degrees = Counter(a for a, b in heard if (b, a) in heard)
    return min(degrees, key=lambda node: (-degrees[node], node), default=0)


def between_anchors(field: Surveyed, channel: LinkTable) -> PathLoss:
    """The path-loss model that the anchors can fit, knowing only their own positions."""
    anchors, points = field.table.anchors, field.points
    links = [link for link in channel.links if anchors[link.sender] and anchors[link.receiver]]
    distances_m = [math.dist(points[link.sender], points[link.receiver]) for link in links]
    try:
        return PathLoss.fit(distances_m, [link.rssi_dbm for link in links])
    except InputError:
        log.warning("Too few links join anchors to fit a path loss. Nodes assume an office's.")
        return OFFICE


def scenario(
    nodes_file: Path,
    rssi_file: Path,
    router: RouterChoice = "recurrent",
    localizer: LocalizerChoice = "cooperative",
    mac: MacChoice = "csma",
    sink: str | None = None,
    mirror: bool | None = None,
    period_s: PeriodS = 60,
    payload_bytes: Count = 30,
    fading_db: FadingDb = 2,
    duration_s: DurationS = 900,
    warmup_s: NonNegative = 0,
    battery_j: BatteryJ = None,
) -> Scenario:
    """Every node reports to a sink. Pairs with no reading cannot hear each other.

    Args:
        nodes_file: A table of id, x, y and anchor, and optionally z and role.
        rssi_file: A table of tx, rx and rssi_dbm, and optionally pdr, the measured delivery.
        sink: The sink's id; by default the nodes of role `sink`, or else the best connected.
        mirror: Take a direction with no row to be like its reverse; by default if most have none.
        payload_bytes: Size of a reading.
        warmup_s: Readings made earlier are not counted.
    """
    field, channel = read_testbed(nodes_file, rssi_file, mirror=mirror, fading_db=fading_db)
    if sink is not None:
        others = {n: "sensor" for n, role in enumerate(field.table.roles) if role in SINK_ROLES}
        field = field.with_roles(others | {field.number(sink): "sink"})
    elif not any(role in field.roles for role in SINK_ROLES):
        node = best_connected(channel)
        log.info("The sink is %s, which has the most two-way links.", field.names[node])
        field = field.with_roles({node: "sink"})
    stack = [
        choose("mac", mac, MACS, Mac),
        Beacons(),
        choose_localizer(localizer, channel, path_loss=between_anchors(field, channel)),
        choose("router", router, ROUTERS, Router),
    ]
    sensors = [role for role in ("sensor", *field.roles) if role not in SINK_ROLES]
    return Scenario(
        field=field,
        channel=channel,
        stack=dict.fromkeys(SINK_ROLES, stack)
        | dict.fromkeys(sensors, (*stack, Periodic(1 / period_s, payload_bytes))),
        duration_s=duration_s,
        warmup_s=warmup_s,
        battery_j=dict.fromkeys(sensors, battery_j),
        metrics=[traffic_measures],
    )


if __name__ == "__main__":
    main(scenario)
