"""Any setting of any part, by its path."""

import pytest

import motefield as mf
from motefield.building.experiment import Experiment
from motefield.building.paths import all_paths
from motefield.building.scripts import bundled

SMALL = {"nodes": 12, "side_m": 60, "duration_s": 60}
SETS = [f"--set={name}={value}" for name, value in SMALL.items()]
WITH_FIELDS = ["collection", "factory", "lifetime", "localization", "wildlife"]

OWN = """
import motefield as mf

TICK = mf.Kind("tick", "A tick.", step=int)


class Plain(mf.Protocol):
    step = 1

    def __init__(self, period_s: "OnlyForTypeCheckers" = 1.0):
        self.period_s = period_s

    def setup(self):
        self.node.every(self.period_s, lambda: self.node.record(TICK, step=self.step))


def scenario():
    return mf.Scenario(
        field=mf.Uniform(2), channel=mf.LogDistance(40), stack=[mf.Csma(), Plain()], duration_s=10
    )
"""


def built(name, values):
    experiment = Experiment(name)
    return experiment.build(experiment.values(values))


def test_paths_reach_the_chosen_parts_and_stand_in_the_manifest(cli, tmp_path):
    paths = ["--set", "router.tries=1", "--set", "mac=lpl", "--set", "mac.period_s=0.5"]
    assert cli("run", "collection", *SETS, *paths, "--out", "out").returncode == 0
    finished = mf.Run(tmp_path / "out")
    assert (
        finished.manifest["parameters"].items() >= {"router.tries": 1, "mac.period_s": 0.5}.items()
    )
    same = {"mac": mf.Lpl(period_s=0.5), "router": mf.Recurrent(tries=1)}
    by_hand = mf.run("collection", SMALL | same, figure=False)
    assert finished.summary["trace_digest"] == by_hand.summary["trace_digest"]
    assert cli("rerun", "out", "--out", "again").returncode == 0


def test_a_users_plain_class_has_paths_with_no_code_of_theirs(cli, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    cli("run", "own.py", "--set=Plain.period_s=2.5", "--set=Plain.step=7", "--out", "out")
    assert mf.Run(tmp_path / "out").events("tick")["step"].to_list() == [7] * 8
    listed = cli("list", "own.py", "--all").stdout
    assert "Plain.period_s" in listed
    assert "mac.retries" in listed


def test_more_dots_go_deeper():
    scenario = built("localization", {"localizer": "gwo", "localizer.solver.population": "7"})
    assert scenario.stack[1].solver.population == 7
    [uav] = built("patrol", {"uav.rotor.weight_n": 30, "planner.horizon_s": 1200}).uavs
    assert uav.rotor.weight_n == 30
    assert uav.stack[-1].planner.horizon_s == 1200


def test_a_wrong_calibration_reaches_the_network_that_trains_on_it():
    scenario = built("localization", {"localizer": "bp-ls", "localizer.path_loss.exponent": 2.5})
    assert scenario.stack[1].ranging.path_loss.exponent == 2.5
    assert scenario.channel.exponent == 3


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("localization", "movement.speed_m_s", 5),
        ("wildlife", "Uniform.side_m", 2000),
        ("wildlife", "animals.decay_per_min", 0.2),
        ("wildlife", "channel.range_m", 400),
        ("patrol", "IdealHeads.contact_m", 800),
        ("patrol", "animals.grid.cells", 8),
        ("patrol", "Pilot.grid.cells", 8),
    ],
)
def test_a_path_into_the_world_does_all_that_its_parameter_does(name, path, value):
    fixed = {} if name == "patrol" else {"moving_share": 0.5}
    by_path, by_name = (built(name, fixed | {it: value}) for it in (path, path.split(".")[-1]))
    assert all_paths(by_path) == all_paths(by_name)


def test_a_path_does_not_reach_a_parameter_that_only_shares_its_name():
    scenario = built("wildlife", {"moving_share": 0.5, "movement.speed_m_s": 4})
    assert scenario.uavs[0].speed_m_s == 10
    assert all_paths(scenario)["localizer.speed_m_s"].default == 4
    published = built("wildlife", {"moving_share": 0.5, "movement.speed_m_s": 4, "localizer": "ml"})
    assert all_paths(published)["localizer.refresh_s"].default == 800 / 4 / 2
    assert built("patrol", {"planner.stay_period_s": 900}).animals.stay_period_s == 1800


