"""Plain sensors send to sinks: a base for your own studies."""

import motefield as mf

SITE = mf.Site(nodes=100, side_m=170, range_m=40, duration_s=900, warmup_s=None)


@mf.with_groups
def scenario(
    networking: mf.Networking = mf.Networking(router="recurrent"),
    traffic: mf.Choice = "periodic",
    rate_hz: mf.Rate = 0.05,
    payload_bytes: mf.Count = 30,
    sinks: mf.PositiveCount = 1,
    site: mf.Site = SITE,
) -> mf.Scenario:
    """The sinks are the last nodes, or those of role `sink` in the file. They have mains power.

    Args:
        traffic: One of periodic, jittered, poisson, burst; or file.py:Class for your own.
        rate_hz: Packets a second from each sensor, on average.
        payload_bytes: Size of a packet.
        sinks: Number of sinks. A packet may go to any.
        warmup_s: Packets made earlier are not counted; by default a tenth of the run.
    """
    field, channel = site.make_field(sinks), site.make_channel()
    stack = networking.stack(site, field, channel)
    source = mf.choose(
        "traffic", traffic, mf.TRAFFIC, mf.Protocol, rate_hz=rate_hz, payload_bytes=payload_bytes
    )
    return site.scenario(
        field, channel, [*stack, source], sink=stack, metrics=[mf.traffic_measures]
    )


if __name__ == "__main__":
    mf.main(scenario)
