import itertools
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from motefield import (
    CC2420,
    LOCALIZERS,
    SUB_GHZ,
    Channel,
    Csma,
    Estimate,
    InputError,
    Kill,
    Link,
    LinkTable,
    Localizer,
    LogDistance,
    Lpl,
    PathLoss,
    Points,
    RandomWaypoint,
    Scenario,
    Uniform,
    choose_localizer,
    frozen,
)

SMALL = {"nodes": 60, "anchors": 10, "side_m": 130}
FAMILIES = ["cooperative", "gwo", "dv-hop"]
CHANNEL = LogDistance(40, 3, shadowing_db=4, fading_db=2)


def world(field, localizer, channel=CHANNEL, *, radio=CC2420, mac=None, path_loss=None, **more):
    method = choose_localizer(localizer, channel, radio, path_loss=path_loss)
    stack = [mac or Csma(), method]
    return Scenario(field=field, channel=channel, radio=radio, stack=stack, duration_s=9000, **more)


def last_reasons(run):
    return dict(run.events("unlocalized").select("node", "reason").iter_rows())


def test_cooperative_reaches_the_bound_at_a_fifth_of_gwos_error(run):
    ours, theirs = (
        pl.DataFrame([run("localization", localizer=name, seed=seed).summary for seed in (1, 2, 3)])
        for name in ("cooperative", "gwo")
    )
    mean_m = ours["localization_error_mean_m"].mean()
    assert mean_m < min(5.5, theirs["localization_error_mean_m"].mean() / 5)
    assert (
        0.7 < (ours["localization_error_rms_m"] / ours["localization_bound_rms_m"]).median() < 1.15
    )
    assert ours["localized_share"].min() >= 0.99
    assert 0.85 < ours["localization_coverage"].mean() < 0.99


@pytest.mark.parametrize("localizer", LOCALIZERS)
def test_scrambling_the_truth_changes_no_estimate(run, localizer):
    rng, model = np.random.default_rng(1), PathLoss(-48, 3, 4, 2, edge_dbm=-96, gain_db=1)
    points = rng.uniform(0, 100, (40, 2))
    links = []
    for a, b in itertools.combinations(range(40), 2):
        rssi_dbm = float(model.rssi_dbm(math.dist(points[a], points[b])) + rng.normal(0, 4))
        links += [Link(a, b, rssi_dbm), Link(b, a, rssi_dbm)]
    table = LinkTable(links, fading_db=2, drift_db=1)
    scrambled = np.vstack([points[:8], rng.uniform(-500, 500, (32, 2))])
    true, false = (
        run(world(Points(where.tolist(), range(8)), localizer, table, path_loss=model))
        for where in (points, scrambled)
    )
    assert true.summary["localized_share"] == 1
    assert true.summary["localization_error_mean_m"] < 40
    assert true.events("estimate").equals(false.events("estimate"))


@pytest.mark.parametrize("localizer", FAMILIES)
def test_utm_coordinates_give_the_same_errors(run, localizer):
    points = np.random.default_rng(2).uniform(0, 100, (40, 2))
    near, far = (
        run(world(Points((points + shift).tolist(), range(8)), localizer)).nodes["error_m"][8:]
        for shift in ((0, 0), (700_000, 7_300_000))
    )
    assert (far - near).abs().median() < 0.1 and far.mean() == pytest.approx(near.mean(), rel=0.03)


@pytest.mark.parametrize("localizer", LOCALIZERS)
def test_a_node_beside_a_line_of_anchors_is_ambiguous_and_an_island_hears_nothing(run, localizer):
    field = Points([(0, 0), (5, 0), (10, 0), (5, 3), (900, 0), (905, 0)], anchors=[0, 1, 2])
    done = run(world(field, localizer))
    assert last_reasons(done) == {3: "ambiguous", 4: "no_references", 5: "no_references"}
    assert done.summary["localized_share"] == 0
    assert done.summary["localization_error_mean_m"] is None


@pytest.mark.parametrize("localizer", FAMILIES)
@pytest.mark.parametrize(("anchors", "reason"), [(0, "no_references"), (2, "too_few_references")])
def test_too_few_anchors(run, localizer, anchors, reason):
    done = run("localization", localizer=localizer, nodes=10, anchors=anchors, side_m=20)
    assert set(last_reasons(done).values()) == {reason}
    assert done.summary["localized_share"] == 0
    assert done.summary["localization_bound_rms_m"] is None


