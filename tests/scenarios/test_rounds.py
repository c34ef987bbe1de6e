import dataclasses

import numpy as np
import polars as pl
import pytest

import motefield as mf
from scenarios import rounds

BITS = 4000
BASE = np.array([50, 175])
ROUND = (pl.col("t_us") // 20_000_000).alias("round")


def send_j(distance_m):
    far = distance_m > np.sqrt(10 / 0.0013)
    return BITS * (50e-9 + np.where(far, 0.0013e-12 * distance_m**4, 10e-12 * distance_m**2))


def sensors(run):
    return run.nodes.filter(pl.col("role") != "sink")


@pytest.mark.parametrize("seed", [1, 2])
def test_each_direct_sender_dies_in_the_closed_forms_round(run, seed):
    done = run("rounds", clustering="direct", control="free", seed=seed)
    nodes = sensors(done)
    sends = 0.5 // send_j(np.linalg.norm(nodes.select("x", "y").to_numpy() - BASE, axis=1))
    died = nodes["died_s"].to_numpy() // 20 + 1
    assert np.abs(died - (sends + 1)).max() <= 1
    summary = done.summary
    keys = "first_death_round", "half_dead_round", "last_death_round"
    assert [summary[key] for key in keys] == np.sort(died)[[0, 49, 99]].tolist()
    assert summary["packets_at_base"] == summary["packets_delivered"] == (died - 1).sum()
    assert summary["readings_due"] == 100 * 5000
    alive = done.timeline("alive_by_round")
    assert alive["value"].to_list() == [(died > r).sum() for r in alive["t_s"]]
    left = done.timeline("energy_left_by_round").filter(t_s=200)["value"][0]
    assert left == pytest.approx((0.5 * (1 - 200 / (sends + 0.5)).clip(0)).sum(), 0.005)


def test_under_leach_each_node_pays_what_the_papers_formulas_say(run):
    done = run("rounds", control="free", rounds=40)
    points = sensors(done).select("x", "y").to_numpy().astype(float)
    led = done.events("head").filter(node=pl.col("peer")).select("node", ROUND)
    expected_j, to_base_j = np.zeros(100), send_j(np.linalg.norm(points - BASE, axis=1))
    at_base = 0
    for r in range(40):
        heads = led.filter(round=r)["node"].to_numpy()
        at_base += len(heads) or 100
        if not len(heads):
            expected_j += to_base_j
            continue
        apart_m = np.linalg.norm(points[:, None] - points[heads], axis=2)
        cost_j, signals = send_j(apart_m.min(1).clip(1)), np.bincount(apart_m.argmin(1))
        cost_j[heads] = BITS * ((signals - 1) * 50e-9 + signals * 5e-9) + to_base_j[heads]
        expected_j += cost_j
    assert sensors(done)["energy_j"].to_numpy() == pytest.approx(expected_j, 1e-4)
    assert done.summary["packets_at_base"] == at_base
    assert done.summary["packets_delivered"] == done.summary["readings_due"] == 4000


def test_leachs_lifetime_is_that_of_a_model_without_messages(run):
    """The figures are means over 10 other fields, from the formulas alone."""
    summaries = [run("rounds", control="free", seed=seed).summary for seed in (1, 2, 3)]
    deaths = pl.DataFrame(summaries).select("^.*_round$").mean().row(0)
    assert deaths == pytest.approx((718, 899, 1211), rel=0.05)


def test_counted_control_costs_what_its_frames_do_and_changes_nothing_else(run):
    free, counted = (run("rounds", control=c, nodes=30, rounds=20) for c in ("free", "counted"))
    assert free.summary["energy_clustering_j"] == 0
    assert counted.summary["energy_data_j"] == pytest.approx(free.summary["energy_data_j"])
    extra_j = counted.summary["energy_j"] - free.summary["energy_j"]
    assert counted.summary["energy_clustering_j"] == pytest.approx(extra_j)
    control = counted.events("sent").filter(purpose="clustering")
    assert set(control["message"]) == {"RoundCall", "Advertisement", "Join", "Schedule"}
    assert extra_j > 8 * 50e-9 * control.filter(pl.col("node") < 30)["bytes"].sum()


class First(mf.Rotation):
    def stands(self, round_number):
        return self.node.id == 0


def with_fault(fault, **settings):
    built = rounds.scenario(**{"clustering": First, "nodes": 10, "rounds": 1} | settings)
    return dataclasses.replace(built, parts=[*built.parts, fault])


def test_readings_die_with_the_head_that_holds_them(run):
    fused_us = run(with_fault(mf.Kill([], 0))).events("hop").filter(node=0)["t_us"].max()
    summary = run(with_fault(mf.Kill([0], fused_us / 1e6 + 0.001))).summary
    assert (summary["packets_delivered"], summary["packets_dropped"]) == (0, 10)


def test_a_member_that_gets_no_schedule_sends_directly(run):
    joined_us = run(with_fault(mf.Kill([], 0))).events("sent").filter(message="Join")["t_us"].min()
    summary = run(with_fault(mf.Kill([0], joined_us / 1e6))).summary
    assert summary["packets_at_base"] == summary["packets_delivered"] == 9


def test_a_schedule_may_take_several_frames(run):
    done = run("rounds", clustering=First, nodes=450, rounds=1)
    assert len(done.events("sent").filter(message="Schedule")) == 3
    assert (done.summary["packets_at_base"], done.summary["packets_delivered"]) == (1, 450)


@pytest.mark.parametrize("clustering", mf.ROTATIONS)
def test_nodes_that_restart_move_and_fade_go_on(run, clustering):
    restarts = mf.RandomFailures(0.5, 40.01, restart_after_s=0.01, roles=["sensor"])
    rough = {"moving_share": 0.5, "fading_db": 2, "shadowing_db": 2, "nodes": 30, "rounds": 20}
    summary = run(with_fault(restarts, clustering=clustering, **rough)).summary
    assert summary["packets_pending"] == 0
    assert summary["delivery_ratio"] > 0.75


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"clustering": "grid"}, "Unknown clustering"),
        ({"round_s": 1}, "too short for 100 nodes"),
        ({"clustering.round_s": 50}, "round_s sets both"),
        ({"packet_bits": 16_000}, "max_frame_bytes of 2000"),
        ({"hardware.clock_drift_ppm": 20}, "must not drift"),
    ],
)
def test_what_cannot_work_is_refused(run, settings, cause):
    with pytest.raises(mf.InputError, match=cause):
        run("rounds", **settings)


def test_figures_are_against_rounds_and_compare_overlays_them(run):
    small = {"nodes": 10, "battery_j": 0.02}
    dead, cut = run("rounds", clustering="direct", **small), run("rounds", rounds=5, **small)
    charts = dead.figure().axes[1:]
    assert [axes.get_xlabel() for axes in charts] == ["Round"] * 3
    assert charts[0].get_xlim() == (0, dead.summary["last_death_round"])
    comparison = mf.compare(dead, cut)
    assert [axes.get_xlabel() for axes in comparison.figure.axes] == ["Round"] * 4
    ends = comparison.timelines.filter(timeline="alive_by_round").group_by("group").max()
    assert sorted(ends["t_s"]) == [5, dead.summary["last_death_round"]]
