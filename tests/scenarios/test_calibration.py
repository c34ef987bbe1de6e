"""Localization by nodes that are told nothing of the channel, or something false."""

import dataclasses
import math

import numpy as np
import polars as pl
import pytest

import motefield as mf
from motefield.building.paths import all_paths
from protocols.localization import reckoning
from scenarios import factory, lifetime, localization, testbed, wildlife

ERROR, COVERAGE = "localization_error_mean_m", "localization_coverage"
MEDIUM = {"nodes": 120, "anchors": 14, "side_m": 190}
SMALL = {"nodes": 60, "anchors": 10, "side_m": 130}


def settings_of(scenario):
    paths = all_paths(scenario)
    return {path: paths[path].default for path in paths if path.startswith("localizer.")}


@pytest.mark.parametrize("script", [localization, lifetime, wildlife, factory])
@pytest.mark.parametrize("moving_share", [0, 0.5])
def test_a_learning_nodes_settings_are_the_same_whatever_the_channel(script, moving_share):
    fixed = {"moving_share": moving_share, "localizer": "cooperative"}
    other = {"channel": "two-slope", "exponent": 4, "shadowing_db": 9, "fading_db": 0, "range_m": 7}
    usual = settings_of(script.scenario(**fixed))
    assert usual == settings_of(script.scenario(**fixed, **other))
    assert usual["localizer.path_loss"] is None
    fixed["calibration"] = "given"
    assert settings_of(script.scenario(**fixed)) != settings_of(script.scenario(**fixed, **other))


def test_a_testbeds_nodes_are_told_nothing_either(tmp_path):
    (tmp_path / "n.csv").write_text("id,x,y,anchor\na,0,0,1\nb,9,0,1\nc,0,5,1\n")
    (tmp_path / "r.csv").write_text("tx,rx,rssi_dbm\na,b,-70\na,c,-60\nb,c,-72\n")
    scenario = testbed.scenario(nodes_file=tmp_path / "n.csv", rssi_file=tmp_path / "r.csv")
    assert settings_of(scenario) == settings_of(localization.scenario())


@pytest.mark.parametrize(
    ("exponent", "shadowing_db", "range_m"), [(2.2, 3, 40), (3, 4, 4000), (4, 6, 4)]
)
def test_the_network_learns_its_channel_at_any_scale(run, exponent, shadowing_db, range_m):
    site = {"exponent": exponent, "shadowing_db": shadowing_db, "range_m": range_m}
    done = run("localization", **MEDIUM | site | {"side_m": 190 * range_m / 40})
    level, slope, spread = (
        done.summary[f"learned_{key}"] for key in ("rssi_at_1m_dbm", "exponent", "shadowing_db")
    )
    assert slope == pytest.approx(exponent, rel=0.1)
    assert spread == pytest.approx(shadowing_db, rel=0.25)
    true_dbm = mf.CC2420.edge_dbm + 10 * exponent * math.log10(2)
    assert level - 10 * slope * math.log10(range_m / 2) == pytest.approx(true_dbm, abs=1.2)
    assert done.events("calibrated")["fading_db"].median() == pytest.approx(2, abs=0.2)
    assert done.summary["localization_error_over_range"] < 0.16


@pytest.mark.parametrize("error", ["db=3", "db=-3", "exponent=0.3", "exponent=-0.3"])
def test_evidence_overrules_a_wrong_calibration(run, error):
    name, value = f"calibration_error_{error}".split("=")
    summary = run("localization", **MEDIUM, **{name: value}).summary
    assert summary[ERROR] < 5.5
    assert summary[COVERAGE] > 0.85


def test_it_is_the_learning_that_finds_the_scale(run, monkeypatch):
    usual = run("localization", **MEDIUM, shadowing_db=1).summary[ERROR]
    monkeypatch.setattr(reckoning.Reckoning, "_learn", lambda *_: None)
    stubbed = run("localization", **MEDIUM, shadowing_db=1).summary
    assert stubbed[ERROR] > 2 * usual
    assert stubbed["learned_exponent"] is None


