"""Each election against its paper's formulas, in the scenario `rounds`."""

import collections
import itertools
import math
import types

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import motefield as mf

ROUND_US = 20_000_000
ROUND = (pl.col("t_us") // ROUND_US).alias("round")


def turns(run):
    return run.events("head").filter(node=pl.col("peer")).select("node", ROUND)


def threshold(rule, role, round_number):
    """The draw under which a node that has not yet led stands, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(30):
        draw = (low + high) / 2
        own = rule.copy_for(types.SimpleNamespace(role=role, find=lambda _: mf.ClusterTdma(1)))
        own.install()
        own.random = types.SimpleNamespace(random=lambda d=draw: d)
        low, high = (draw, high) if own.stands(round_number) else (low, draw)
    return low


@pytest.mark.parametrize(
    ("rule", "role", "p"),
    [
        (mf.Leach(0.05), "sensor", 0.05),
        (mf.Leach(0.05), "advanced", 0.05),
        (mf.Sep(0.1, advanced_share=0.2, extra_energy=3), "sensor", 0.1 / 1.6),
        (mf.Sep(0.1, advanced_share=0.2, extra_energy=3), "advanced", 0.1 * 4 / 1.6),
    ],
)
def test_thresholds_are_the_papers(rule, role, p):
    for r in range(45):
        expected = p / (1 - p * (r % round(1 / p)))
        assert threshold(rule, role, r) == pytest.approx(expected, abs=1e-6)


def test_leach_gives_each_node_one_turn_in_twenty_rounds(run):
    led = turns(run("rounds", nodes=40, rounds=60)).select("node", pl.col("round") // 20)
    assert sorted(led.rows()) == list(itertools.product(range(40), range(3)))


def test_sep_gives_turns_in_proportion_to_the_batteries(run):
    unequal = {"advanced_share": 0.2, "extra_energy": 3, "clustering.share": 0.1}
    done = run("rounds", clustering="sep", nodes=30, rounds=48, **unequal)
    counts = collections.Counter(turns(done)["node"])
    sensors = done.placed.head(30).select("node", "battery_j").rows()
    assert collections.Counter((j, counts[node]) for node, j in sensors) == {
        (0.5, 3): 24,
        (2, 12): 6,
    }


def test_sep_must_be_told_of_the_advanced_nodes_that_there_are(run):
    with pytest.raises(mf.InputError, match="no nodes of the role advanced"):
        run("collection", clustering="sep", **{"clustering.advanced_share": 0.2})


@pytest.mark.parametrize("seed", [1, 2])
def test_heed_covers_each_node_by_its_cheapest_head_in_range(run, seed):
    done = run("rounds", clustering="heed", rounds=5, seed=seed)
    points = done.nodes.head(100).select("x", "y").to_numpy()
    apart_m = cdist(points, points)
    near = (apart_m < 25) & (apart_m > 0)
    amrp = (apart_m.clip(1) ** 2 * near).sum(1) / near.sum(1)
    joins = done.events("sent").filter(message="Join").select("node", "peer", ROUND)
    for r in range(5):
        heads = turns(done).filter(round=r)["node"].to_numpy()
        members = joins.filter(round=r)
        assert sorted([*heads, *members["node"]]) == list(range(100))
        for node, head, _ in members.rows():
            assert near[node, head]
            assert amrp[head] <= 1.002 * amrp[heads[near[node, heads]]].min()
        assert near[np.ix_(heads, heads)].sum() / 2 <= 2  # two heads are rarely neighbours


@pytest.mark.parametrize(("full_j", "first_chance"), [(1000, 0.05), (8000, 0.05 / 8), (1e9, 1e-4)])
def test_heeds_chance_follows_the_battery_and_doubles(run, full_j, first_chance):
    """Nodes that hear nobody stay candidates from their first lucky draw until the chance is 1."""
    alone = {"clustering.cluster_range_m": 1, "clustering.full_battery_j": full_j}
    done = run("rounds", clustering="heed", nodes=20, rounds=60, battery_j=1000, **alone)
    said = done.events("sent").filter(message="Candidacy").group_by("node", ROUND).len()["len"]
    iterations = math.ceil(math.log2(1 / first_chance)) + 1
    chances = np.minimum(first_chance * 2.0 ** np.arange(iterations), 1)
    assert len(said) == 20 * 60
    assert said.max() <= iterations
    assert said.mean() == pytest.approx((1 - np.cumprod(1 - chances)).sum(), abs=0.15)


RULE = """
import motefield as mf

class Mine(mf.Rotation):
    def stands(self, round_number):
        return self.node.id % 5 == round_number % 5
"""


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [("rounds", {"rounds": 5}), ("collection", {"side_m": 60, "duration_s": 499})],
)
def test_a_users_rule_runs_over_one_hop_and_over_many(run, tmp_path, scenario, settings):
    (tmp_path / "my.py").write_text(RULE)
    length = {"round_s" if scenario == "rounds" else "clustering.round_s": 100}
    done = run(scenario, clustering=f"{tmp_path}/my.py:Mine", nodes=20, **settings | length)
    elected = done.events("head").filter(reason="elected").select("node", pl.col("t_us") // 10**8)
    assert sorted(elected.rows()) == [(node, node % 5) for node in range(20)]
    assert done.summary["delivery_ratio"] > 0.97


def test_a_rule_can_follow_its_own_state_over_one_hop(run):
    changes = []

    class Watched(mf.Rotation):
        def setup(self):
            self.on_change(lambda: changes.append((self.is_head, self.head)))

        def stands(self, round_number):
            return round_number in (1, 2)

    run("rounds", clustering=Watched, nodes=1, rounds=5)
    assert changes == [(True, 0), (False, None)]