@pytest.mark.parametrize("localizer", FAMILIES)
@pytest.mark.parametrize(("radio", "mac"), [(SUB_GHZ, Csma()), (CC2420, Lpl())])
def test_slow_radios_and_macs_localize_as_well_and_fall_silent(run, localizer, radio, mac):
    usual, slow = (
        run(world(Uniform(**SMALL), localizer, **link))
        for link in ({}, {"radio": radio, "mac": mac})
    )
    assert slow.summary["localized_share"] == 1
    key = "localization_error_mean_m"
    assert slow.summary[key] < 1.4 * usual.summary[key]
    assert slow.events("sent")["t_us"].max() < 3000e6


@pytest.mark.parametrize("localizer", FAMILIES)
def test_a_restarted_node_finds_its_position_again(run, localizer):
    fault = Kill([0, 20, 30], at_s=1000, restart_after_s=500)
    done = run(world(Uniform(**SMALL), localizer, parts=[fault]))
    assert {20, 30} <= set(done.events("estimate").filter(pl.col("t_us") > 1500e6)["node"])
    assert done.summary["localized_share"] == 1
    assert done.nodes["error_m"][[20, 30]].max() < (15 if localizer == "cooperative" else 60)
    assert done.events("sent")["t_us"].max() < 1700e6


@pytest.mark.parametrize(
    ("localizer", "limit_m"), [("cooperative", 8), ("ml", 25), ("dv-hop-pso", 40)]
)
def test_moving_nodes_are_tracked(run, localizer, limit_m):
    done = run("localization", **SMALL, localizer=localizer, moving_share=1, duration_s=200)
    late = done.timeline("localization_error_m").filter(pl.col("t_s") > 100)["value"]
    assert late.mean() < limit_m
    assert late[-1] == pytest.approx(done.nodes["error_m"].mean())
    assert done.summary["localization_settled_s"] is None


def test_waypoints_lie_in_the_field_at_the_given_speed_and_anchors_stay(run):
    parts = [RandomWaypoint(0.5, speed_m_s=2, pause_s=7)]
    field = Uniform(24, 4, 50)
    legs = run(
        Scenario(field=field, channel=CHANNEL, stack=[], parts=parts, duration_s=300)
    ).events("moved")
    assert legs["node"].n_unique() == 10
    assert legs["node"].min() >= 4
    assert 0 < legs.select("to_x", "to_y").to_numpy().min() < legs["to_x"].max() < 50
    length_m = np.hypot(legs["to_x"] - legs["x"], legs["to_y"] - legs["y"]).to_numpy()
    assert length_m == pytest.approx(2e-6 * (legs["until_us"] - legs["t_us"]).to_numpy(), abs=1e-5)
    pauses = legs.select(pl.col("t_us") - pl.col("until_us").shift().over("node")).drop_nulls()
    assert set(pauses["t_us"]) == {7_000_000}


class Guesser(Localizer):
    def run(self):
        if self.estimate is None and self.node.id < 3:
            yield self.node.wait(10 * self.node.id)
            self.believe(Estimate(0, 0, 2))
            yield self.node.wait(100)
            self.believe(Estimate(3, 0, 2))


def test_metrics_by_hand(run):
    done = run(world(Points([(9, 9), (3, 4), (3, 0), (1, 1)], anchors=[0]), Guesser))
    expected = {
        "localized_share": 2 / 3,
        "localization_error_mean_m": 2,
        "localization_error_rms_m": math.sqrt(8),
        "localization_coverage": 0.5,
        "localization_settled_s": 120,
        "localization_frames": 0,
    }
    assert {key: done.summary[key] for key in expected} == pytest.approx(expected)
    errors = done.timeline("localization_error_m")
    at = [errors.filter(pl.col("t_s") <= t_s)["value"][-1] for t_s in (5, 15, 50, 115, 9000)]
    assert at == [None, 5, 4, 3.5, 2]


