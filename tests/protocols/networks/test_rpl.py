from pathlib import Path

import networkx as nx
import polars as pl
import pytest

import motefield as mf
from protocols.routing.rpl.objectives import Mrhof, Of0

TABLES = Path(__file__).parents[2] / "tsch-tables"


def scenario(links, router, period_s=10, sink=0, **more):
    table = [mf.Link(a, b, -70, pdr) for a, b, pdr in links]
    count = max(link.sender for link in table) + 1
    stack = [mf.Csma(), router]
    return mf.Scenario(
        field=mf.Points([(node, 0) for node in range(count)], roles={sink: "sink"}),
        channel=mf.LinkTable(table),
        stack={"sink": stack, "sensor": [*stack, mf.Periodic(1 / period_s)]},
        **more,
    )


def test_ranks_are_those_of_the_rfcs():
    assert Mrhof(128, 4).rank_through(128, 3.569) == 128 + 457  # RFC 6551's example of an ETX
    assert Mrhof(256, 4).rank_through(256, 1) == 512
    assert Mrhof(128, 4).rank_through(128, 4.1) == 0xFFFF
    assert [Of0(256, 9).rank_through(256, etx) for etx in (1, 2, 8)] == [512, 1280, 2560]


def test_a_lone_root_sends_a_dio_in_the_second_half_of_each_interval(run):
    done = run(scenario([(0, 1, 1), (1, 0, 1)], mf.Rpl(), parts=[mf.Kill([1], 0)], duration_s=4200))
    times_s = done.events("sent").filter(node=0)["t_us"] / 1e6
    assert len(times_s) >= 11
    start_s = 0
    for number, time_s in enumerate(times_s):
        interval_s = 4.096 * 2 ** min(number, 8)
        assert interval_s / 2 <= time_s - start_s <= interval_s + 0.01
        start_s += interval_s


@pytest.mark.parametrize(
    ("workload", "period_s", "hops"), [("line6_lossy", 10, 3), ("mesh100", 120, 3.221)]
)
def test_delivery_and_hops_are_contikis(run, workload, period_s, hops):
    rows = pl.read_csv(TABLES / workload / "links.csv").select("src", "dst", "pdr").rows()
    links = [(a - 1, b - 1, pdr) for a, b, pdr in rows]
    summary = run(scenario(links, mf.Rpl(), period_s, warmup_s=900, duration_s=1800)).summary
    print(workload, [summary[key] for key in ("delivery_ratio", "hops_mean", "join_mean_s")])
    assert summary["delivery_ratio"] >= 0.99
    assert summary["hops_mean"] == pytest.approx(hops, rel=0.03)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("objective", ["mrhof", "of0"])
@pytest.mark.parametrize("victim", [0, 1])
def test_all_are_back_five_minutes_after_a_restart(run, victim, objective, seed):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4)).to_directed()
    links = [(a, b, 0.85) for a, b in grid.edges]
    parts = [mf.Kill([victim], 200, restart_after_s=100)]
    built = scenario(links, mf.Rpl(objective), parts=parts, warmup_s=600, duration_s=700)
    done = run(built, seed=seed)
    assert done.summary["delivery_ratio"] > 0.98
    routes = done.events("route").filter(pl.col("t_us") < 600e6).unique("node", keep="last")
    tree = nx.DiGraph(routes.drop_nulls("peer").select("node", "peer").rows())
    assert nx.ancestors(tree, 0) == set(range(1, 12))
