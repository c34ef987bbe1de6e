import math

import pytest

import motefield as mf

SMALL = {"nodes": 30, "anchors": 8, "side_m": 80}


class Lost(mf.Solver):
    def position(self, references, key):
        return [math.nan, 0]


class Boundless(mf.Ranging):
    def ranges_m(self, senders, readings, states):
        return [math.inf] * len(senders)


class Dreamer(mf.Localizer):
    def setup(self):
        self.node.after(2, lambda: self.believe(mf.Estimate(0, 0, math.inf)))


@pytest.mark.parametrize("method", [Lost, Boundless, Dreamer])
def test_a_position_that_is_none_stops_the_run_and_names_its_maker(run, method):
    with pytest.raises(mf.ProtocolError, match=r"on node \d+ at \d+\.\d+ s") as caught:
        run("localization", **SMALL, localizer=method)
    assert method.__name__ in str(caught.value)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_one_weak_node_does_not_set_the_bound(run, seed):
    summary = run("localization", range_noise_m=2, seed=seed).summary
    assert 0.85 < summary["localization_bound_rms_m"] < 1.15
    # The sharp edge of the range tells a little that the bound ignores.
    assert 0.85 * summary["localization_bound_rms_m"] < summary["localization_error_rms_m"]
    assert summary["localization_bound_left_out"] < 10


def test_a_solver_in_a_file_runs_under_promotion(run, tmp_path):
    (tmp_path / "my.py").write_text(
        "from motefield import Solver\n"
        "class MySolver(Solver):\n"
        "    def position(self, references, key): return (3, 4)\n"
    )
    done = run("localization", **SMALL, localizer=f"{tmp_path}/my.py:MySolver")
    assert set(done.events("estimate")["x", "y"].rows()) == {(3, 4)}
    assert done.events("promoted").height
