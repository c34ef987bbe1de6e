import numpy as np
import pytest

from motefield import InputError, LinkNetwork, MarkovNetwork, PathLoss
from protocols.localization.learning import simulated_survey


def site(gain_db=0):
    return PathLoss(-48, 3, 4, 2, edge_dbm=-96, gain_db=gain_db)


def ranging_error(ranging, survey):
    """RMS of ln(range / distance) on each sender's first link, with the others as witnesses."""
    _, firsts = np.unique(survey.senders, return_index=True)
    states = [
        ranging.state(survey.earlier_dbm[first + 1 : end], survey.distance_m[first + 1 : end])
        for first, end in zip(firsts, [*firsts[1:], None], strict=True)
    ]
    ranges_m = ranging.ranges_m(firsts, survey.rssi_dbm[firsts, None], states)
    return np.sqrt(np.mean(np.log(ranges_m / survey.distance_m[firsts]) ** 2))


def test_the_chain_helps_under_drift_only_and_modestly():
    gains = []
    for model in site(), site(gain_db=4):
        unseen = simulated_survey(model, seed=1)
        plain, chained = (ranging_error(r(model), unseen) for r in (LinkNetwork, MarkovNetwork))
        gains.append(1 - chained / plain)
    assert abs(gains[0]) < 0.03
    assert 0.02 < gains[1] < 0.2


def test_a_network_beats_the_formula_on_links_that_were_heard():
    unseen = simulated_survey(site(), seed=1)
    assert ranging_error(LinkNetwork(site()), unseen) < ranging_error(site(), unseen)


def test_a_network_needs_something_to_learn_from():
    with pytest.raises(InputError, match="needs a survey"):
        LinkNetwork(PathLoss(-40, 3))


def test_path_loss_is_fitted_and_inverted():
    rng = np.random.default_rng(1)
    distance_m = rng.uniform(1, 100, 5000)
    fitted = PathLoss.fit(distance_m, -40 - 25 * np.log10(distance_m) + rng.normal(0, 3, 5000))
    found = (fitted.rssi_at_1m_dbm, fitted.exponent, fitted.shadowing_db)
    assert found == pytest.approx((-40, 2.5, 3), rel=0.03)
    assert fitted.distance_m(fitted.rssi_dbm(17.0)) == pytest.approx(17)
    with pytest.raises(InputError, match="two distances"):
        PathLoss.fit([5, 5], [-60, -61])
