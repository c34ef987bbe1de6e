"""How a paper is described: experiments, and what to draw and test from their runs."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from motefield.studies.statistics.claims import Finding
from motefield.studies.statistics.samples import Group

Values = Mapping[str, object]
# Each study's cases, with the parameter `method` in place of those that make a method.
Results = Mapping[str, list[Group]]

METHOD = "method"


@dataclass(frozen=True)
class Study:
    """One sweep: every method, in every condition."""

    scenario: str
    methods: Mapping[str, Values]
    conditions: Sequence[Values] = ({},)
    fixed: Values = field(default_factory=dict)

    @property
    def cases(self) -> list[tuple[str, Values]]:
        return [
            (method, {**values, **condition})
            for method, values in self.methods.items()
            for condition in self.conditions
        ]


class Claim(NamedTuple):
    by: Literal["paper", "motefield"]
    words: str
    finding: Finding


class Against(NamedTuple):
    """A figure of keys against a parameter."""

    name: str
    groups: Sequence[Group]
    x: str
    keys: Sequence[str]
    logarithmic: bool = False


class OverTime(NamedTuple):
    """A figure of timelines, with a line for each label."""

    name: str
    groups: Mapping[str, Group]
    timelines: Sequence[str]


@dataclass(frozen=True)
class Paper:
    title: str
    seeds: int
    studies: Mapping[str, Study]
    figures: Callable[[Results], Iterator[Against | OverTime]]
    claims: Callable[[Results], Iterator[Claim]]


def named(parameter: str, *choices: str) -> dict[str, Values]:
    return {choice: {parameter: choice} for choice in choices}


def every(**choices: Sequence[object]) -> list[Values]:
    return [dict(zip(choices, one, strict=True)) for one in itertools.product(*choices.values())]
