"""Links that vary by channel and over time, and jammers that cover some channels."""

import dataclasses
import math
import random

import pytest

from motefield import CC2420, InputError, Jam, Link, LinkChange, LinkTable
from tests.rigs import bare, rig

PAIR = [Link(0, 1, -70, 1), Link(1, 0, -70, 1)]


def hopping(plan):
    """Actions by which node 0 sends node 1 a frame at each (t_s, channel)."""

    def tune(node):
        for t_s, channel in plan:
            node.after_us(round(t_s * 1e6), lambda c=channel: setattr(node.radio, "channel", c))

    def send(node):
        tune(node)
        for t_s, _ in plan:
            bare(round(t_s * 1e6) + 1000, 1)(node)

    return {0: send, 1: tune}


@pytest.fixture
def frames(run):
    def frames(plan, table=None, **more):
        more |= {"channel": table or LinkTable(PAIR), "duration_s": plan[-1][0] + 1}
        return run(rig(PAIR, hopping(plan), radio=CC2420, **more)).events("sent").filter(node=0)

    return frames


@pytest.mark.parametrize("seed", range(4))
def test_a_frame_meets_the_last_change_for_its_channel(frames, seed):
    draw = random.Random(seed)
    strengths = [None, *range(-85, -40, 5)]
    changes = [
        LinkChange(draw.randrange(20), *ends, draw.choice([None, 11, 12]), draw.choice(strengths))
        for ends in [(0, 1), (1, 0)] * 25
    ]
    start_s, repeat_s = 3 * seed, [None, 20][seed % 2]
    plan = [(step / 4, draw.choice([11, 12, 13])) for step in range(200)]

    def expected(t_s, channel):
        at_s = (t_s + start_s) % (repeat_s or math.inf)
        own = [c for c in changes if c.sender == 0 and c.channel in (None, channel)]
        past = sorted((c for c in own if c.t_s <= at_s), key=lambda change: change.t_s)
        return past[-1].rssi_dbm if past else -70

    sent = frames(plan, LinkTable(PAIR, changes, start_s=start_s, repeat_s=repeat_s))
    assert sent["rssi_dbm"].to_list() == [expected(*frame) for frame in plan]
    assert sent["reason"].is_null().to_list() == sent["rssi_dbm"].is_not_null().to_list()


@pytest.mark.parametrize("rssi_dbm", [-60, -100, -110])
def test_a_measured_delivery_is_a_lone_frames_chance_however_weak(frames, rssi_dbm):
    changes = [LinkChange(0, 0, 1, 11, rssi_dbm, 0.9), LinkChange(0, 0, 1, 12, rssi_dbm, 0.3)]
    plan = [(step / 100, 11 + step % 2) for step in range(2000)]
    sent = frames(plan, LinkTable(PAIR, changes, fading_db=2))
    for channel, chance in (11, 0.9), (12, 0.3):
        share = sent.filter(radio_channel=channel)["reason"].is_null().mean()
        assert share == pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / 1000))


def test_a_channel_that_was_not_measured_is_like_the_nearest(frames, caplog):
    changes = [LinkChange(0, 0, 1, 11, -50), LinkChange(0, 0, 1, 20, -60)]
    table = LinkTable(PAIR, changes, measured_channels=[11, 20])
    assert frames([(0, 13), (1, 26), (2, 20)], table)["rssi_dbm"].to_list() == [-50, -60, -60]
    assert "on channel 26, so it is taken to be like channel 20" in caplog.text
    assert "on channel 20" not in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (LinkChange(0, 0, 2, None, -70), "from 0 to 2, which is not among its links"),
        (LinkChange(-1, 0, 1, None, -70), "t_s from 0"),
        (LinkChange(0, 0, 1, None, -70, 90), "delivery from 0 to 1"),
        (Link(0, 1, -70), "list of LinkChange"),
    ],
)
def test_bad_changes(frames, change, message):
    with pytest.raises(InputError, match=message):
        frames([(0, 11)], LinkTable(PAIR, [change]))


def test_a_jammer_covers_only_its_channels(frames):
    parts = [Jam(channels=[12, 13], until_s=2.5), Jam(1, 0, 0.5, from_s=4.5, channels=[11])]
    plan = list(enumerate([11, 12, 13, 13, 11, 11, 12]))
    lost = frames(plan, parts=parts)["reason"].to_list()
    assert lost == [None, "jammed", "jammed", None, None, "jammed", None]


def test_jammers_add_up_on_each_channel(run):
    parts = [Jam(channels=[12], power_dbm=-60), Jam(from_s=0.5, power_dbm=-60)]
    events = run(rig(PAIR, {}, radio=CC2420, parts=parts)).events("jamming").filter(node=0)
    assert events["radio_channel"].to_list() == [12, None, 12]
    assert events["rssi_dbm"].to_list() == pytest.approx([-60, -60, -60 + 10 * math.log10(2)])


def test_bad_jammers(frames):
    with pytest.raises(InputError, match="channels are 11 to 26"):
        frames([(0, 11)], parts=[Jam(channels=[6])])
    with pytest.raises(InputError, match="all of x, y and radius_m"):
        Jam(1, 2)


@pytest.mark.parametrize("capture_db", [None, 3])
def test_equal_frames_destroy_each_other_only_under_a_capture_threshold(run, capture_db):
    def sending(lag_us):
        return lambda node: [bare(10_000 * n + lag_us, 0, 82)(node) for n in range(1, 90)]

    links = [Link(1, 0, -70, 1), Link(2, 0, -70, 1)]
    radio = dataclasses.replace(CC2420, capture_db=capture_db)
    sent = run(rig(links, {1: sending(0), 2: sending(100)}, radio=radio)).events("sent")
    survivors = sent.filter(peer=0)["reason"].null_count()
    assert survivors == 0 if capture_db else survivors > 45
