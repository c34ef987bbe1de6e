"""Localization and routing over links that you have measured."""

import logging
import math
from collections import Counter
from pathlib import Path

import motefield as mf

OFFICE = mf.PathLoss(rssi_at_1m_dbm=-40, exponent=3, shadowing_db=6)

log = logging.getLogger("motefield")


def best_connected(channel: mf.LinkTable) -> int:
    """The node with the most links that work in both directions."""
    heard = {(link.sender, link.receiver) for link in channel.links if link.delivery != 0}
    degrees = Counter(a for a, b in heard if (b, a) in heard)
    return min(degrees, key=lambda node: (-degrees[node], node), default=0)


def between_anchors(field: mf.Surveyed, channel: mf.LinkTable) -> mf.PathLoss:
    """The path-loss model that the anchors can fit, knowing only their own positions."""
    anchors, points = field.table.anchors, field.points
    links = [link for link in channel.links if anchors[link.sender] and anchors[link.receiver]]
    distances_m = [math.dist(points[link.sender], points[link.receiver]) for link in links]
    try:
        return mf.PathLoss.fit(distances_m, [link.rssi_dbm for link in links])
    except mf.InputError:
        log.warning("Too few links join anchors to fit a path loss. Nodes assume an office's.")
        return OFFICE


@mf.with_groups
def scenario(
    nodes_file: Path,
    rssi_file: Path,
    networking: mf.Networking = mf.Networking(localizer="cooperative"),
    sink: str | None = None,
    mirror: bool | None = None,
    period_s: mf.PeriodS = 60,
    payload_bytes: mf.Count = 30,
    fading_db: mf.Sigma = 2,
    motes: mf.Motes = mf.Motes(duration_s=900),
) -> mf.Scenario:
    """Every node reports to a sink. Pairs with no reading cannot hear each other.

    Args:
        nodes_file: A table of id, x, y and anchor, and optionally z and role.
        rssi_file: A table of tx, rx and rssi_dbm, and optionally pdr, the measured delivery.
        sink: The sink's id; by default the nodes of role `sink`, or else the best connected.
        mirror: Take a direction with no row to be like its reverse; by default if most have none.
        payload_bytes: Size of a reading.
        fading_db: σ of the loss that varies with each frame.
        radio: The radio that measured the links: cc2420, sub-ghz, ns-3, or file.py:NAME.
    """
    field, channel = mf.read_testbed(nodes_file, rssi_file, mirror=mirror, fading_db=fading_db)
    if sink is not None:
        others = {n: "sensor" for n, role in enumerate(field.table.roles) if role in mf.SINK_ROLES}
        field = field.with_roles(others | {field.number(sink): "sink"})
    elif not any(role in field.roles for role in mf.SINK_ROLES):
        node = best_connected(channel)
        log.info("The sink is %s, which has the most two-way links.", field.names[node])
        field = field.with_roles({node: "sink"})
    stack = networking.stack(motes, field, channel, path_loss=between_anchors(field, channel))
    readings = mf.Periodic(1 / period_s, payload_bytes)
    return motes.scenario(
        field, channel, [*stack, readings], sink=stack, metrics=[mf.traffic_measures]
    )


if __name__ == "__main__":
    mf.main(scenario)
