"""Rank tests over seeds: Wilcoxon's for two methods, Friedman's for more, and Holm's correction."""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from motefield.studies.statistics.intervals import BySeed, Floats, are_paired, given

LEVEL = 0.05
SIGNED_RANK, RANK_SUM = "signed-rank", "rank-sum"
FEWEST_FRIEDMAN_SEEDS = 5  # with fewer, the χ² approximation can show what is not there
# Tied values defeat the normal approximation in samples this small, so orders are counted instead.
_MOST_SIGNS_COUNTED, _SMALL_SAMPLE, _MOST_ORDERS = 13, 8, 20_000


class Wilcoxon(NamedTuple):
    """A two-sided test.

    Args:
        side: -1 if the first sample ranks lower, 1 if higher, and otherwise 0.
        least_p: What so many seeds would give at best.
    """

    test: str
    n: int
    side: int
    p: float
    least_p: float


class Friedman(NamedTuple):
    """Each method's mean rank over `n` seeds. Too few that tell methods apart give no test."""

    ranks: list[float]
    n: int
    statistic: float | None
    p: float | None


def wilcoxon(a: BySeed, b: BySeed) -> Wilcoxon | None:
    """Signed-rank if the same seeds have a value, and otherwise rank-sum. None if one has none."""
    first, second = given(a), given(b)
    if not first or not second:
        return None
    if are_paired(a, b):
        changes = _rounded(first.values()) - _rounded(second[seed] for seed in first)
        changes = _rounded(changes[changes != 0], digits=9)
        signed = np.sign(changes) * stats.rankdata(abs(changes))
        p, n = _signed_rank_p(tuple(sorted(signed))), len(first)
        return Wilcoxon(SIGNED_RANK, n, int(np.sign(signed.sum())), p, 2.0 ** (1 - n))
    ranks = stats.rankdata(_rounded([*first.values(), *second.values()]))
    xs, ys = np.split(ranks, [len(first)])
    p = _rank_sum_p(tuple(sorted(xs)), tuple(sorted(ys)))
    least_p = 2 / math.comb(len(ranks), len(xs))
    side = int(np.sign(xs.mean() - ys.mean()))
    return Wilcoxon(RANK_SUM, min(len(xs), len(ys)), side, max(p, least_p), least_p)


def holm(ps: Sequence[float]) -> list[float]:
    """The p-values of a family of tests, adjusted by Holm's step-down method."""
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.sort(ps) * np.arange(len(ps), 0, -1))
    return [min(float(p), 1) for p in adjusted]


def seeds_needed(tests: int) -> int:
    """The fewest paired seeds with which one of so many tests can be significant."""
    return math.floor(math.log2(2 * tests / LEVEL)) + 1


def friedman(cases: Sequence[Sequence[BySeed]], *, highest_first: bool = False) -> Friedman | None:
    """Ranks the same three or more methods in each case, on each seed where all have a value.

    Cases with one seed share their field and are not independent, so each seed counts once, with
    its mean ranks. None if there is no such seed.
    """
    by_seed: dict[int, list[Floats]] = {}
    for methods in cases:
        values = [given(method) for method in methods]
        for seed in sorted(set(values[0]).intersection(*values)):
            block = _rounded(method[seed] for method in values)
            by_seed.setdefault(seed, []).append(stats.rankdata(-block if highest_first else block))
    if not by_seed:
        return None
    blocks = np.array([np.mean(ranks, axis=0) for ranks in by_seed.values()])
    means, n = blocks.mean(axis=0).tolist(), len(blocks)
    telling = np.count_nonzero(np.ptp(blocks, axis=1))
    if not telling:
        return Friedman(means, n, 0, 1)
    if telling < FEWEST_FRIEDMAN_SEEDS:
        return Friedman(means, n, None, None)
    found = stats.friedmanchisquare(*blocks.T)
    statistic = max(float(found.statistic), 0)  # rounding can take it below
    return Friedman(means, n, statistic, float(found.pvalue) if statistic else 1)


def _rounded(values: Iterable[float], digits: int = 12) -> Floats:
    """Ranks would make a difference of what is only the rounding of floats."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


@functools.lru_cache(4096)
def _signed_rank_p(signed: tuple[float, ...]) -> float:
    if len(signed) < 2:
        return 1
    if len(set(map(abs, signed))) == len(signed) or len(signed) > _MOST_SIGNS_COUNTED:
        return float(stats.wilcoxon(signed).pvalue)
    # As `stats.wilcoxon` would, but on all signs at once.
    found = stats.permutation_test((signed,), np.sum, permutation_type="samples", vectorized=True)
    return float(found.pvalue)


@functools.lru_cache(4096)
def _rank_sum_p(xs: tuple[float, ...], ys: tuple[float, ...]) -> float:
    most_tied, total = max(Counter(xs + ys).values()), len(xs + ys)
    if most_tied == total:
        return 1
    if min(len(xs), len(ys)) == 1:  # a lone value is as likely to hold any of the ranks
        [lone], ranks = min(xs, ys, key=len), np.array(xs + ys)
        return min(1, 2 * float(min(np.mean(ranks <= lone), np.mean(ranks >= lone))))
    if most_tied == 1 or (min(len(xs), len(ys)) > _SMALL_SAMPLE and most_tied < total / 2):
        return float(stats.mannwhitneyu(xs, ys).pvalue)
    found = stats.permutation_test(
        (xs, ys),
        lambda x, _, axis: x.sum(axis),
        vectorized=True,
        n_resamples=_MOST_ORDERS,
        rng=0,
    )
    return float(found.pvalue)
