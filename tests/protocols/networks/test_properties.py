"""What holds in any network, whatever goes wrong in it."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import motefield as mf

DURATION_S = 900
SIDE_M = 100

times = st.floats(0, DURATION_S)
restarts = st.none() | st.floats(0, 100)
faults = st.one_of(
    st.builds(mf.RandomFailures, st.floats(0, 1), times, st.just(DURATION_S), restarts),
    st.builds(mf.RandomFailures, st.floats(0, 0.5), times, st.none(), restarts),
    st.builds(mf.KillHead, times, st.none(), restarts),
    st.builds(
        lambda x, radius_m, from_s: mf.Jam(x, 50, radius_m, from_s, from_s + 100),
        st.floats(0, SIDE_M),
        st.floats(1, 50),
        times,
    ),
)


@st.composite
def scenarios(draw):
    sinks = draw(st.sampled_from([2, 1, 0]))
    nodes = draw(st.sampled_from([25, 12, 40, 2, 1]))
    clustering = draw(
        st.sampled_from([[], [mf.GridClusters(2, (0, 0, SIDE_M, SIDE_M))], [mf.Leach(0.2, 300)]])
    )
    stack = [
        draw(st.sampled_from([mf.Csma, mf.Lpl]))(),
        mf.Beacons(),
        mf.Localizer(),
        *clustering,
        draw(st.sampled_from(list(mf.ROUTERS.values())))(patience_s=120),
        draw(st.sampled_from([mf.Poisson, mf.Burst, mf.Periodic]))(0.03),
    ]
    movers = draw(st.sampled_from([0, 0, 0.5]))
    return mf.Scenario(
        field=mf.Uniform(nodes, nodes - nodes // 4, SIDE_M, {"sink": min(nodes, sinks)}),
        channel=mf.LogDistance(draw(st.floats(20, 50)), shadowing_db=4, fading_db=3),
        stack=stack,
        parts=[*draw(st.lists(faults, min_size=1, max_size=3)), mf.RandomWaypoint(movers)],
        battery_j=draw(st.sampled_from([None, 0.5, 40])),
        duration_s=DURATION_S,
    )


def packets_are_conserved(run):
    made, ends = run.events("generated"), run.events("delivered", "dropped", "kept_local")
    assert made["packet"].is_unique().all()
    assert ends["packet"].is_unique().all()
    assert set(ends["packet"]) <= set(made["packet"])
    assert run.events("dropped")["reason"].null_count() == 0
    pending = made.join(ends, on="packet", how="anti")
    assert run.summary["packets_pending"] == len(pending)
    # None is forgotten: a packet that is still under way has moved within the patience.
    moves = run.events("generated", "hop").join(pending, on="packet", how="semi")
    assert (moves.unique("packet", keep="last")["t_us"] > run.end_us - 200e6).all()


def dead_nodes_are_silent(run):
    events = run.scan().select("t_us", "node", "kind", "reason").collect()
    life = pl.when(pl.col("kind").is_in(["died", "restarted"])).then("kind")
    events = events.with_columns(life=life.forward_fill().over("node"))
    after_death = events.filter(life="died")
    assert set(after_death["kind"]) <= {
        "died",
        "energy",
        "jamming",
        "moved",
        "dropped",
        "reading_missed",
    }


def energy_adds_up(run, battery_j):
    energy, radio = run.events("energy"), run.world["radio"]
    for state in "listen", "transmit", "sleep":
        joules = energy[f"{state}_us"] * radio[f"{state}_ma"] * radio["volts"] * 1e-9
        np.testing.assert_allclose(energy[f"{state}_j"], joules, rtol=1e-3, atol=1e-6)
    final = energy.unique("node", keep="last").sort("node")
    spent_j = final.select(pl.sum_horizontal("^.*_j$")).to_series()
    assert np.isclose(spent_j.sum(), run.summary["energy_j"] + (run.summary["energy_mains_j"] or 0))
    assert spent_j.max() <= (battery_j or np.inf) * (1 + 1e-9)

    changes = run.events("died", "restarted")
    for node, listen_us, transmit_us, sleep_us in final.select(
        "node", "^.*[np]_us$|^transmit_us$"
    ).rows():
        edges_us = [0, *changes.filter(node=node)["t_us"], run.end_us]
        alive_us = sum(np.diff(edges_us)[::2])
        assert abs(listen_us + transmit_us + sleep_us - alive_us) <= 3
    on_air_us = run.events("sent")["airtime_us"].sum()
    assert 0 <= final["transmit_us"].sum() - on_air_us <= 200_000 * len(final)


def no_packet_circles(run, turns):
    """In one life a node takes a packet once on each of its legs, and on the first not its own.

    RPL finds a loop only when a packet has gone against the ranks twice, so it gets more `turns`.
    """
    boots = (pl.col("kind") == "restarted").cum_sum().over("node")
    visits = run.events("generated", "hop", "restarted").with_columns(boots=boots)
    counts = visits.drop_nulls("packet").group_by("packet", "node", "boots").len()
    legs = 1 + pl.col("packet").is_in(run.events("reached_head")["packet"].implode())
    assert counts.filter(pl.col("len") > legs * turns).is_empty()


@settings(max_examples=40, phases=[Phase.generate])  # shrinking a whole network takes minutes
@given(scenarios(), st.integers(0, 10**6))
def test_any_network_under_any_faults(scenario, seed):
    with tempfile.TemporaryDirectory() as folder:
        run = mf.run(scenario, seed=seed, out=Path(folder) / "run", figure=False)
        assert run.scan().select("t_us").collect()["t_us"].is_sorted()
        packets_are_conserved(run)
        dead_nodes_are_silent(run)
        energy_adds_up(run, scenario.battery_j)
        is_rpl = any(isinstance(own, mf.Rpl) for own in scenario.stack)
        no_packet_circles(run, 3 if is_rpl else 1)
