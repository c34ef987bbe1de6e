import random
from pathlib import Path

import polars as pl
import pytest
from scipy import stats

from motefield import InputError, reproduce
from motefield.studies.papers.paper import Against
from motefield.studies.planning import plan
from motefield.studies.reproducing import PAPERS, by_method, claims_table
from motefield.studies.statistics.claims import Verdict, higher, lower, steady
from motefield.studies.statistics.curves import Curves
from motefield.studies.statistics.samples import Group, Sample


def group(parameters, summaries):
    samples = [Sample(seed, one, False, [], 0, None) for seed, one in enumerate(summaries, 1)]
    return Group(parameters, samples)


def errors(method, size, values):
    return group({"method": method, "size": size}, [{"error": value} for value in values])


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ([9, 19.1, 28.9], Verdict.HOLDS),
        ([11, 21.1, 30.9], Verdict.FAILS),
        ([10, 20, 30], Verdict.FAILS),
        ([5, 21, 29], Verdict.OPEN),
        ([1, None, None], Verdict.UNTESTED),
        ([None, None, None], Verdict.UNTESTED),
    ],
)
def test_a_verdict_follows_the_paired_interval(ours, verdict):
    groups = [errors("ours", 1, ours), errors("theirs", 1, [10, 20, 30])]
    assert lower(groups, "error", "method", "ours", "theirs").verdict == verdict
    assert higher(groups, "error", "method", "theirs", "ours").verdict == verdict


def test_cases_that_share_a_seed_count_once():
    groups = [errors("a", 1, [1, 2, 4]), errors("a", 2, [3, 6, 8])]
    groups += [errors("b", 2, [4, 5, 7]), errors("b", 1, [4, 5, 9])]
    found = lower(groups, "error", "method", "a", "b")
    expected = stats.ttest_rel([2, 4, 6], [4, 5, 8]).confidence_interval()
    assert found.effect == pytest.approx((-5 / 3, *expected, 3))
    assert (found.subject, found.agreeing, found.cases) == (4, 1, 2)


def test_steadiness_is_judged_within_each_case():
    groups = [errors("a", 1, [98, 102, 98, 102]), errors("a", 2, [490, 510, 510, 490])]
    assert steady(groups, "error", 0.03).verdict == Verdict.HOLDS
    assert steady(groups, "error", 0.01).verdict == Verdict.FAILS


@pytest.mark.parametrize("name", PAPERS)
def test_each_papers_cases_are_legal_and_its_verdicts_turn_with_the_results(name):
    paper = PAPERS[name]
    keys = (
        *(
            "localization_error_mean_m",
            "localization_error_rms_m",
            "localized_share",
            "localization_processor_s",
        ),
        *("centre_guess_rms_m", "localization_energy_j", "delivery_ratio", "voi", "encounters"),
        *("event_delay_mean_s", "collected_share"),
    )
    manifests = {
        title: plan(
            study.scenario, study.fixed, {}, [case for _, case in study.cases], [1]
        ).manifest
        for title, study in paper.studies.items()
    }

    def results(sign):
        draw = random.Random(1).random
        return {
            title: by_method(
                paper.studies[title],
                [
                    group(made.parameters | case.values, [{k: sign * draw() for k in keys}] * 4)
                    for case in made.cases
                ],
            )
            for title, made in manifests.items()
        }

    up, down = (claims_table(paper, results(sign)) for sign in (1, -1))
    turned = up["verdict"] != down["verdict"]
    assert (turned | up["key"].str.ends_with("deviation")).all()
    for figure in paper.figures(results(1)):
        if isinstance(figure, Against):
            assert len(Curves.of(figure.groups, figure.x).by) <= 1


def test_the_uav_paper_from_end_to_end(cli):
    done = cli(
        "reproduce", "uav", "--seeds", 2, "--set", "duration_s=9000", "--out", "o", "--jobs", 1
    )
    assert done.returncode == 0, done.stderr
    voi = pl.read_csv("o/planners/results.csv").group_by("planner").agg(pl.col("voi").mean())
    words = "q-learning collects more value than tsp"
    claim = pl.read_csv("o/claims.csv").filter(claim=words).row(0, named=True)
    assert claim["rival"] == pytest.approx(voi.filter(planner="tsp")["voi"].item())
    assert words in done.stdout
    assert words in Path("o/claims.md").read_text(encoding="utf-8")
    assert {file.suffix for file in Path("o").glob("stability.*")} == {".csv", ".pdf", ".png"}
    with pytest.raises(InputError, match="holds no sweeps of gwo"):
        reproduce("gwo", out="o")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("bpls", "Did you mean 'bp-ls'"),
        ("gwo --set anchors=5", "experiments vary it"),
        ("gwo --set node=5", "Did you mean 'nodes'"),
        ("gwo --set nodes=-5", "nodes='-5'"),
    ],
)
def test_bad_input_leaves_nothing(cli, command, words):
    done = cli("reproduce", *command.split(), "--out", "o")
    assert done.returncode == 2
    assert words in done.stderr
    assert not Path("o").exists()
