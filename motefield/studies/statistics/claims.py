"""Tests a paper's claim against runs. A verdict follows from a 95% interval, and nothing else."""

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from motefield.studies.statistics.intervals import Interval, interval
from motefield.studies.statistics.samples import Group, as_text, differing, select


class Verdict(enum.StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    OPEN = "not shown"
    UNTESTED = "too few seeds"


class Finding(NamedTuple):
    """`effect` is `subject` − `rival`. Its mean is on the claimed side in `agreeing` of `cases`."""

    key: str
    subject: float | None
    rival: float | None
    effect: Interval
    agreeing: int
    cases: int
    verdict: Verdict


def lower(groups: Sequence[Group], key: str, name: str, subject: object, rival: object) -> Finding:
    """Is the key lower where the parameter `name` is `subject` than where it is `rival`?"""
    return _finding(key, _pairs(groups, key, name, subject, rival), sign=-1)


def higher(groups: Sequence[Group], key: str, name: str, subject: object, rival: object) -> Finding:
    return _finding(key, _pairs(groups, key, name, subject, rival), sign=1)


def steady(groups: Sequence[Group], key: str, within: float) -> Finding:
    """Do runs differ from the mean of their group by less than this share of it, on average?"""
    cases = []
    for group in groups:
        values = {seed: value for seed, value in group.by_seed(key).items() if value is not None}
        mean, _, _, n = interval(values.values())
        if mean and n > 2:  # two runs lie equally far from their mean, whatever they are
            widened = np.sqrt(n / (n - 1))  # their own mean lies nearer than the true one
            cases.append(
                {seed: (widened * abs(v / mean - 1), within) for seed, v in values.items()}
            )
    return _finding(f"{key}, relative deviation", cases, sign=-1)


_Pairs = Mapping[int, tuple[float, float]]


def _pairs(
    groups: Sequence[Group], key: str, name: str, subject: object, rival: object
) -> list[_Pairs]:
    """For each case of the other parameters, both sides' values by seed, where both have one."""
    ours, theirs = (select(groups, {name: value}) for value in (subject, rival))
    conditions = [other for other in differing(ours) if other != name]
    rivals = {group.label(conditions): group.by_seed(key) for group in theirs}
    assert len(rivals) == len(theirs), f"{as_text(rival)} has cases that {subject} lacks"
    cases: list[_Pairs] = []
    for group in ours:
        others = rivals[group.label(conditions)]
        both = ((seed, value, others.get(seed)) for seed, value in group.by_seed(key).items())
        cases.append({seed: (a, b) for seed, a, b in both if a is not None and b is not None})
    return cases


def _finding(key: str, cases: Sequence[_Pairs], sign: int) -> Finding:
    # Cases with one seed share their field and are not independent, so each seed counts once.
    seeds = sorted({seed for case in cases for seed in case})
    by_seed = [np.mean([case[seed] for case in cases if seed in case], axis=0) for seed in seeds]
    subject, rival = np.reshape(by_seed, (-1, 2)).T
    effect = interval(subject - rival)
    effects = [np.mean([a - b for a, b in case.values()]) for case in cases if case]
    agreeing = sum(bool(sign * one > 0) for one in effects)
    means = interval(subject).mean, interval(rival).mean
    return Finding(key, *means, effect, agreeing, len(effects), _verdict(effect, sign))


def _verdict(effect: Interval, sign: int) -> Verdict:
    if effect.low is None or effect.high is None:
        return Verdict.UNTESTED
    worst, best = sorted((sign * effect.low, sign * effect.high))
    if worst > 0:
        return Verdict.HOLDS
    return Verdict.FAILS if best <= 0 else Verdict.OPEN
