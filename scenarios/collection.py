"""Plain sensors send to sinks: a base for your own studies."""

from typing import Any

import motefield as mf

SITE = mf.Site(nodes=100, side_m=170, range_m=40, duration_s=900, warmup_s=None)
REGISTRATION_S = 300


def addresses(field: mf.Deployment) -> list[int]:
    """The nodes to which the one sink sends."""
    roles = field.place(mf.Streams(0)).roles
    nodes = [node for node, role in enumerate(roles) if role not in mf.SINK_ROLES]
    if (sinks := len(roles) - len(nodes)) > 1:
        raise mf.InputError(
            f"downward_hz needs one sink, and there are {sinks}. A sink has routes only to the "
            "nodes that chose it, and no backbone joins the sinks."
        )
    if not nodes:
        raise mf.InputError("downward_hz needs a node to send to, and there is only the sink.")
    return nodes


@mf.with_groups
def scenario(
    networking: mf.Networking = mf.Networking(router="recurrent"),
    traffic: mf.Choice = "periodic",
    rate_hz: mf.Rate = 0.05,
    payload_bytes: mf.Count = 30,
    sinks: mf.PositiveCount = 1,
    downward_hz: mf.Rate | None = None,
    site: mf.Site = SITE,
) -> mf.Scenario:
    """The sinks are the last nodes, or those of role `sink` in the file. They have mains power.

    Args:
        traffic: One of periodic, jittered, poisson, burst; or file.py:Class for your own.
        rate_hz: Packets a second from each sensor, on average.
        payload_bytes: Size of a packet.
        sinks: Number of sinks. A packet may go to any.
        downward_hz: Packets a second from the sink to each sensor; by default none.
        warmup_s: Packets made earlier are not counted; by default a tenth of the run.
    """
    field, channel = site.make_field(sinks), site.make_channel()
    routes_down: dict[str, Any] = {"downward_s": REGISTRATION_S} if downward_hz else {}
    stack = networking.stack(site, field, channel, **routes_down)
    commands = [mf.Downward(addresses(field), downward_hz, payload_bytes)] if downward_hz else []
    source = mf.choose(
        "traffic", traffic, mf.TRAFFIC, mf.Protocol, rate_hz=rate_hz, payload_bytes=payload_bytes
    )
    return site.scenario(
        field,
        channel,
        [*stack, source],
        sink=[*stack, *commands],
        metrics=[mf.traffic_measures, mf.downward_measures],
    )


if __name__ == "__main__":
    mf.main(scenario)
