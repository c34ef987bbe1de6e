"""Traffic from the sink down to the nodes."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import motefield as mf
from scenarios import collection

SMALL = {"nodes": 20, "anchors": 8, "side_m": 80, "duration_s": 500, "warmup_s": 200}
BOTH_WAYS = SMALL | {"rate_hz": 0.01, "downward_hz": 0.02}
SINK = 19


class Deaf(mf.Router):
    """Takes every packet to be for the node that made it."""

    def send(self, packet):
        self.deliver(packet)


class Boastful(Deaf):
    routes_down = True


@pytest.mark.parametrize(
    "stack",
    [
        *({"router": router} for router in mf.ROUTERS),
        {"router": "rpl", "mac": "lpl"},
        {"router": "consensus", "mac": "lpl"},
        {"router": "rpl", "clustering": "grid"},
        {"router": "recurrent", "clustering": "grid"},
    ],
    ids=lambda stack: "-".join(stack.values()),
)
def test_every_router_delivers_down_to_every_node(run, stack):
    done = run("collection", **BOTH_WAYS, **stack)
    assert done.summary["downward_generated"] == 19 * 0.02 * 300
    assert done.summary["downward_delivery_ratio"] > 0.97
    assert set(done.events("delivered").filter(peer=SINK)["node"]) == set(range(SINK))


def test_each_direction_has_its_own_keys(run):
    done = run("collection", **BOTH_WAYS)
    arrivals = done.events("delivered").filter(pl.col("born_us") >= 200e6)
    for prefix, own in ("", arrivals.filter(node=SINK)), ("downward_", arrivals.filter(peer=SINK)):
        delays_s = (own["t_us"] - own["born_us"]).to_numpy() / 1e6
        expected = {
            "delivery_ratio": len(own) / (114 if prefix else 57),
            "delay_mean_s": delays_s.mean(),
            "delay_p95_s": np.percentile(delays_s, 95),
            "hops_mean": own["hops"].mean(),
        }
        assert {key: done.summary[prefix + key] for key in expected} == pytest.approx(expected)
    assert done.summary["packets_generated"] == done.summary["readings_due"] == 57
    sent = done.events("sent").filter(purpose="data")
    readings = done.events("generated").filter(pl.col("t_us") >= 200e6, pl.col("node") != SINK)
    assert done.summary["transmissions_per_delivered"] == pytest.approx(
        len(sent.join(readings, on="packet")) / done.summary["packets_delivered"]
    )


def test_a_dead_sink_owes_no_readings(run):
    scenario = dataclasses.replace(collection.scenario(**BOTH_WAYS), parts=[mf.Kill([SINK], 300)])
    summary = run(scenario).summary
    assert (summary["readings_due"], summary["downward_generated"]) == (57, 38)


def test_a_run_that_ends_early_owes_only_readings(run):
    scenario = collection.scenario(**BOTH_WAYS | {"rate_hz": 0.5, "battery_j": 15})
    summary = run(dataclasses.replace(scenario, parts=[mf.StopWhenAllDead()])).summary
    assert summary["duration_s"] < 400
    assert summary["readings_due"] == pytest.approx(19 * 0.5 * 300, rel=0.01)


def test_it_is_off_by_default(run):
    done = run("collection", **SMALL)
    assert done.events("generated").filter(node=SINK).is_empty()
    assert {value for key, value in done.summary.items() if key.startswith("downward_")} == {None}


def test_a_packet_that_ends_elsewhere_is_not_delivered(run):
    summary = run("collection", **BOTH_WAYS, router=Boastful).summary
    assert (summary["downward_delivery_ratio"], summary["packets_local"]) == (0, 57)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"router.downward_s": None}, "Recurrent keeps none. Set its downward_s"),
        ({"router": "rpl", "router.route_lifetime_s": None}, "Set its route_lifetime_s"),
        ({"router": Deaf}, "routes_down = True"),
        ({"sinks": 2}, "needs one sink, and there are 2"),
        ({"nodes": 1, "anchors": 0}, "only the sink"),
        ({"downward_hz": 0}, "downward_hz"),
    ],
)
def test_what_cannot_route_down_is_refused(run, settings, reason):
    with pytest.raises(mf.InputError, match=reason):
        run("collection", **BOTH_WAYS | settings)


def test_packets_for_dead_nodes_leave_room_for_the_living(run):
    failing = {"fail_share": 0.2, "fail_at_s": 100, "downward_hz": 0.1}
    summary = run("collection", nodes=30, side_m=90, duration_s=1800, **failing).summary
    assert summary["downward_delivery_ratio"] == pytest.approx(23 / 29, abs=0.03)
