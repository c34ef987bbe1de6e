import numpy as np
import polars as pl
import pytest

from motefield import CC2420, Channel, InputError, Link, LogDistance, Part, Points, Uniform, frozen
from tests.rigs import Note, got, rig


def beacon(node):
    node.every(1, lambda: node.send(Note()), first_s=node.id / 50)


def residuals(run, nodes=40, duration_s=30, **channel):
    """Each reception's RSSI less the path loss's, in a field where everyone hears everyone."""
    channel = LogDistance(5000, 2, **channel)
    everyone = dict.fromkeys(range(nodes), beacon)
    finished = run(
        rig(
            [],
            everyone,
            nodes=nodes,
            radio=CC2420,
            field=Uniform(nodes, side_m=100),
            channel=channel,
            duration_s=duration_s,
        )
    )
    points, heard = finished.nodes.select("x", "y").to_numpy(), got(finished)
    distance_m = np.hypot(*(points[heard["node"]] - points[heard["peer"]]).T)
    return heard.with_columns(db=heard["rssi_dbm"] + channel.loss_db(distance_m, CC2420))


def link_means(heard):
    return heard.group_by("node", "peer").agg(pl.col("db").mean(), spread=pl.col("db").std())


def test_fading_averages_out_and_shadowing_does_not(run):
    links = link_means(residuals(run, shadowing_db=4, fading_db=2))
    assert links["db"].std() == pytest.approx(4, rel=0.08)
    assert links["spread"].mean() == pytest.approx(2, rel=0.05)
    assert link_means(residuals(run, fading_db=2))["db"].std() < 0.45
    back = links.select(node="peer", peer="node", back="db")
    assert links.join(back, on=["node", "peer"]).select(pl.corr("db", "back")).item() > 0.98


def test_ar1_fading_has_its_time_constant(run):
    heard = residuals(run, nodes=10, duration_s=300, fading_db=5, fading_time_s=4)
    lagged = heard.with_columns(before=pl.col("db").shift().over("node", "peer"))
    assert heard["db"].std() == pytest.approx(5, rel=0.05)
    assert lagged.select(pl.corr("db", "before")).item() == pytest.approx(np.exp(-1 / 4), abs=0.02)


def test_blocked_links_lose_their_extra_loss(run):
    links = link_means(residuals(run, duration_s=2, blocked_share=0.3, blocked_loss_db=12))
    assert (links["db"] < -11).mean() == pytest.approx(0.3, abs=0.05)
    assert ((links["db"] + 6).abs() - 6).abs().max() <= 0.51


@pytest.mark.parametrize("effect", ["gain_db", "drift_db"])
def test_gains_and_drift_are_shared_by_a_nodes_links(run, effect):
    links = link_means(residuals(run, duration_s=1, **{effect: 3}))
    own = links.group_by("node").agg(pl.col("db").mean()).sort("node")["db"].to_numpy()
    explained = own[links["node"]] + own[links["peer"]] - own.mean()
    assert own.std() == pytest.approx(3, rel=0.3)
    assert (links["db"] - explained).std() < 0.4


@frozen
class Drive(Part):
    """Every node but the first drives east at 10 m/s."""

    def top_speeds(self, layout, streams):
        return 10.0 * (np.arange(len(layout.points)) > 0)

    def run(self, world):
        for node in range(1, len(world.motion)):
            world.motion.move(node, 1000, world.motion.position(node)[1], 10)


@pytest.mark.parametrize("movers", [1, 60])
def test_a_passing_node_is_heard_while_it_is_in_range(run, movers):
    channel = LogDistance(100, 3)
    field = Points([(0, 0), *((-1000, 20 + 500 * n) for n in range(movers))])
    scenario = rig(
        [], {0: beacon}, nodes=2, field=field, channel=channel, parts=[Drive()], duration_s=200
    )
    heard = got(run(scenario))
    distance_m = np.hypot(heard["t_us"].to_numpy() / 1e5 - 1000, 20)
    assert 17 <= len(heard) <= 22
    assert heard["rssi_dbm"].to_numpy() == pytest.approx(
        -channel.loss_db(distance_m, scenario.radio), abs=0.52
    )


def test_a_users_channel(run):
    @frozen
    class Wall(Channel):
        def loss_db(self, distance_m, radio):
            return np.where(distance_m < 1.5, 77.0, np.inf)

    heard = got(run(rig([], {0: lambda node: node.send(Note())}, nodes=3, channel=Wall())))
    assert heard.select("node", "rssi_dbm").rows() == [(1, -77)]


@pytest.mark.parametrize("links", [[Link(0, 0, -70)], [Link(0, 1, -70)] * 2, [Link(0, 5, -70)]])
def test_impossible_links_are_refused(run, links):
    with pytest.raises(InputError, match="LinkTable"):
        run(rig(links, {}, nodes=2))


def test_too_many_links_are_refused_before_they_are_built(run):
    crowd = rig([], {}, nodes=1, field=Uniform(50_000, side_m=10), channel=LogDistance(100))
    with pytest.raises(InputError, match="limit"):
        run(crowd)
