import numpy as np
import polars as pl
import pytest
from scipy.optimize import differential_evolution

import motefield as mf

SMALL = {"nodes": 30, "anchors": 10, "side_m": 90}
GUESSES = """
import numpy as np
def guesses(objective, bounds, rng):
    return min(rng.uniform(*np.transpose(bounds), (200, len(bounds))), key=objective)
"""


def guesses(objective, bounds, rng):
    return min(rng.uniform(*np.transpose(bounds), (35, len(bounds))), key=objective)


def test_random_guesses_follow_the_law_of_the_least_of_uniform_draws():
    found = mf.convergence(
        [guesses], lambda x: x[0], [(0, 1)], runs=600, population=10, iterations=4
    )
    assert found.curves["evaluations"].to_list() == [10, 20, 30, 40, 50]
    draws = np.array([10, 20, 30, 35, 35])
    for column, share in ("low", 0.25), ("median", 0.5), ("high", 0.75):
        expected = 1 - (1 - share) ** (1 / draws)
        assert found.curves[column].to_numpy() == pytest.approx(expected, rel=0.2)
    assert found.figure.axes[0].lines[0].get_ydata().tolist() == found.curves["median"].to_list()


def test_all_get_the_same_evaluations_and_a_poor_optimizer_looks_poor(tmp_path):
    methods = {"_$pso$": "pso", "=de": differential_evolution, "guesses": guesses}
    found = mf.convergence(methods, runs=5, population=10, iterations=15, out=tmp_path / "c.png")
    lasts = found.runs.group_by("optimizer", maintain_order=True).median()
    assert lasts["evaluations"].to_list() == [160, 160, 35]
    assert 0 < lasts["cost"][0] < lasts["cost"][2] / 10
    assert [text.get_text() for text in found.figure.legends[0].texts] == list(methods)
    ticks = found.figure.axes[0].get_yticklabels(which="both")
    assert "1" in [tick.get_text() for tick in ticks]
    saved = pl.read_csv(tmp_path / "c.csv")
    assert saved["median"].to_list() == found.curves["median"].to_list()
    assert "'=de" in saved["optimizer"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    alone = mf.convergence(guesses, runs=5, population=10, iterations=15)
    assert alone.runs["cost"].to_list() == pytest.approx(found.runs["cost"][-5:].to_list())


def test_the_excess_is_over_the_true_minimum_of_a_given_node():
    def centre(objective, bounds):
        return min([np.zeros(3)], key=objective)

    points = np.vstack([np.eye(3), -np.eye(3)]) * 10
    exact = mf.References(points, np.linalg.norm(points - (3, 2, 1), axis=1))
    found = mf.convergence(centre, problems=[exact], iterations=1)
    assert found.runs["cost"].item() == pytest.approx(((exact.ranges_m - 10) ** 2).sum(), rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"optimizers": []}, "at least one"),
        ({"optimizers": ["psoo"]}, "Did you mean 'pso'"),
        ({"optimizers": ["gwo", "gwo"]}, "same name"),
        ({"optimizers": [mf.Swarm()]}, "neither"),
        ({"objective": sum}, "bounds"),
        ({"bounds": [(0, 1)]}, "objective"),
        ({"problems": []}, "References"),
        ({"runs": 0}, "runs=0"),
        ({"out": "curves.txt"}, "ends in"),
        ({"out": "mine.pdf"}, "written over"),
    ],
)
def test_bad_input_is_explained(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("a,b")
    with pytest.raises(mf.InputError, match=message):
        mf.convergence(**{"optimizers": ["gwo"]} | arguments)


def test_a_function_in_a_file_localizes_alike_in_a_run_and_a_sweep(tmp_path):
    (tmp_path / "my.py").write_text(GUESSES)
    key, mine = "localization_error_mean_m", f"{tmp_path}/my.py:guesses"
    done = mf.run("localization", localizer=mine, out=tmp_path / "run", figure=False, **SMALL)
    vary = {"localizer.solver.evaluations": [200, 1]}
    study = mf.sweep(
        "localization", vary=vary, localizer=mine, seeds=1, jobs=1, out=tmp_path / "all", **SMALL
    )
    whole, cut = study.results[key]
    assert done.summary[key] == pytest.approx(whole)
    assert whole < cut / 2
