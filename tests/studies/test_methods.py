"""One method against others: marks, labels and looks, through compare and plot."""

import itertools
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.collections import PathCollection

import motefield as mf
from motefield.results.figures.looks import method_looks

KEY = "localization_error_in_m"
ODD = r"_$\x$ & 50% {#}"
SCRIPT = """
from motefield import *


def scenario(solver: str = "gwo", anchors: int = 10):
    def own(run):
        seed = run.manifest["seed"]
        error = (1 + seed / 10) / anchors * {"mine": 0.5, "ls": 2}.get(solver, 1)
        return {
            "localization_error_in_m": error,
            "patchy": None if (solver, seed) == ("ls", 1) else error,
            "ramp": Timeline([0, 1], [0, error]),
            "flat": Timeline([0, 1], [7, 7]),
        }

    field, channel = Points([(0, 0), (10, 0)]), LogDistance(range_m=50)
    return Scenario(field=field, channel=channel, stack=[Csma()], duration_s=1, metrics=[own])
"""


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """On every seed mine beats gwo and pso, which tie, and ls is last."""
    folder = tmp_path_factory.mktemp("bench")
    (folder / "bench.py").write_text(SCRIPT)
    vary = {"anchors": [10, 20], "solver": ["gwo", "pso", "mine", "ls"]}
    out = folder / "bench"
    return mf.sweep(folder / "bench.py", vary=vary, seeds=8, out=out, jobs=1, figures=False)


