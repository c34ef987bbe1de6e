import itertools

import numpy as np
import pytest

from motefield import LOCALIZERS, Cooperative, DvHop, PathLoss, Promotion
from motefield.locating.offline import solve_network

MODEL = PathLoss(-48, 3, 4)


def readings(points, rng=None, floor_dbm=-96):
    pairs = np.array(list(itertools.combinations(range(len(points)), 2)))
    rssi_dbm = MODEL.rssi_dbm(np.linalg.norm(np.subtract(*points[pairs.T]), axis=1))
    rssi_dbm += rng.normal(0, 4, len(pairs)) if rng else 0
    return pairs[rssi_dbm > floor_dbm], rssi_dbm[rssi_dbm > floor_dbm]


def hidden(points, anchors):
    return np.where(np.arange(len(points))[:, None] < anchors, points[:, :2], np.nan)


@pytest.mark.parametrize("method", LOCALIZERS)
def test_statuses(method):
    points = np.array([(0.0, 0), (5, 0), (10, 0), (5, 3), (900, 900), (905, 900)])
    solved = solve_network(method, hidden(points, 3), *readings(points), MODEL)
    assert solved.status == ["anchor"] * 3 + ["ambiguous"] + ["unlocalized"] * 2
    assert abs(solved.xy[3]) == pytest.approx((5, 3), abs=0.1)
    assert solved.sigma_m[3] > 3
    assert np.isnan(solved.xy[4:]).all()
    for anchors in 0, 2:
        solved = solve_network(method, hidden(points, anchors), *readings(points), MODEL)
        assert set(solved.status[anchors:]) == {"unlocalized"}


@pytest.mark.parametrize("method", LOCALIZERS)
def test_cooperation_is_best_and_all_but_linear_least_squares_beat_guessing(method):
    rng = np.random.default_rng(5)
    points = rng.uniform(0, 150, (90, 2))
    solved = solve_network(method, hidden(points, 15), *readings(points, rng), MODEL)
    error_m = np.hypot(*(solved.xy - points)[15:].T).mean()
    least_m, most_m = {"cooperative": (0, 10), "ls": (10, 200), "bp-ls": (10, 200)}.get(
        method, (10, 50)
    )
    assert least_m < error_m < most_m


@pytest.mark.parametrize("method", ["gwo", "ls", "ml", "cooperative"])
def test_known_heights_are_used(method):
    points = np.array([(0.0, 0, 9), (10, 0, 9), (10, 10, 2), (0, 10, 9), (3, 4, 1)])
    exact = PathLoss(-48, 3, 0)
    solved = solve_network(
        method, hidden(points, 4), *readings(points), exact, heights_m=points[:, 2]
    )
    assert solved.xy[4] == pytest.approx((3, 4), abs=0.1)


def test_an_unknown_height_is_solved_for():
    points = np.array([(0.0, 0, 9), (10, 0, 0), (10, 10, 9), (0, 10, 0), (5, 5, 12), (3, 4, 1)])
    heights_m = np.append(points[:5, 2], np.nan)
    exact = PathLoss(-48, 3, 0)
    solved = solve_network("ml", hidden(points, 5), *readings(points), exact, heights_m=heights_m)
    assert solved.xy[5] == pytest.approx((3, 4), abs=0.1)


@pytest.mark.parametrize(
    ("method", "protocol"), [("cooperative", Cooperative), ("gwo", Promotion), ("dv-hop", DvHop)]
)
def test_the_nodes_own_protocol_does_the_work(monkeypatch, method, protocol):
    points = np.random.default_rng(5).uniform(0, 60, (20, 2))
    log = hidden(points, 6), *readings(points), MODEL
    assert solve_network(method, *log).status.count("localized") == 14
    monkeypatch.setattr(protocol, "act", lambda self: False)
    assert "localized" not in solve_network(method, *log).status


def test_cooperative_learns_the_channel_from_the_log():
    rng = np.random.default_rng(5)
    points = rng.uniform(0, 150, (90, 2))
    solved = solve_network("cooperative", hidden(points, 15), *readings(points, rng), None)
    assert np.hypot(*(solved.xy - points)[15:].T).mean() < 6
    assert solved.learned.exponent == pytest.approx(3, abs=0.3)
    assert solved.learned.rssi_dbm(25) == pytest.approx(MODEL.rssi_dbm(25), abs=1)


@pytest.mark.parametrize("flaw", ["gaps", "a stray reading", "one link between tags"])
def test_a_flaw_in_a_log_does_not_throw_cooperative(flaw):
    rng = np.random.default_rng(3)
    points = rng.uniform(0, 20, (40, 2))
    pairs, rssi_dbm = readings(points, rng, -200)
    kept = pairs[:, 0] < 8 if "tags" in flaw else np.ones(len(pairs), bool)

    def error_m():
        solved = solve_network("cooperative", hidden(points, 8), pairs[kept], rssi_dbm[kept], MODEL)
        return np.hypot(*(solved.xy - points)[8:].T).mean()

    clean_m = error_m()
    if flaw == "gaps":
        kept &= rng.random(len(pairs)) > 0.25
    kept[-1], rssi_dbm[5] = True, -127 if "stray" in flaw else rssi_dbm[5]
    assert error_m() < 1.7 * clean_m