@pytest.mark.parametrize("fault", [mf.Kill(range(60), 1, 1), mf.Jam(0, 0, 1e5, 0, 6)])
def test_a_bad_start_is_made_up_for(run, fault):
    scenario = localization.scenario(**SMALL, exponent=4.5)
    summary = run(dataclasses.replace(scenario, parts=[fault, *scenario.parts])).summary
    assert summary["localized_share"] == 1
    assert summary[ERROR] < 5
    assert summary["learned_exponent"] == pytest.approx(4.5, abs=0.5)


@pytest.mark.parametrize("seed", [5001, 5002])
def test_ten_links_between_stations_do_not_overrule_a_true_calibration(run, seed):
    given, learned = (
        run("base_stations", calibration=choice, seed=seed).summary for choice in ("given", None)
    )
    assert given["localization_error_rms_m"] < 2000
    assert min(given[COVERAGE], learned[COVERAGE]) > 0.85


def test_measured_distances_fold_no_region(run):
    summary = run("localization", range_noise_m=2, seed=5006).summary
    assert summary["localization_error_max_m"] < 25


def test_sigma_grows_beyond_a_strip_of_anchors(run):
    points = np.random.default_rng(1).uniform(0, 200, (130, 2))
    points[:8, 0] /= 10
    field, stack = mf.Points(points.tolist(), range(8)), [mf.Csma(), mf.Cooperative()]
    channel = mf.LogDistance(40, shadowing_db=4, fading_db=2)
    done = run(mf.Scenario(field=field, channel=channel, stack=stack, duration_s=200))
    sigma_m = done.nodes.filter(anchor=0).sort("x")["sigma_m"]
    assert sigma_m.tail(40).median() > 2.5 * sigma_m.head(10).median()


@pytest.mark.parametrize(
    "site", ["channel=two-slope", "channel=irregular", "gain_db=2", "gps_error_m=4"]
)
def test_a_site_that_the_model_does_not_describe(run, site):
    site = MEDIUM | dict([site.split("=")])
    ours, theirs = (
        run("localization", **site, localizer=m).summary for m in ("cooperative", "gwo")
    )
    assert ours[ERROR] < theirs[ERROR] / 2.5
    assert ours[COVERAGE] > 0.85


def test_the_wolves_do_the_searching(run, monkeypatch):
    usual = run("localization").summary[ERROR]
    stay = lambda terms, priors, *search: np.zeros(2, np.float32)  # noqa: E731
    monkeypatch.setattr(reckoning, "likeliest", stay)
    assert usual < 5 and run("localization").summary[ERROR] > 3 * usual


@pytest.mark.parametrize("method", ["gwo", "ls", "b-markov"])
def test_published_methods_can_use_what_the_network_learned_and_pay_for_it(run, method):
    given, learned = (
        run("localization", **SMALL, localizer=method, calibration=choice)
        for choice in (None, "learned")
    )
    assert given.summary["learned_exponent"] is None
    assert learned.summary["learned_exponent"] == pytest.approx(3, abs=0.4)
    assert learned.summary["localized_share"] == 1
    assert learned.summary[ERROR] < 1.6 * given.summary[ERROR]
    assert learned.summary["localization_bytes"] > 10 * given.summary["localization_bytes"]
    assert len(learned.events("estimate")) == len(learned.events("promoted")) == 50


@pytest.mark.parametrize("method", [mf.Cooperative(promote=False), mf.Promotion(promote=False)])
def test_a_listener_among_anchors_that_hear_nobody_finds_its_own_scale(run, method):
    ring = [(30 * math.cos(turn), 30 * math.sin(turn)) for turn in np.arange(4) * math.pi / 2]
    field, stack = mf.Points([*ring, (3, 1)], range(4)), [mf.Csma(), method]
    done = run(mf.Scenario(field=field, channel=mf.LogDistance(34), stack=stack, duration_s=200))
    assert done.summary["learned_exponent"] is None
    assert done.nodes["error_m"][4] < 1.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"calibration": "learned", "calibration_error_db": 3}, "needs calibration=given"),
        ({"calibration": "learned", "range_noise_m": 1}, "needs calibration=given"),
        ({"calibration_error_exponent": -3}, "leaves nothing of the exponent"),
        ({"localizer": mf.Cooperative(), "calibration_error_db": 3}, "would not reach"),
    ],
)
def test_a_calibration_that_cannot_be_is_refused(settings, message):
    with pytest.raises(mf.InputError, match=message):
        localization.scenario(**settings)


