import math

import numpy as np
import polars as pl
import pytest

from motefield import Beacons, Csma, Link, LinkTable, Lpl, Points, Protocol, Scenario


def pair(there, back, stack, duration_s):
    return Scenario(
        field=Points([(0, 0), (1, 0)]),
        channel=LinkTable([Link(0, 1, -80, there), Link(1, 0, -80, back)]),
        stack=stack,
        duration_s=duration_s,
    )


@pytest.mark.parametrize(("there", "back"), [(1, 1), (0.5, 1), (1, 0.5), (0.7, 0.7)])
def test_etx_is_one_over_the_product_of_both_directions(run, there, back):
    samples = []

    class Spy(Protocol):
        def setup(self):
            table = self.node.need(Beacons).table
            self.node.every(100, lambda: samples.append(table[1 - self.node.id].etx), first_s=500)

    run(pair(there, back, [Csma(), Beacons(longest_s=2), Spy()], 4000))
    assert math.isclose(np.median(samples), 1 / (there * back), rel_tol=0.17)


@pytest.mark.parametrize("mac", [Csma, Lpl])
def test_beacons_back_off_to_one_an_hour(run, mac):
    sent = run(pair(1, 1, [mac(), Beacons()], 50 * 3600)).events("sent").filter(node=0)
    assert 46 <= sent.filter(pl.col("t_us") > 2 * 3600e6).height <= 50
    assert sent.height <= 62
