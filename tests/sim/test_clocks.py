"""Each node has a time of its own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motefield import CC2420, Hardware, Lpl
from sim.clock import Clock
from sim.node.clock import DriftingClock
from tests.rigs import NOTED, Note, bare, mesh, noted, rig


def read_the_clock(node):
    node.record(NOTED, amount=node.now)


@pytest.mark.parametrize("ppm", [40, -40])
def test_a_node_at_40_ppm_is_144_ms_off_after_an_hour(run, ppm):
    actions = {0: lambda node: node.every(3600, lambda: read_the_clock(node))}
    finished = run(rig([], actions, nodes=1, drifts_ppm={0: ppm}, duration_s=3601))
    [(true_us, local_s)] = finished.events("noted")["t_us", "amount"].rows()
    assert local_s == pytest.approx(3600, abs=2e-6)
    assert local_s - true_us / 1e6 == pytest.approx(0.144 * ppm / 40, abs=1e-5)


def test_drifts_fill_the_crystals_tolerance_and_no_more(run):
    actions = dict.fromkeys(range(200), lambda node: node.after(1000, lambda: read_the_clock(node)))
    hardware = Hardware(clock_drift_ppm=40)
    finished = run(rig([], actions, nodes=200, hardware=hardware, duration_s=1001))
    drifts_ppm = (1000 / (finished.events("noted")["t_us"] / 1e6) - 1) * 1e6
    assert -40.01 < drifts_ppm.min() < -36
    assert 36 < drifts_ppm.max() < 40.01


@given(st.floats(-1000, 1000), st.integers(0, 10**13), st.integers(0, 10**10))
def test_no_timer_is_early_by_the_nodes_own_clock(ppm, start_us, delay_us):
    clock, readings = Clock(), []
    local = DriftingClock(clock, 1 + ppm * 1e-6)

    def begin():
        readings.append(local.now_us)
        local.call(delay_us, lambda: readings.append(local.now_us), clock)

    clock.call(start_us, begin, clock)
    clock.advance(2 * 10**13)
    assert 0 <= readings[1] - readings[0] - delay_us <= 2


def test_a_handler_gets_the_arrival_by_its_own_clock(run):
    def listen(node):
        node.on(Note, lambda *_: node.record(NOTED, amount=node.arrival_us))

    actions = {0: bare(100_000_000), 1: listen}
    finished = run(rig(mesh(2), actions, drifts_ppm={1: 100}, duration_s=101))
    start_us = 100_000_000 + 192
    assert noted(finished) == [pytest.approx(start_us * 1.0001, abs=1)]


def first_tries(run, mac, tolerance_ppm=40):
    """Of unicasts 10 minutes apart between clocks 80 ppm apart, the share that needs no retry."""

    def talk(node):
        node.every(600, lambda: node.send(Note(), 1, lambda it: node.record(NOTED, amount=it[1])))

    clocks = {"hardware": Hardware(clock_drift_ppm=tolerance_ppm), "drifts_ppm": {0: 40, 1: -40}}
    finished = run(rig(mesh(2), {0: talk}, radio=CC2420, mac=mac, duration_s=12_500, **clocks))
    return noted(finished).count(1) / 20


def test_nodes_are_told_the_data_sheet_and_not_the_true_drifts(run):
    assert first_tries(run, Lpl(), tolerance_ppm=5) < 0.2


def test_it_is_the_guard_that_finds_a_drifting_sleeper(run, monkeypatch):
    assert first_tries(run, Lpl()) == 1
    monkeypatch.setattr(Lpl, "_guard_us", lambda *_: 0)
    assert first_tries(run, Lpl()) < 0.2


@pytest.mark.parametrize("seed", [1, 2])
def test_sleeping_nodes_deliver_at_40_ppm(run, seed):
    field = {"nodes": 40, "side_m": 110, "rate_hz": 1 / 600, "duration_s": 6 * 3600}
    finished = run("collection", mac="lpl", clock_drift_ppm=40, seed=seed, **field)
    assert finished.summary["packets_generated"] > 1000
    assert finished.summary["delivery_ratio"] >= 0.97
