import itertools

import polars as pl
import pytest

from motefield import (
    Beacons,
    Clustering,
    Csma,
    Estimate,
    Geographic,
    GridClusters,
    KillHead,
    Leach,
    Localizer,
    LogDistance,
    Lpl,
    Periodic,
    Points,
    Protocol,
    Recurrent,
    Scenario,
    Uniform,
)

BOUNDS = (0, 0, 200, 200)


def field(*protocols, nodes=120, anchors=None, mac=Csma, localizer=None, **scenario):
    return Scenario(
        field=Uniform(nodes, nodes if anchors is None else anchors, 200),
        channel=LogDistance(45, shadowing_db=2, fading_db=2),
        stack=[mac(), Beacons(), localizer or Localizer(), *protocols],
        **{"duration_s": 400} | scenario,
    )


def living(run):
    cell = (pl.col("y") // 100 * 2 + pl.col("x") // 100).cast(int)
    off_m = ((pl.col("x") % 100 - 50) ** 2 + (pl.col("y") % 100 - 50) ** 2).sqrt()
    return run.nodes.filter(pl.col("died_s").is_null()).with_columns(true_cell=cell, off_m=off_m)


def assert_nearest_nodes_lead(run):
    nodes = living(run)
    nearest = dict(nodes.sort("off_m").unique("true_cell", keep="first")["true_cell", "id"].rows())
    assert dict(nodes.filter(pl.col("id") == pl.col("head"))["cell", "id"].rows()) == nearest
    assert (nodes["head"] == nodes["true_cell"].replace_strict(nearest)).mean() > 0.97


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_node_nearest_each_centre_is_elected(run, seed):
    assert_nearest_nodes_lead(run(field(GridClusters(2, BOUNDS), Recurrent()), seed=seed))


@pytest.mark.parametrize(("mac", "scale"), [(Csma, 1), (Lpl, 10)])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_dead_head_is_replaced_and_packets_wait_for_it(run, seed, mac, scale):
    protocols = GridClusters(2, BOUNDS), Recurrent(), Periodic(1 / 30 / scale)
    fault = KillHead(at_s=200 * scale)
    done = run(field(*protocols, mac=mac, parts=[fault], duration_s=300 * scale), seed=seed)
    assert done.summary["nodes_alive"] == 119
    assert_nearest_nodes_lead(done)
    assert done.summary["delivery_ratio"] > 0.99


def test_a_dead_head_is_replaced_in_a_network_with_no_traffic(run):
    dead = [KillHead(at_s=3600)]
    assert_nearest_nodes_lead(run(field(GridClusters(2, BOUNDS), parts=dead, duration_s=30_000)))


def test_nodes_with_no_position_join_a_head_and_never_stand(run):
    done = run(field(GridClusters(2, BOUNDS), Recurrent(), Periodic(0.02), anchors=20))
    assert done.nodes["head"].null_count() == 0
    assert done.nodes["head"].max() < 20
    assert done.summary["delivery_ratio"] > 0.995


def test_with_no_positions_there_is_no_head_and_nothing_is_delivered(run):
    done = run(field(GridClusters(2, BOUNDS), Recurrent(), Periodic(0.02), nodes=9, anchors=0))
    assert done.events("head").is_empty()
    assert done.summary["delivery_ratio"] == 0


class Scripted(Localizer):
    """Each node believes what its script says, at the times that it says."""

    def __init__(self, scripts):
        self.scripts = scripts

    def run(self):
        for at_s, estimate in self.scripts[self.node.id]:
            yield self.node.wait(at_s - self.node.now)
            self.believe(Estimate(*estimate))


def scripted(scripts, *protocols, spacing_m=1):
    return Scenario(
        field=Points([(spacing_m * node, 0) for node in range(len(scripts))]),
        channel=LogDistance(45),
        stack=[Csma(), Beacons(), Scripted(scripts), GridClusters(2, BOUNDS), *protocols],
        duration_s=400,
    )


def test_uncertainty_counts_against_a_candidate(run):
    done = run(scripted([[(0, (50, 50, 20))], [(0, (55, 50, 2))]]))
    assert done.nodes["head"].to_list() == [1, 1]


def test_a_split_cell_has_a_head_in_each_part(run):
    done = run(scripted([[(0, (50, 50))], [(0, (55, 50))]], spacing_m=1000))
    assert done.nodes["head", "cell"].rows() == [(0, 0), (1, 0)]


def test_a_head_whose_estimate_leaves_the_cell_steps_down_and_says_so(run):
    heard = []

    class Spy(Protocol):
        def setup(self):
            own = self.node.need(Clustering)
            own.on_change(lambda: self.node.id or heard.append((own.is_head, own.cell)))

    scripts = [[(1, (50, 50)), (100, (160, 50))], [(0, (60, 50))], [(0, (150, 50))]]
    done = run(scripted(scripts, Spy()))
    assert done.nodes["head"].to_list() == [2, 1, 2]
    assert heard == [(False, 0), (True, 0), (False, 1)]


def test_leach_gives_each_node_one_turn_in_each_epoch(run):
    done = run(field(Leach(0.2, 200), Recurrent(), Periodic(0.01), nodes=80, duration_s=1999))
    turns = done.events("head").filter(reason="its_turn")
    by_epoch = turns.select("node", pl.col("t_us") // 1_000_000_000).rows()
    assert sorted(by_epoch) == list(itertools.product(range(80), (0, 1)))
    assert 6 <= turns.group_by("t_us").len()["len"].min() <= 16
    assert done.summary["delivery_ratio"] > 0.99


@pytest.mark.parametrize("recover", [False, True])
def test_greedy_forwarding_stops_at_a_void_unless_it_may_recover(run, recover):
    horseshoe = [(0, 0), (0, 35), (25, 60), (60, 60), (85, 35), (80, 0)]
    stack = [Csma(), Beacons(), Localizer(), Geographic(recover, patience_s=30)]
    done = run(
        Scenario(
            field=Points(horseshoe, anchors=range(6), roles={0: "sink"}),
            channel=LogDistance(42, exponent=6),
            stack={"sink": stack, "sensor": [*stack, Periodic(0.1)]},
            duration_s=200,
        )
    )
    assert set(done.events("delivered")["peer"]) == {1, 2, 3, 4} | ({5} if recover else set())
