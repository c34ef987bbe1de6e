"""Channels, a profile's own rules, and propagation that sees more than distance."""

from dataclasses import replace

import numpy as np
import pytest

from motefield import CC2420, Csma, InputError, Link, LogDistance, Points, frozen
from tests.rigs import Note, bare, got, mesh, rig


def on_channel(channel, then=None):
    def action(node):
        node.radio.channel = channel
        if then:
            then(node)

    return action


def heard(finished):
    return sorted(got(finished)["node", "peer"].rows())


def test_frames_on_other_channels_neither_arrive_nor_collide(run):
    actions = {0: on_channel(15, bare(0)), 1: on_channel(20, bare(0))}
    actions |= {2: on_channel(15), 3: on_channel(20)}
    assert heard(run(rig(mesh(5), actions))) == [(2, 0), (3, 1)]


def test_a_unicast_to_a_node_on_another_channel_says_so(run):
    finished = run(rig(mesh(2), {0: on_channel(15, bare(0, to=1))}))
    assert finished.events("sent")["reason"].to_list() == ["other_channel"]


def test_changing_channel_in_a_frame_loses_it_and_hears_the_next(run):
    actions = {0: bare(0), 1: on_channel(12, bare(5000))}
    actions[2] = lambda node: node.after_us(800, lambda: on_channel(12)(node))
    assert [pair for pair in heard(run(rig(mesh(3), actions))) if pair[0] == 2] == [(2, 1)]


def test_a_mac_takes_a_channel_and_refuses_one_that_the_radio_lacks(run):
    actions = {0: lambda node: node.send(Note(), 1)}
    finished = run(rig(mesh(2), actions, mac=Csma(channel=26)))
    assert finished.events("sent")["radio_channel"].to_list() == [26, 26]
    assert heard(finished) == [(1, 0)]
    with pytest.raises(InputError, match="11 to 26"):
        run(rig(mesh(2), actions, mac=Csma(channel=27)))


def chirp_time_us(frame_bytes):
    return 12_544 + 1024 * (8 + 5 * -(-(8 * frame_bytes + 16) // 28))


SPREAD = replace(
    CC2420,
    bit_rate=5470,
    bit_errors=lambda sinr: np.where(sinr > 10**-0.75, 0.0, 0.5),
    lock_db=-7.5,
    cutoff_db=-20,
    frame_time_us=chirp_time_us,
    capture_db=6,
)


def test_a_profile_has_its_own_air_time_and_error_curve(run):
    links = [Link(0, 1, SPREAD.noise_dbm - 7), Link(0, 2, SPREAD.noise_dbm - 8)]
    finished = run(rig(links, {0: bare(0, size_bytes=23)}, radio=SPREAD))
    assert finished.events("sent")["airtime_us"].to_list() == [61_696]  # LoRa at SF7, 125 kHz
    assert heard(finished) == [(1, 0)]


@pytest.mark.parametrize(
    ("first_dbm", "later_dbm", "rules", "winners"),
    [
        (-70, -77, {}, [0]),
        (-70, -75, {}, []),
        (-70, -75, {"capture_db": None}, [0]),
        (-80, -70, {}, []),
        (-80, -70, {"takeover_db": 6}, [1]),
        (-80, -73, {"takeover_db": 8}, []),
    ],
)
def test_a_profile_has_its_own_capture_rule(run, first_dbm, later_dbm, rules, winners):
    links = [Link(0, 2, first_dbm), Link(1, 2, later_dbm)]
    finished = run(rig(links, {0: bare(0), 1: bare(3000)}, radio=replace(SPREAD, **rules)))
    assert got(finished)["peer"].to_list() == winners


def test_rssi_saturates_at_both_ends(run):
    radio = replace(CC2420, rssi_min_dbm=-90, rssi_max_dbm=-20)
    links = [Link(0, 1, -5), Link(0, 2, -50), Link(0, 3, -93)]
    readings = got(run(rig(links, {0: bare(0)}, radio=radio))).sort("node")
    assert readings["rssi_dbm"].to_list() == [-20, -50, -90]


def rssi_by_node(run, extra, points, actions, **settings):
    @frozen
    class Own(LogDistance):
        def extra_loss_db(self, paths, radio):
            return extra(paths)

    channel = Own(reference_loss_db=40, exponent=2, **settings)
    finished = run(rig([], actions, nodes=len(points), field=Points(points), channel=channel))
    return got(finished).sort("node", "t_us")["node", "rssi_dbm"].rows()


def test_a_channel_can_depend_on_direction_and_height(run):
    def extra(paths):
        step_m = paths.to_m - paths.from_m
        return 7 * (step_m[:, 0] < 0) + 3 * (step_m[:, 2] > 0)

    points = [(0, 0, 0), (10, 0, 0), (-10, 0, 0), (0, 0, 10)]
    assert rssi_by_node(run, extra, points, {0: bare(0)}) == [(1, -60), (2, -67), (3, -63)]


def test_a_channel_can_depend_on_the_frequency_and_the_time(run):
    def extra(paths):
        return (paths.frequency_hz - 2.405e9) / 5e6 + 20 * (paths.t_s > 0.5)

    def hop(node):
        node.after(0.2, lambda: on_channel(15)(node))
        for at_us in (0, 300_000, 600_000) if node.id == 0 else ():
            bare(at_us)(node)

    readings = rssi_by_node(run, extra, [(0, 0), (10, 0)], {0: hop, 1: hop})
    assert readings == [(1, -60), (1, -64), (1, -84)]


def test_a_gain_reaches_beyond_the_plain_range_and_must_be_declared(run):
    points, actions = [(0, 0), (10_000, 0)], {0: bare(0)}
    assert rssi_by_node(run, lambda _: -30, points, actions, most_gain_db=30) == [(1, -90)]
    with pytest.raises(Exception, match="most_gain_db"):
        rssi_by_node(run, lambda _: -30, [(0, 0), (10, 0)], actions)