def test_a_path_leaves_the_next_build_alone():
    built("collection", {"radio.power_dbm": -10, "hardware.idle_w": 1})
    plain = built("collection", {})
    assert (plain.radio.power_dbm, plain.hardware.idle_w) == (0, 0)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("router.trys", 1, "Did you mean 'router.tries'"),
        ("ruoter.tries", 1, "Did you mean 'router.tries'"),
        ("beacons.tries", 1, "Did you mean 'router.tries'"),
        ("mac.period_s", 1, "Csma has min_exponent"),
        ("planner.epsilon", 0.1, "has no planner"),
        ("router.tries", 0, "router.tries"),
        ("radio.power_dbm", "loud", "radio.power_dbm"),
        ("mac.min_exponent", 7, "max_exponent"),
    ],
)
def test_a_wrong_path_or_value_is_refused_with_its_cause(run, path, value, words):
    with pytest.raises(mf.InputError, match=words):
        run("collection", **{path: value})


@pytest.mark.parametrize("change", [{"radio.power_dbm": -10}, {"radio": "sub-ghz"}])
def test_another_power_or_radio_keeps_the_loss(run, change):
    def first_rssi_dbm(**more):
        still = {"shadowing_db": 0, "fading_db": 0, "nodes": 2, "side_m": 15, "duration_s": 100}
        finished = run("collection", **still, **more)
        return finished.events("sent")["rssi_dbm"].drop_nulls()[0]

    gain_db = built("collection", change).radio.power_dbm
    assert gain_db in (-10, 14)
    assert first_rssi_dbm(**change) - first_rssi_dbm() == pytest.approx(gain_db, abs=0.01)


def test_a_localizer_is_told_of_its_own_power(run):
    field = {"nodes": 60, "anchors": 15, "side_m": 80}
    usual, lower = (run("localization", **field, **{"radio.power_dbm": dbm}) for dbm in (0, -6))
    errors_m = [finished.summary["localization_error_mean_m"] for finished in (usual, lower)]
    assert errors_m[1] < 1.5 * errors_m[0]


def lone_link():
    stack = [mf.Csma(), mf.Direct()]
    return mf.Scenario(
        field=mf.Points([(0, 0), (30, 0)], roles={0: "sink"}),
        channel=mf.LogDistance(40),
        stack={"sink": stack, "sensor": [*stack, mf.Periodic(5)]},
        duration_s=10,
    )


@pytest.mark.parametrize("as_function", [False, True])
def test_a_sweep_over_power_is_not_flat(tmp_path, as_function):
    scenario, fixed = (lone_link, {}) if as_function else ("collection", SMALL)
    vary = {"radio.power_dbm": [0, -30]}
    study = mf.sweep(scenario, fixed, vary=vary, seeds=1, out=tmp_path / "study", jobs=1)
    delivery = dict(study.results["radio.power_dbm", "delivery_ratio"].rows())
    assert delivery[0] > 0.95
    assert delivery[-30] < 0.3
    again = mf.rerun(study, row=2, scenario=scenario, out=tmp_path / "again", figure=False)
    assert again.summary["delivery_ratio"] == study.results["delivery_ratio"][1]


def test_a_table_of_cases_can_have_paths_that_only_some_cases_have(cli, tmp_path):
    (tmp_path / "cases.csv").write_text("mac,mac.period_s\ncsma,\nlpl,0.05\nlpl,0.25\n")
    done = cli("sweep", "collection", *SETS, "--cases=cases.csv", "--seeds=1", "--out=study")
    assert done.returncode == 0, done.stderr
    results = mf.Sweep(tmp_path / "study").results
    assert results["mac.period_s"].to_list() == [None, 0.05, 0.25]
    assert results["duty_cycle"].n_unique() == 3


@pytest.mark.parametrize("name", sorted(bundled().keys() - {"testbed"}))
def test_every_listed_path_has_a_meaning_and_takes_its_own_default(name):
    paths = all_paths(built(name, {}))
    assert [path for path, setting in paths.items() if not setting.meaning] == []
    defaults = {path: setting.default for path, setting in paths.items()}
    assert all_paths(built(name, defaults)) == paths


@pytest.mark.parametrize("name", WITH_FIELDS)
def test_every_scenario_with_a_field_takes_the_shared_parameters(name):
    shared = {"mac": "lpl", "radio": "sub-ghz", "channel": "log-distance", "clock_drift_ppm": 20}
    scenario = built(name, shared | {"moving_share": 0.2, "fail_share": 0.1})
    assert scenario.radio is mf.SUB_GHZ
    assert {"mac.period_s", "movement.share", "RandomFailures.share"} <= all_paths(scenario).keys()


def test_a_users_scenario_takes_a_group_with_defaults_of_its_own(run):
    @mf.with_groups
    def scenario(site: mf.Site = mf.Site(nodes=7, duration_s=5, fixed=("side_m",)), size: int = 3):
        return site.scenario(site.make_field(), site.make_channel(), [site.make_mac()])

    assert run(scenario, duration_s=2).summary.items() >= {"nodes": 7, "duration_s": 2}.items()
    assert list(Experiment(scenario).parameters)[-1] == "size"
    with pytest.raises(mf.InputError, match="Unknown parameter 'side_m'"):
        run(scenario, side_m=5)
