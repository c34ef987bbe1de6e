"""Senders contend for one sink: the MAC workload that ns-3 runs too."""

import itertools
import math
from typing import Annotated

from pydantic import Field

import motefield as mf


@mf.with_groups
def scenario(
    senders: Annotated[int, Field(ge=1, le=1000)] = 10,
    rate_hz: mf.Rate = 5,
    hidden: bool = False,
    payload_bytes: mf.Count = 50,
    rssi_dbm: Annotated[float, Field(ge=-200, le=0)] = -70,
    motes: mf.Motes = mf.Motes(radio="ns-3", duration_s=60, fixed=("gps_error_m",)),
) -> mf.Scenario:
    """Node 0 is the sink. Queues have no limit.

    Args:
        senders: Number of senders.
        rate_hz: Poisson arrivals a second at each sender.
        hidden: Odd and even senders cannot hear each other.
        payload_bytes: Size of a packet.
        rssi_dbm: Received power on every audible link, from a sender of 0 dBm.
    """
    angles = [2 * math.pi * sender / senders for sender in range(senders)]
    ring = [(10 * math.cos(angle), 10 * math.sin(angle)) for angle in angles]
    links = [
        mf.Link(a, b, rssi_dbm)
        for a, b in itertools.permutations(range(senders + 1), 2)
        if not hidden or 0 in (a, b) or a % 2 == b % 2
    ]
    sink = [motes.make_mac(queue_frames=None), mf.Direct(sink=0)]
    return motes.scenario(
        mf.Points([(0, 0), *ring], roles={0: "sink"}),
        mf.LinkTable(links, rated_for=mf.NS3_RADIO),
        [*sink, mf.Poisson(rate_hz, payload_bytes)],
        sink=sink,
    )


if __name__ == "__main__":
    mf.main(scenario)