def test_costs_are_those_of_the_frames(run):
    done = run("localization", **SMALL, localizer="gwo")
    sent = done.events("sent")
    assert done.summary["localization_frames"] == len(sent) == 5 * 60
    assert done.summary["localization_bytes"] == 23 * len(sent)
    charge_ma_s = 29 * 32e-6 * (17.4 * len(sent) + 18.8 * sent["receptions"].sum())
    assert done.summary["localization_energy_j"] == pytest.approx(3e-3 * charge_ma_s)
    assert len(done.events("promoted")) == 50


def test_a_long_flood_is_not_taken_for_the_end(run, tmp_path):
    rows = [f"{n},{20 * n},{200 * math.sin(n / 19)},{int(n in (0, 30, 59))}" for n in range(60)]
    (tmp_path / "line.csv").write_text("\n".join(["id,x,y,anchor", *rows]))
    options = {"nodes_file": tmp_path / "line.csv", "range_m": 30, "range_noise_m": 0}
    done = run("localization", **options, localizer="dv-hop")
    assert done.events("estimate")["t_us"].min() > 30e6
    assert done.summary["localized_share"] == 1


def test_the_gwo_papers_noise_sets_the_error(run):
    options = {"nodes": 80, "anchors": 50, "side_m": 100, "localizer": "gwo"}
    errors_m = [
        run("localization", **options, range_noise_m=noise_m).summary["localization_error_median_m"]
        for noise_m in (0, 1, 4)
    ]
    assert errors_m[0] < 0.15
    assert 0.3 < errors_m[1] < 0.7
    assert errors_m[2] == pytest.approx(4 * errors_m[1], rel=0.25)
    with pytest.raises(InputError, match="would not reach Guesser"):
        run("localization", localizer=Guesser, range_noise_m=1)


def test_the_c_has_a_gap(run):
    nodes = run("localization", shape="c", localizer="ls").nodes
    assert nodes.filter(pl.col("x") > 100, pl.col("y").is_between(100, 200)).is_empty()
    assert nodes["x"].max() > 290


def test_bp_ls_halves_the_error_of_ls_and_beats_the_centre(run):
    plain, learned = (run("base_stations", localizer=name).summary for name in ("ls", "bp-ls"))
    key = "localization_error_rms_m"
    assert learned[key] < min(plain[key] / 2, learned["centre_guess_rms_m"])
    assert learned["frames_sent"] == 50
    at_point = run("base_stations", localizer="ml", place="paper", mobiles=3, confined=True)
    assert at_point.summary["centre_guess_rms_m"] == pytest.approx(1118, abs=0.1)
    with pytest.raises(InputError, match="confined"):
        run("base_stations", localizer="ls", confined=True)


def test_nodes_are_told_the_line_through_a_users_own_channel():
    @frozen
    class FreeSpace(Channel):
        def loss_db(self, distance_m, radio):
            return 40 + 20 * np.log10(distance_m)

    told = choose_localizer("gwo", FreeSpace(shadowing_db=3)).path_loss
    assert (told.rssi_at_1m_dbm, told.exponent, told.sigma_db) == pytest.approx((-40, 2, 3))
    with pytest.raises(InputError, match="needs a path_loss"):
        choose_localizer("gwo", LinkTable([]))


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.fixed_dictionaries(
        {
            "localizer": st.sampled_from(["cooperative", "gwo", "ls", "dv-hop-pso", "b-markov"]),
            "nodes": st.integers(6, 16),
            "anchors": st.integers(0, 6),
            "side_m": st.sampled_from([0.001, 30, 200]),
            "range_m": st.sampled_from([1, 40, 1e6]),
            "exponent": st.sampled_from([1, 10]),
            "shadowing_db": st.sampled_from([0, 30]),
            "fading_db": st.sampled_from([0, 30]),
            "blocked_share": st.sampled_from([0, 1]),
            "moving_share": st.sampled_from([0, 0, 1]),
            "duration_s": st.sampled_from([0.001, 60, 60]),
        }
    )
)
def test_extreme_worlds_give_finite_estimates_or_none(run, parameters):
    done = run("localization", **parameters)
    estimates = done.events("estimate").select("x", "y", "sigma_m").to_numpy()
    assert np.isfinite(estimates).all()
    assert (estimates[:, 2] > 0).all()
    seekers = done.nodes.filter(anchor=0)
    share = seekers["x_est"].is_not_null().mean()
    assert done.summary["localized_share"] == pytest.approx(share)