def test_tables_stay_within_their_rows_in_a_crowd(run):
    sizes = []

    class Counting(mf.Solver):
        def position(self, references, key):
            sizes.append(len(references.points))
            return references.points.mean(axis=0)

    crowd = {"nodes": 90, "anchors": 40, "side_m": 20, "localizer.table_rows": 12}
    run("localization", **crowd, localizer=Counting)
    assert max(sizes) == 12
    small, large = (run("localization", **crowd | {"localizer.table_rows": n}) for n in (12, 89))
    assert small.summary[ERROR] < 2
    assert small.events("locating")["cpu_s"].max() < large.events("locating")["cpu_s"].max() / 2


@pytest.mark.parametrize("method", ["cooperative", "gwo", "ls", "dv-hop", "bp"])
def test_solving_takes_the_processors_time_and_energy(run, method):
    quick, slow = (
        run("localization", **SMALL, localizer=method, **{"hardware.processor_hz": hz})
        for hz in (4e6, 4e4)
    )
    busy_s = 60 * quick.summary["localization_processor_s"]
    assert quick.summary["energy_processor_j"] == pytest.approx(0.0054 * busy_s, rel=1e-3)
    began, ended = (
        slow.events(kind).group_by("node").first().filter(pl.col("node") >= 10).sort("node")
        for kind in ("locating", "estimate")
    )
    assert (ended["t_us"] - began["t_us"] - 1e6 * began["cpu_s"]).min() == pytest.approx(0, abs=1)
    assert began["cpu_s"].min() > 1


def test_a_slow_solve_costs_the_published_method_time_and_not_accuracy(run):
    paper = {"localizer": "gwo", "anchors": 20, "range_noise_m": 2}
    free, charged = (
        pl.DataFrame(
            run("localization", **paper | {"localizer.cycles_per_operation": n}, seed=seed).summary
            for seed in range(1, 5)
        ).mean()
        for n in (0, 4)
    )
    assert charged[ERROR].item() < 1.5 * free[ERROR].item()
    assert charged["localization_settled_s"].item() > 1.3 * free["localization_settled_s"].item()


@pytest.mark.parametrize("method", mf.LOCALIZERS)
def test_every_method_finds_heights(run, method):
    cube = {"nodes": 60, "anchors": 30, "side_m": 60, "height_m": 60, "shadowing_db": 1}
    cube["range_m"] = 25 if "dv-hop" in method else 40  # one hop would tell it nothing
    nodes = run("localization", **cube, localizer=method).nodes.filter(anchor=0)
    assert nodes["z_est"].null_count() <= 2
    least = 0.5 if "dv-hop" in method or "ls" in method else 0.85
    assert nodes.select(pl.corr("z", "z_est")).item() > least


def test_cooperative_is_near_the_bound_in_a_thick_field(run):
    summary = run("localization", height_m=100).summary
    assert summary["localization_error_rms_m"] < 1.3 * summary["localization_bound_rms_m"]
    assert summary[COVERAGE] > 0.85


def test_nodes_under_level_anchors_are_not_taken_to_be_level_with_them(run):
    rng = np.random.default_rng(1)
    points = np.c_[rng.uniform(0, 30, (40, 2)), np.where(np.arange(40) < 12, 6, 0)]
    channel, field = mf.LogDistance(40, shadowing_db=1), mf.Points(points.tolist(), range(12))
    stack = [mf.Csma(), mf.Cooperative()]
    done = run(mf.Scenario(field=field, channel=channel, stack=stack, duration_s=200))
    assert done.summary[COVERAGE] > 0.85


@pytest.mark.parametrize(
    ("name", "limit_m"),
    [("patwari44", 2.3), ("span_office32", 3), ("iotlab_grenoble", 3), ("iotlab_strasbourg", 4)],
)
def test_measured_sets(data, name, limit_m):
    folder = data / "rssi" / name
    summary = mf.locate(folder / "nodes.csv", folder / "rssi.csv", "cooperative").summary
    assert summary["localization_error_rms_m"] < limit_m
    assert summary[COVERAGE] >= 0.85
