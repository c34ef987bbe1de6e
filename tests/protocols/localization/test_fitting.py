import numpy as np
import pytest

from motefield import PathLoss

EDGE_DBM = -96


def survey(seed, links):
    """Pairs spread over a disc, most of them out of range."""
    rng = np.random.default_rng(seed)
    distance_m = 90 * np.sqrt(rng.random(links))
    return distance_m, -48 - 30 * np.log10(distance_m) + rng.normal(0, 4, links)


def line(model):
    return model.rssi_dbm(40), model.exponent, model.shadowing_db


@pytest.mark.parametrize("seed", range(3))
def test_unheard_links_do_not_flatten_the_line(seed):
    distance_m, rssi_dbm = survey(seed, 6000)
    heard = rssi_dbm > EDGE_DBM
    assert -np.polyfit(10 * np.log10(distance_m[heard]), rssi_dbm[heard], 1)[0] < 2.4
    for fitted in (
        PathLoss.fit(distance_m, np.where(heard, rssi_dbm, np.nan)),
        PathLoss.fit(distance_m, np.maximum(rssi_dbm, EDGE_DBM - 1), edge_dbm=EDGE_DBM),
        PathLoss.fit(distance_m[heard], rssi_dbm[heard]),
    ):
        level, exponent, sigma_db = line(fitted)
        assert (level, sigma_db) == pytest.approx((-96.06, 4), abs=0.6)
        assert exponent == pytest.approx(3, abs=0.15)


def test_few_links_give_no_bias():
    levels = []
    for seed in range(40):
        distance_m, rssi_dbm = survey(seed, 100)
        readings = [dbm if dbm > EDGE_DBM else None for dbm in rssi_dbm]
        levels.append(line(PathLoss.fit(distance_m, readings))[0])
    assert np.mean(levels) == pytest.approx(-96.06, abs=0.4)


def test_a_survey_that_lost_nothing_gets_least_squares():
    distance_m, rssi_dbm = survey(1, 300)
    slope, level = np.polyfit(10 * np.log10(distance_m), rssi_dbm, 1)
    fitted = PathLoss.fit(distance_m, rssi_dbm)
    assert (fitted.rssi_at_1m_dbm, fitted.exponent) == pytest.approx((level, -slope))
