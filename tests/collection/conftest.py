import dataclasses

import numpy as np
import pytest

from motefield import Animals, Track, frozen
from scenarios import patrol


@frozen
class Given(Animals):
    paths: list[Track]

    def tracks(self, world):
        return self.paths


@pytest.fixture
def given():
    """Puts animals into a scenario, each given as rows of (t_s, x, y) or as a Track."""

    def given(scenario, *animals):
        rows = [a if isinstance(a, Track) else np.array(a, float) for a in animals]
        tracks = [a if isinstance(a, Track) else Track("a", a[:, 0], a[:, 1:]) for a in rows]
        usual = scenario.animals
        own = Given(usual.grid, tracks, sensing_m=usual.sensing_m, stay_reports=usual.stay_reports)
        return dataclasses.replace(scenario, animals=own)

    return given


@pytest.fixture
def watch(run, given):
    """A patrol over given animals."""
    return lambda *animals, **settings: run(given(patrol.scenario(**settings), *animals))
