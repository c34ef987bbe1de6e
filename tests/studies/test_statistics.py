import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from motefield.files import latex
from motefield.studies.statistics.bands import bands
from motefield.studies.statistics.intervals import Interval, difference, interval
from motefield.studies.statistics.samples import Group, Sample

numbers = st.lists(st.integers(-1000, 1000), min_size=3, max_size=30, unique=True)


@given(numbers)
def test_an_interval_is_students(values):
    found = interval([*values, None])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)
    assert found.n == len(values)


def test_too_few_values_give_no_limits_and_equal_ones_no_width():
    assert interval([]) == interval([None]) == (None, None, None, 0)
    assert interval([3, None]) == (3, None, None, 1)
    assert interval([0.1] * 7) == (0.1, 0.1, 0.1, 7)


@given(numbers, numbers)
def test_groups_without_common_seeds_get_welchs_interval(a, b):
    found = difference(dict(enumerate(a)), dict(enumerate(b, 100)))
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


def test_pairs_go_by_seed():
    a, b = {1: 10, 2: 25, 3: None, 4: 47}, {4: 40, 2: 20, 1: 9}
    expected = stats.ttest_rel([10, 25, 47], [9, 20, 40]).confidence_interval()
    assert difference(a, b) == pytest.approx((13 / 3, *expected, 3))


@pytest.mark.parametrize("shift", [1, 3, 6, 8])
@pytest.mark.parametrize("correlation", [0, 0.6, 0.95])
def test_seeds_that_overlap_in_part_all_count_and_the_interval_covers(shift, correlation):
    random, covered = np.random.default_rng(shift), 0
    for _ in range(1000):
        shared, *own = random.normal(size=(3, 10 + shift))
        x, y = correlation**0.5 * shared + (1 - correlation) ** 0.5 * np.array(own)
        a, b = dict(enumerate(x[:10])), dict(enumerate(2 * y[shift:], shift))
        found = difference(a, b)
        assert found.mean == pytest.approx(x[:10].mean() - 2 * y[shift:].mean())
        covered += found.low < 0 < found.high
    assert covered >= 930


def sample(t_s, values, *, settled=False, name="line"):
    table = pl.DataFrame({"timeline": name, "t_s": t_s, "value": values})
    table = table.cast({"t_s": pl.Float64, "value": pl.Float64})
    return Sample(1, {"duration_s": t_s[-1]}, settled, [], 0, lambda: table)


def means(*groups):
    found = bands([Group({}, samples) for samples in groups])
    return [band.select("t_s", "value", "value_n").rows() for band in found]


def test_a_settled_run_holds_its_last_value_and_a_shorter_one_does_not():
    long = sample([0, 4], [None, 8])
    assert means([sample([0, 2], [1, 2], settled=True), long]) == [
        [(0, 1, 1), (2, 2, 1), (4, 5, 2)]
    ]
    assert means([sample([0, 2], [1, 2]), long]) == [[(0, 1, 1), (2, 2, 1), (4, 8, 1)]]
    held, ended, _ = means([sample([0, 2], [1, 2], settled=True)], [sample([0, 2], [1, 2])], [long])
    assert (held[-1], ended[-1]) == ((4, 2, 1), (2, 2, 1))


def test_delivery_by_generation_is_not_held():
    short, long = (
        sample([1, end_s], [1, 1], settled=True, name="delivery_by_generation") for end_s in (2, 9)
    )
    assert means([short], [long])[0][-1][0] == 2


def test_runs_on_different_grids_are_averaged_at_the_same_times():
    grids = [np.linspace(0, end_s, 201) for end_s in (90, 97, 103, 110)]
    [band] = means([sample(t_s, 2 * t_s) for t_s in grids])
    assert len(band) <= 400
    assert all(2 * (t_s - 0.56) <= value <= 2 * t_s + 1e-9 for t_s, value, _ in band)


@pytest.mark.parametrize(
    ("found", "text"),
    [
        (Interval(27.6349, 26.4, 28.8698, 5), r"$27.6 \pm 1.2$"),
        (Interval(0.99871, 0.99841, 0.99901, 5), r"$0.99871 \pm 0.00030$"),
        (Interval(1234.5678, None, None, 1), "$1235$ (1 of 5)"),
        (Interval(0, 0, 0, 5), r"$0 \pm 0$"),
        (Interval(None, None, None, 0), "--"),
    ],
)
def test_latex_cells_have_the_digits_that_their_interval_allows(found, text):
    assert latex.estimate(found.mean, found.high, found.n, 5) == text


def test_users_text_is_no_latex():
    assert latex.escaped(r"[a_b] \input{x} 5% $#&~^") == (
        r"{[}a\_b{]} \textbackslash{}input\{x\} 5\% \$\#\&\textasciitilde{}\textasciicircum{}"
    )