def plot(cli, bench, *options, y=KEY):
    done = cli("plot", bench.folder, "--x", "anchors", "--y", y, "--out", "f.png", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shown(figure):
    legend = figure.legends[0]
    return {
        text.get_text(): (line.get_color(), str(line.get_marker()))
        for text, line in zip(legend.texts, legend.legend_handles, strict=True)
    }


def test_plot_marks_each_method_against_the_first_in_its_row(bench, cli):
    printed = plot(cli, bench, "--label", "gwo=GWO", "--label", "mine==1+1")
    assert "0.047 ↓" in printed
    table = Path("f.tex").read_text()
    assert "Lower is better" in table
    rows = [line.split(" & ") for line in table.splitlines() if line.startswith(("10 &", "20 &"))]
    arrows = [[("down" in cell) - ("uparrow" in cell) for cell in row[1:]] for row in rows]
    assert arrows == [[0, 0, 1, -1]] * 2
    assert r"Mean rank & 2.50 & 2.50 & 1.00 & 4.00 \\" in table
    row = pl.read_csv("f.csv").row(4, named=True)
    assert (row["solver"], row["solver_label"]) == ("mine", "'=1+1")
    assert (row[f"{KEY}_p"], row[f"{KEY}_p_holm"]) == pytest.approx((2 / 2**8, 6 * 2 / 2**8))
    assert (row[f"{KEY}_baseline"], row[f"{KEY}_verdict"]) == ("anchors=10, GWO", "lower")


def test_compare_and_plot_agree_whichever_way_the_table_lies(bench, tmp_path):
    found = mf.compare(bench, baseline={"solver": "mine"})
    assert set(found.tests.filter(key=KEY)["p_holm", "verdict"].rows()) == {(12 / 256, "higher")}
    ranks = found.ranks.filter(key=KEY)
    assert ranks["case"].unique(maintain_order=True).to_list() == [
        "anchors=10",
        "anchors=20",
        "all",
    ]
    assert ranks["mean_rank"].to_list() == [2.5, 2.5, 1, 4] * 3
    assert ranks["chi2"].to_list() == pytest.approx([8 * 3] * 12)  # n (k − 1), if all seeds agree
    for x in "anchors", "solver":
        mf.plot(bench, x=x, y=KEY, baseline={"solver": "mine"}, out=tmp_path / "f.png")
        assert (
            pl.read_csv(tmp_path / "f.csv")[f"{KEY}_p_holm"].drop_nulls().to_list()
            == [12 / 256] * 6
        )
        assert "Mean rank" in (tmp_path / "f.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_marks_notes_and_odd_labels_compile(bench, cli):
    plot(cli, bench, "--label", f"gwo={ODD}", y="patchy")
    done = cli("compare", bench.folder, "--label", f"gwo={ODD}", "--out", "c")
    assert ODD in done.stdout and KEY in done.stdout
    assert r"\rlap{$^{\uparrow\dagger}$}" in Path("f.tex").read_text()
    page = r"\documentclass{article}\begin{document}\input{f}\input{c/tables}\end{document}"
    Path("t.tex").write_text(page)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stdout


@pytest.mark.parametrize("command", ["compare --out c", f"plot --x anchors --y {KEY} --out f.png"])
@pytest.mark.parametrize(
    ("label", "words"),
    [("gow=G", "Did you mean 'gwo'"), ("gwo=", "is empty"), ("gwo=pso", "both be called pso")],
)
def test_a_bad_label_is_refused(bench, cli, command, label, words):
    done = cli(*command.split(), bench.folder, "--label", label)
    assert done.returncode == 2 and words in done.stderr
    assert not list(Path().iterdir())


def test_folders_take_labels_by_name_or_in_order(bench, tmp_path):
    copy = shutil.copytree(bench.folder, tmp_path / "copy")
    one = {"solver": "gwo", "anchors": 10}
    assert list(mf.compare(bench, copy, where=one, labels={"copy": "σ=2"}).groups) == [
        "bench",
        "σ=2",
    ]
    assert list(mf.compare(bench, copy, where=one, labels=["a", "b"]).groups) == ["a", "b"]


def test_a_folder_without_the_key_is_neither_tested_nor_ranked(bench, cli):
    old = Path(__file__).parents[1] / "stored" / "sweep-1"
    done = cli("compare", bench.folder, old, "--out", "c")
    assert done.returncode == 0 and KEY in done.stdout
    assert len(pl.read_csv("c/tests.csv").filter(key=KEY)) == 7
    assert pl.read_csv("c/ranks.csv").filter(key=KEY, case="all")["method"].n_unique() == 4


def test_a_method_keeps_its_look_in_every_figure(bench):
    labels = {"gwo": ODD, "pso": "PSO"}
    whole = shown(mf.plot(bench, x="anchors", y=KEY, labels=labels))
    assert list(whole) == [ODD, "PSO", "mine", "ls"]
    for some in ["ls", "mine"], ["pso"]:
        where = {"solver": some}
        found = shown(mf.plot(bench, x="anchors", y=KEY, by="solver", where=where, labels=labels))
        assert found.items() <= whole.items()
    where = {"solver": ["mine", "pso"], "anchors": 20}
    assert shown(mf.compare(bench, where=where, labels=labels).figure).items() <= whole.items()


def test_looks_follow_the_name_and_differ_without_colour():
    def look(method, beside=()):
        found = method_looks([*beside, method])[-1]
        return found["color"], found["marker"]

    assert look("dir/my.py:Mine") == look("Mine") == look("my.py:Mine", mf.LOCALIZERS)
    for names in mf.LOCALIZERS, mf.ROUTERS, mf.PLANNERS, [f"m{i}" for i in range(32)], ["gwo"] * 9:
        looks = method_looks(list(names))
        assert len({(one["marker"], one["linestyle"]) for one in looks}) == len(names)
        assert len({(one["marker"], one["color"]) for one in looks}) == len(set(names))


def test_tied_methods_markers_lie_apart_and_the_legend_covers_nothing(bench):
    tied = {"solver": ["gwo", "pso"]}
    overlay = mf.compare(bench, where=tied | {"anchors": 10}).figure
    for figure in mf.plot(bench, x="anchors", y=KEY, where=tied), overlay:
        figure.draw_without_rendering()
        [axes] = figure.axes  # and so none for the constants "flat" and "alive"
        marked = [line for line in axes.lines if line.get_marker() in ("o", "s")]
        spots = [line.get_transform().transform(line.get_xydata()) for line in marked]
        dots = [one for one in axes.collections if isinstance(one, PathCollection)]
        points = np.vstack(spots + [axes.transData.transform(one.get_offsets()) for one in dots])
        assert len(points) >= 4
        gaps = [np.hypot(*(a - b)) for a, b in itertools.combinations(points, 2)]
        assert min(gaps) * 72 / figure.dpi >= 4
        assert not figure.legends[0].get_window_extent().overlaps(axes.get_tightbbox())
    assert len(mf.compare(bench, timelines=["flat", "ramp"]).figure.axes) == 2
