"""Batteries run down while nodes report to a sink, by way of their cluster heads."""

from dataclasses import replace

import motefield as mf

SITE = mf.Site(nodes=100, side_m=170, mac="lpl", battery_j=100, duration_s=30 * 86_400)


@mf.with_groups
def scenario(
    networking: mf.Networking = mf.Networking(localizer="cooperative", clustering="grid"),
    period_s: mf.PeriodS | None = 600,
    payload_bytes: mf.Count = 30,
    site: mf.Site = SITE,
) -> mf.Scenario:
    """Every sensor has the same battery, and the run ends when the last one dies.

    The sink has mains power, and stands in no election. It is the last node, or the file's.

    Args:
        period_s: Time between a node's readings; none for nodes that only beacon.
        payload_bytes: Size of a reading.
        fail_at_s: When they die; by default within 15 minutes, before any battery is empty.
    """
    if site.fail_at_s is None:
        site = replace(site, fail_at_s=min(site.duration_s / 2, 900))
    field, channel = site.make_field(sinks=1), site.make_channel()
    stack = networking.stack(site, field, channel)
    if period_s is None:
        sensor = sink = [site.make_mac(), mf.Beacons()]
    else:
        sensor = [*stack, mf.Periodic(1 / period_s, payload_bytes)]
        sink = [protocol for protocol in stack if not isinstance(protocol, mf.Clustering)]
    return site.scenario(
        field,
        channel,
        sensor,
        sink=sink,
        parts=[mf.StopWhenAllDead()],
        metrics=[mf.traffic_measures, mf.lifetime_measures],
    )


if __name__ == "__main__":
    mf.main(scenario)
