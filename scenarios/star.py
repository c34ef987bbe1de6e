"""Senders contend for one sink: the MAC workload that ns-3 runs too."""

import itertools
import math
from typing import Annotated

from pydantic import Field

from motefield import (
    NS3_RADIO,
    BatteryJ,
    Count,
    Csma,
    Direct,
    DurationS,
    Link,
    LinkTable,
    NonNegative,
    Points,
    Poisson,
    Rate,
    Scenario,
    main,
)


def scenario(
    senders: Annotated[int, Field(ge=1, le=1000)] = 10,
    rate_hz: Rate = 5,
    hidden: bool = False,
    payload_bytes: Count = 50,
    rssi_dbm: Annotated[float, Field(ge=-200, le=0)] = -70,
    duration_s: DurationS = 60,
    warmup_s: NonNegative = 0,
    battery_j: BatteryJ = None,
) -> Scenario:
    """Node 0 is the sink. Queues have no limit.

    Args:
        senders: Number of senders.
        rate_hz: Poisson arrivals a second at each sender.
        hidden: Odd and even senders cannot hear each other.
        payload_bytes: Size of a packet.
        rssi_dbm: Received power on every audible link.
        warmup_s: Packets generated earlier are not counted.
    """
    angles = [2 * math.pi * sender / senders for sender in range(senders)]
    links = [
        Link(a, b, rssi_dbm)
        for a, b in itertools.permutations(range(senders + 1), 2)
        if not hidden or 0 in (a, b) or a % 2 == b % 2
    ]
    sink = [Csma(queue_frames=None), Direct(sink=0)]
    return Scenario(
        field=Points(
            [(0, 0), *((10 * math.cos(angle), 10 * math.sin(angle)) for angle in angles)],
            roles={0: "sink"},
        ),
        radio=NS3_RADIO,
        channel=LinkTable(links),
        stack={"sink": sink, "sensor": [*sink, Poisson(rate_hz, payload_bytes)]},
        duration_s=duration_s,
        warmup_s=warmup_s,
        battery_j={"sensor": battery_j},
    )


if __name__ == "__main__":
    main(scenario)
