from dataclasses import replace

import numpy as np
import pytest

from motefield import CC2420, NS3_RADIO, SUB_GHZ, Jam, Kill, Link, LogDistance, Points
from scenarios import broadcast
from tests.rigs import Note, bare, got, mesh, rig

NOISE_DBM = NS3_RADIO.noise_dbm


def fates(run):
    return run.events("sent").filter(purpose="control").sort("node")


@pytest.mark.parametrize(("radio", "sensitivity_dbm"), [(CC2420, -95), (SUB_GHZ, -110)])
def test_sensitivity_follows_from_the_noise_floor(radio, sensitivity_dbm):
    assert radio.sensitivity_dbm == pytest.approx(sensitivity_dbm, abs=0.1)


@pytest.mark.parametrize("radio", [CC2420, SUB_GHZ])
def test_half_of_the_frames_decode_at_the_range(run, radio):
    scenario = rig(
        [],
        {0: lambda node: node.every(0.05, lambda: node.send(Note()))},
        nodes=2,
        radio=radio,
        field=Points([(0, 0), (0, 123)]),
        channel=LogDistance(123, 2.7),
        duration_s=200,
    )
    assert run(scenario).events("sent")["receptions"].mean() == pytest.approx(0.5, abs=0.025)


def test_simultaneous_senders_hear_nothing_and_win_equally_often(run):
    def repeatedly(node):
        for at_us in range(0, 4_000_000, 10_000):
            bare(at_us)(node)

    heard = got(run(rig(mesh(4), dict.fromkeys([0, 1], repeatedly), duration_s=4)))
    assert set(heard["node"]) == {2, 3}
    assert heard["peer"].mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("strong", [0, 1])
def test_of_simultaneous_frames_the_stronger_wins(run, strong):
    links = [Link(strong, 2, -60), Link(1 - strong, 2, -80)]
    heard = got(run(rig(links, {0: bare(0), 1: bare(0)})))
    assert heard["peer"].to_list() == [strong]


def test_a_receiver_keeps_its_frame_and_the_trace_names_the_interferer(run):
    links = [Link(0, 2, -80), Link(1, 2, -60)]
    sent = fates(run(rig(links, {0: bare(0, to=2), 1: bare(500, to=2)})))
    assert sent.select("reason", "interferer", "rssi_dbm").rows() == [
        ("collision", 1, -80),
        ("receiver_busy", 0, -60),
    ]
    assert sent["sinr_db"][0] == pytest.approx(-20, abs=0.01)


def test_success_is_the_product_over_stretches_of_interference(run):
    def at(offset_us):
        return lambda node: [bare(t + offset_us, to=-1)(node) for t in range(0, 30_000_000, 5000)]

    links = [Link(0, 2, -70), Link(1, 2, -68)]
    heard = got(run(rig(links, {0: at(0), 1: at(1004)}, duration_s=30))).filter(peer=0)
    overlapped_bits = (NS3_RADIO.airtime_us(41) - 1004) / 4
    sinr = 10**-7 / (10**-6.8 + 10 ** (NOISE_DBM / 10))
    expected = (1 - NS3_RADIO.bit_errors(np.array(sinr))) ** overlapped_bits
    assert len(heard) / 6000 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("reason", "changes"),
    [
        ("too_weak", {"links": [Link(0, 1, NOISE_DBM - 8)]}),
        ("too_weak", {"links": [Link(1, 0, -70)]}),
        ("receiver_asleep", {"receiver": lambda node: node.radio.sleep()}),
        ("receiver_asleep", {"receiver": lambda node: node.after(0.002, node.radio.sleep)}),
        ("receiver_sending", {"receiver": bare(1500)}),
        ("receiver_dead", {"parts": [Kill([1], 0.002)]}),
        ("sender_died", {"parts": [Kill([0], 0.002)]}),
        ("jammed", {"parts": [Jam(1, 0, 0.5)]}),
        (None, {"parts": [Jam(1, 0, 0.5, until_s=0.001), Jam(9, 9, 1)]}),
    ],
)
def test_each_loss_has_its_cause(run, reason, changes):
    changes = {"links": mesh(2), "receiver": None} | changes
    actions = {0: bare(1000, to=1), 1: changes.pop("receiver")}
    assert fates(run(rig(changes.pop("links"), actions, **changes)))["reason"][0] == reason


def test_a_measured_delivery_ratio_replaces_the_curve(run):
    actions = {0: lambda node: node.every(0.01, lambda: node.send(Note()))}
    sent = run(rig([Link(0, 1, -70, 0.3)], actions, duration_s=40)).events("sent")
    assert sent["receptions"].mean() == pytest.approx(0.3, abs=0.025)


def test_transmit_power_lowers_the_rssi(run):
    def quietly(node):
        node.radio.power_dbm = -12
        node.send(Note())

    assert got(run(rig(mesh(2), {0: quietly})))["rssi_dbm"].to_list() == [-82]


@pytest.mark.parametrize("radio", [CC2420, replace(SUB_GHZ, bit_rate=250_000, symbol_us=4)])
def test_a_lower_cutoff_changes_nothing_beyond_noise(run, radio):
    """Both error curves, at the channel load of the broadcast workload."""

    def receptions(cutoff_db):
        scenario = replace(
            broadcast.scenario(nodes=400),
            radio=replace(radio, cutoff_db=cutoff_db),
            channel=LogDistance(50, 3, shadowing_db=4, fading_db=2),
        )
        return run(scenario).summary["receptions_per_neighbour"]

    assert receptions(-30) == pytest.approx(receptions(radio.cutoff_db), rel=0.01)
