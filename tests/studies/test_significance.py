"""Rank tests, against values worked by hand and against counting every order."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from motefield.studies.statistics.contest import Contest
from motefield.studies.statistics.samples import Group, Sample
from motefield.studies.statistics.significance import friedman, holm, seeds_needed, wilcoxon
from motefield.studies.tables import notes, p_text

pytestmark = pytest.mark.filterwarnings("error")
few = st.lists(st.integers(0, 4), min_size=1, max_size=6)


def seeded(values, first=1):
    return dict(enumerate(values, first))


def contest(key="error", **methods):
    """One case, whose first method is the baseline."""
    groups = {
        name: Group({}, [Sample(s, {key: v}, False, [], 0, None) for s, v in seeded(own).items()])
        for name, own in methods.items()
    }
    first, *others = methods
    return Contest(groups, dict.fromkeys(others, first), {name: ("", name) for name in methods})


def both_tails(sums, observed):
    return min(1, 2 * min(np.mean(np.array(sums) <= observed), np.mean(np.array(sums) >= observed)))


def test_darwins_maize():
    # The negative ranks are 10 and 14, and 676 of the 2^15 sets of ranks sum to 24 or less.
    gains = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]
    found = wilcoxon(seeded(gains), dict.fromkeys(range(15, 0, -1), 0))
    assert found == ("signed-rank", 15, 1, pytest.approx(2 * 676 / 2**15), 2 / 2**15)


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9), st.integers(0, 30))
def test_signed_ranks_with_ties_and_zeros_count_every_sign(changes, zeros):
    kept = np.array([change for change in changes if change])
    ranks = stats.rankdata(abs(kept))
    sums = [ranks @ signs for signs in itertools.product((-1, 1), repeat=len(kept))]
    values = changes + [0] * zeros
    found = wilcoxon(seeded(values), seeded([0] * len(values)))
    assert found.p == pytest.approx(both_tails(sums, ranks @ np.sign(kept)))


@given(few, few)
def test_rank_sums_with_ties_count_every_order(a, b):
    ranks = stats.rankdata(a + b)
    sums = [*map(sum, itertools.combinations(ranks, len(a)))]
    found = wilcoxon(seeded(a), seeded(b, 100))
    assert found.test == "rank-sum"
    assert found.p == pytest.approx(both_tails(sums, ranks[: len(a)].sum()))


def test_one_odd_run_among_constants_shows_nothing():
    assert wilcoxon(seeded([0] + [1] * 9), seeded([1] * 100, 50)).p == pytest.approx(2 / 11, 0.1)


def test_rounding_is_no_difference():
    assert wilcoxon(seeded([0.1 + 0.2] * 20), seeded([0.3] * 20)).p == 1


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_friedman_by_hand():
    # Rank sums of 7, 12 and 17: χ² = 12 / (6 × 3 × 4) × 482 − 72, and with 2 degrees p = e^(−χ²/2).
    rows = [(1, 2, 3)] * 4 + [(2, 1, 3), (1, 3, 2), (1, None, 2)]
    methods = [seeded(column) for column in zip(*rows, strict=True)]
    ranks, n, statistic, p = friedman([methods])
    assert ranks == pytest.approx([7 / 6, 2, 17 / 6])
    assert (n, statistic, p) == pytest.approx((6, 25 / 3, np.exp(-25 / 6)))
    assert friedman([methods], highest_first=True).ranks == pytest.approx(ranks[::-1])
    assert friedman([methods] * 5)[1:] == pytest.approx((n, statistic, p))  # a seed counts once


def test_friedman_shows_nothing_with_ties_or_few_seeds():
    same = seeded([1] * 30)
    assert friedman([[same] * 3]) == ([2, 2, 2], 30, 0, 1)
    assert friedman([[same, same, same | dict.fromkeys((1, 2, 3), 2)]]).p is None
    assert friedman([[{1: 1}, {2: 1}, {3: 1}]]) is None


@pytest.mark.parametrize(("rivals", "seeds"), [(1, 6), (5, 8), (15, 10)])
def test_too_few_seeds_are_called_so(rivals, seeds):
    assert seeds_needed(rivals) == seeds
    for n, verdict in (seeds - 1, "too few seeds"), (seeds, "higher"):
        found = contest(base=[0] * n, **{f"m{i}": range(1, n + 1) for i in range(rivals)})
        assert {one.verdict for one in found.outcomes("error").values()} == {verdict}
        assert (f"at least {seeds} paired" in " ".join(notes(found, "error"))) == (n < seeds)


def test_missing_values_unpair_and_an_undefined_method_stays_out():
    found = contest(a=range(10), b=[None, *range(20, 29)], c=[None] * 10, d=range(10))
    outcomes = found.outcomes("error")
    assert {name: (one.test, one.verdict) for name, one in outcomes.items()} == {
        "b": ("rank-sum", "higher"),
        "d": ("signed-rank", "not shown"),
    }
    assert outcomes["b"].p_holm == 2 * outcomes["b"].p
    assert found.ranks_table(["error"])["method", "mean_rank", "n"].rows() == [
        ("a", 1.5, 9),
        ("b", 3, 9),
        ("d", 1.5, 9),
    ]


@pytest.mark.parametrize(
    ("key", "rank"), [("localization_error_over_range", 1), ("localized_share", 3), ("own", 1)]
)
def test_rank_one_is_the_best(key, rank):
    assert contest(key, a=[0.1], b=[0.2], c=[0.3]).ranking(key).rank("a") == rank


def test_equal_methods_seldom_get_any_mark():
    random, marked = np.random.default_rng(1), 0
    for _ in range(300):
        values = random.normal(size=12) + random.normal(size=(6, 12))
        found = contest(**dict(zip("abcdef", values.tolist(), strict=True))).outcomes("error")
        marked += any(one.verdict != "not shown" for one in found.values())
    assert 3 <= marked <= 22  # about 60 without the correction


def test_a_p_is_not_rounded_onto_the_level():
    assert [*map(p_text, (0.04996, 0.0504, 0.123))] == ["0.04996", "0.0504", "0.12"]
