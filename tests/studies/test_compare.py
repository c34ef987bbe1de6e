"""compare, plot and rerun."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

from motefield import DigestError, InputError, compare, plot, rerun


def test_runs_pool_over_seeds_and_differ_pair_by_pair(script, run, cli):
    runs = [run(script, rate_hz=rate_hz, seed=seed) for rate_hz in (5, 8) for seed in (1, 2, 3)]
    done = cli("compare", *(one.folder for one in runs), "--out", "c")
    assert done.returncode == 0, done.stderr
    assert pl.read_csv("c/parameters.csv").rows() == [
        ("rate_hz=5", 3, "1 to 3", 5),
        ("rate_hz=8", 3, "1 to 3", 8),
    ]
    score = pl.read_csv("c/differences.csv").filter(key="score")
    assert score.rows() == [("score", "rate_hz=8", "rate_hz=5", 3, 3, 3, 3, True)]
    assert re.search(r"rate_hz=8 +2 ± 13 \(2 of 3\) +0 ± 0", done.stdout)
    assert Path("c/timelines.pdf").read_bytes().startswith(b"%PDF")
    assert Path("c/timelines.png").read_bytes().startswith(b"\x89PNG")
    titles = [axes.get_title("left") for axes in compare(runs).figure.axes]
    assert titles[0] == "Delivery ratio so far"
    assert titles[-1] == "Ramp"
    assert list(compare(runs[:2]).groups) == ["seed=1", "seed=2"]
    assert list(compare(runs[:3], labels="aab").groups) == ["a", "b"]
    unpaired = compare(runs[0], runs[4]).differences.filter(key="score")
    assert unpaired[:, 3:].rows() == [(13, None, None, 1, False)]
    assert list(compare(runs[0], run(script, out="again")).groups) == ["run-0", "again"]


def test_a_shorter_run_is_not_drawn_past_its_end(script, run):
    found = compare(run(script, duration_s=1), run(script, duration_s=3)).timelines
    assert found.group_by("group", maintain_order=True).max()["t_s"].to_list() == [1, 3]


def test_each_case_is_set_against_its_like(swept, tmp_path):
    against_rate = compare(swept, baseline={"rate_hz": "5"}).differences.filter(key="score")
    assert against_rate["difference"].to_list() == [15, 15]
    assert [label.replace("20", "5") for label in against_rate["group"]] == list(
        against_rate["baseline"]
    )
    copy = shutil.copytree(swept.folder, tmp_path / "copy")
    both = compare(swept, copy, where={"label": "_a$b$"}).differences.filter(key="score")
    assert both[:, 1:4].rows() == [
        ("out: rate_hz=20", "out: rate_hz=5", 15),
        ("copy: rate_hz=5", "out: rate_hz=5", 0),
        ("copy: rate_hz=20", "out: rate_hz=20", 0),
    ]


def test_plot_writes_one_set_of_numbers_three_ways(swept, cli):
    done = cli("plot", swept.folder, "--x", "rate_hz", "--y", "score", "--out", "figs/f.pdf")
    assert done.returncode == 0, done.stderr
    pdf = Path("figs/f.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
    table = Path("figs/f.tex").read_text()
    assert r"Rate (Hz) & \_a\$b\$ & =1+1 \& 50\% \\" in table
    assert r"20 & $40 \pm 25$ & $40 \pm 25$ \\" in table
    assert pl.read_csv("figs/f.csv")["score"].to_list() == [25, 40, 25, 40]
    figure = plot(swept, x="rate_hz", y="odd", by="label")
    assert [text.get_text() for text in figure.legends[0].texts] == [
        "_a$b$",
        "=1+1 & 50%",
        "defined in only some runs",
    ]
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[5, 2], [20, 2]]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("plot --x rate --y score --out f.pdf", "Did you mean 'rate_hz'"),
        ("plot --x rate_hz --y scor --out f.pdf", "Did you mean 'score'"),
        ("plot --x rate_hz --y first_death_s --out f.pdf", "undefined in every run"),
        ("plot --x rate_hz --y score --out f.docx", "ends in one of"),
        ("plot --x rate_hz --y score --out mine/paper.pdf", "paper.tex would be written over"),
        ("plot --x label --y score --where rate_hz=5,6 --out f.pdf", "Choose from: 5, 20"),
        ("compare --out mine", "not empty"),
        ("compare --out c --timeline rmp", "Did you mean 'ramp'"),
        ("compare --out c absent", "no such folder"),
        ("rerun", "give --row, from 1 to 12"),
        ("rerun --row 0", "give --row, from 1 to 12"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(swept, cli, write, command, words):
    paper = write("mine/paper.tex", "my paper")
    name, *options = command.split()
    done = cli(name, swept.folder, *options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr
    assert list(Path().rglob("*")) == [Path("mine"), Path("mine/paper.tex")]
    assert paper.read_text() == "my paper"


def test_a_row_runs_again_with_its_full_trace(swept, cli):
    done = cli("rerun", swept.folder, "--row", 8, "--out", "again", "--json")
    assert "The digest matches" in done.stderr
    assert json.loads(done.stdout)["trace_digest"] == swept.results["trace_digest"][7]
    assert "heard" in cli("trace", "again", "--kind", "heard").stdout


def test_a_run_runs_again_from_anywhere_unless_its_files_changed(script, write, run, monkeypatch):
    write("mine.py", "from motefield import Protocol\nclass Mine(Protocol): pass\n")
    rates = write("rates.txt", "2")
    first = run("study.py", rates_file="rates.txt", extra="mine.py:Mine", seed=4)
    monkeypatch.chdir(write("elsewhere/x", "").parent)
    assert rerun(first, figure=False).summary == first.summary
    rates.write_text("3")
    with pytest.raises(InputError, match=r"rates\.txt has changed"):
        rerun(first)
    with pytest.raises(DigestError, match="The digest differs"):
        rerun(first, rates_file=rates, figure=False)
    script.write_text("raise SystemExit('executed')")
    rates.write_text("2")
    with pytest.raises(InputError, match=r"study\.py has changed"):
        rerun(first)
