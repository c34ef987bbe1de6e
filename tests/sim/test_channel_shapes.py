import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import motefield as mf
from motefield import CC2420, NS3_RADIO
from sim.radio.irregular import Irregular
from sim.radio.paths import Paths
from sim.radio.two_slope import TwoSlope
from sim.streams import Streams
from tests.rigs import Note, got, rig
from tests.sim.test_channel import Drive, beacon


def loss_db(channel, *distances_m):
    return channel.loss_db(np.array(distances_m, float), CC2420)


def test_two_slopes_meet_at_half_the_range():
    at = loss_db(TwoSlope(400, 4), 0.1, 1, 2, 20, 200, 400, 2000)
    assert np.diff(at) == pytest.approx([0, 6.0206, 20, 20, 12.0412, 27.9588], abs=1e-4)
    assert at[5] == pytest.approx(CC2420.power_dbm - CC2420.edge_dbm)


@pytest.mark.parametrize("range_m", [1, 1.5, 40, 2e5])
@pytest.mark.parametrize("breakpoint_m", [None, 1, 10, 1e6])
def test_two_slopes_keep_the_range_and_have_no_step(range_m, breakpoint_m):
    channel = TwoSlope(range_m, 3.5, breakpoint_m=breakpoint_m)
    rssi_dbm = channel.mean_rssi_dbm(np.array([range_m]), CC2420)
    assert CC2420.success(rssi_dbm - CC2420.noise_dbm) == pytest.approx(0.5, abs=1e-3)
    exponents = np.diff(loss_db(channel, *np.geomspace(1, 1e7, 701))) * 10
    assert 2 - 1e-6 < exponents.min() <= exponents.max() < 3.5 + 1e-6


def test_two_slopes_from_a_reference_loss_break_at_half_their_range_too():
    ranged = TwoSlope(70, 4)
    same = TwoSlope(exponent=4, reference_loss_db=loss_db(ranged, 1)[0])
    assert loss_db(same, 3, 30, 40, 300) == pytest.approx(loss_db(ranged, 3, 30, 40, 300))


def pattern_db(channel, seed, sender, offsets_m):
    ends_m = np.zeros((1, 3)), np.asarray(offsets_m, float)
    paths = Paths(sender, np.arange(len(offsets_m)), ends_m, CC2420, 11, 0, Streams(seed))
    return channel.extra_loss_db(paths, CC2420)


def test_a_pattern_is_smooth_around_the_circle_and_has_its_sigma():
    channel, angles = Irregular(40, irregularity_db=5), np.radians(np.arange(360))
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    patterns = np.array([pattern_db(channel, 1, sender, ring) for sender in range(2000)])
    assert patterns.mean(axis=1) == pytest.approx(0, abs=1e-9)
    assert patterns.std(axis=1) == pytest.approx(5)
    assert patterns.std(axis=0) == pytest.approx(5, rel=0.06)
    assert np.abs(patterns - np.roll(patterns, 1, axis=1)).max() < 0.65
    assert 0.9 * channel.gain_limit_db < -patterns.min() <= channel.gain_limit_db
    assert pattern_db(channel, 1, 7, 30 * ring + (0, 0, 9)) == pytest.approx(patterns[7])
    assert np.abs(pattern_db(channel, 2, 7, ring) - patterns[7]).max() > 3
    assert np.isfinite(pattern_db(channel, 1, 7, [(0, 0, 100)])).all()


def test_irregular_links_are_asymmetric_by_the_senders_patterns(run):
    channel = Irregular(5000, 2)
    everyone = dict.fromkeys(range(40), beacon)
    done = run(rig([], everyone, nodes=40, radio=CC2420, field=mf.Uniform(40), channel=channel))
    heard = got(done)
    both = heard.join(heard, left_on=["node", "peer"], right_on=["peer", "node"])
    gap_db = (both["rssi_dbm"] - both["rssi_dbm_right"]).std()
    assert gap_db == pytest.approx(3 * math.sqrt(2), rel=0.15)


def test_a_lobe_reaches_beyond_the_usual_cut_off(run):
    channel, angles = Irregular(40, irregularity_db=10), np.radians(np.arange(0, 360, 5))
    ring = 70 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    field = mf.Points([(0, 0, 0), *ring.tolist()])
    scenario = rig([], {0: lambda node: node.send(Note())}, nodes=1, field=field, channel=channel)
    margin_db = -30 * math.log10(70 / 40) - pattern_db(channel, 4, 0, ring)
    heard = np.isin(np.arange(1, 73), got(run(scenario, seed=4))["node"])
    assert (margin_db > 2).any() and heard[margin_db > 2].all() and not heard[margin_db < -2].any()


@pytest.mark.parametrize("sender", [0, 1])
def test_the_pattern_follows_a_passing_node(run, sender):
    channel, field = Irregular(5000, 2), mf.Points([(0, 0, 0), (-1000, 200, 50)])
    scenario = rig([], {sender: beacon}, nodes=2, field=field, channel=channel, parts=[Drive()])
    heard = got(run(replace(scenario, duration_s=200), seed=5))
    offsets_m = np.array([(t_us / 1e5 - 1000, 200, 50) for t_us in heard["t_us"]])
    mean_dbm = channel.mean_rssi_dbm(np.linalg.norm(offsets_m, axis=1), NS3_RADIO)
    expected = mean_dbm - pattern_db(channel, 5, sender, -offsets_m if sender else offsets_m)
    assert len(heard) > 190
    assert heard["rssi_dbm"].to_numpy() == pytest.approx(expected, abs=0.52)


@pytest.mark.parametrize(
    ("channel", "plain"),
    [("two-slope", {"channel.near_exponent": 3}), ("irregular", {"channel.irregularity_db": 0})],
)
def test_a_path_takes_the_difference_from_log_distance_away(run, channel, plain):
    def receptions(settings):
        done = run("collection", **settings, nodes=20, side_m=90, duration_s=60)
        return done.events("sent").select("t_us", "receptions", pl.col("rssi_dbm").round(2))

    usual = receptions({})
    assert receptions({"channel": channel, **plain}).equals(usual)
    assert not receptions({"channel": channel}).equals(usual)


def test_a_users_channel_draws_from_the_runs_streams(run):
    @mf.frozen
    class Worn(mf.LogDistance):
        def extra_loss_db(self, paths, radio):
            return paths.streams.arrays("wear", paths.sender).uniform(0, 30)

    scenario = rig([], {0: beacon}, nodes=2, channel=Worn(reference_loss_db=50), duration_s=3)
    for seed in 1, 2:
        expected_dbm = round(-50 - Streams(seed).arrays("wear", 0).uniform(0, 30))
        assert set(got(run(scenario, seed=seed))["rssi_dbm"]) == {expected_dbm}
