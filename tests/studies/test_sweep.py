import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import motefield
from motefield import InputError, Sweep, SweepError, sweep


def stamps(folder):
    return {file.name: file.stat().st_mtime_ns for file in Path(folder, "runs").iterdir()}


def test_a_row_is_the_summary_of_the_same_run_alone(swept, run):
    row = swept.results.row(7, named=True)
    assert list(row)[:4] == ["row", "rate_hz", "label", "seed"]
    alone = run(swept.manifest.script, rate_hz=20, label="_a$b$", seed=2).summary
    assert {key: row[key] for key in alone} == alone
    assert swept.results.filter(label="_a$b$")["trace_digest"].n_unique() == 6


def test_the_folder_has_tables_timelines_and_figures(swept):
    aggregate = pl.read_csv(swept.folder / "aggregate.csv")
    assert aggregate["label"].to_list() == ["_a$b$", "'=1+1 & 50%"] * 2
    first = aggregate.row(0, named=True)
    assert (first["score"], first["runs"], first["odd"], first["odd_n"]) == (25, 3, 2, 2)
    assert first["score_high"] == pytest.approx(25 + 4.302653 * 10 / 3**0.5)
    assert (first["first_death_s"], first["first_death_s_n"]) == (None, 0)
    ramp = pl.read_csv(swept.folder / "timelines.csv").filter(timeline="ramp", t_s=2)
    assert ramp["value"].to_list() == [2] * 4
    assert swept.timelines.filter(timeline="ramp", t_s=2)["value"].to_list() == [1, 2, 3] * 4
    assert {file.name for file in swept.folder.glob("*.png")} == {"summary.png", "timelines.png"}


def test_two_jobs_give_the_bytes_of_one(swept, cli):
    varied = "--vary", "rate_hz=5,20", "--vary", "label=_a$b$, =1+1 & 50%"
    done = cli("sweep", swept.manifest.script, *varied, "--seeds", 3, "--out", "o", "--jobs", 2)
    assert done.returncode == 0, done.stderr
    assert "25 ± 25" in done.stdout
    for name in ("results.csv", "aggregate.csv", "timelines.csv"):
        assert Path("o", name).read_bytes() == (swept.folder / name).read_bytes()
    assert json.loads(cli("show", "o", "--json").stdout)["complete"] is True


def test_a_sweep_extends_and_refuses_whatever_has_changed(script, write):
    script.write_text("import beside_study\n" + script.read_text())
    sources = [
        script,
        write("beside_study.py", "def later():\n    from deep_of_study import part\n"),
        write("deep_of_study/part.py", ""),
        write("own/mine.py", "from motefield import Protocol\nclass Mine(Protocol): pass\n"),
        write("rates.txt", "2"),
    ]
    options = {"out": "o", "jobs": 1, "figures": False, "rates_file": "rates.txt"}
    sweep(script, seeds=1, extra="own/mine.py:Mine", **options)
    first = stamps("o")
    options |= {"vary": {"extra": ["quiet", "own/mine.py:Mine"], "duration_s": [2]}, "seeds": 2}
    results = sweep(script, **options).results
    assert results["score"].to_list() == [20, 30] * 2
    assert results["duration_s"].equals(results["duration_s_measured"])
    assert first.items() < stamps("o").items()
    assert len(stamps("o")) == 4
    before = {file: file.read_bytes() for file in Path("o").glob("*.*")}
    for file in sources:
        content = file.read_text()
        file.write_text(content + "\n")
        with pytest.raises(InputError, match=f"{file.name} changed"):
            sweep(script, **options)
        file.write_text(content)
    with pytest.raises(InputError, match="holds runs with rate_hz=5,"):
        sweep(script, rate_hz=6, **options)
    with pytest.raises(InputError, match="holds runs of study"):
        sweep("star", seeds=1, out="o")
    assert before == {file: file.read_bytes() for file in Path("o").glob("*.*")}
    assert len(sweep(script, **options | {"seeds": 1}).results) == 2
    assert len(stamps("o")) == 4


def test_a_file_that_changes_midway_ends_the_sweep(script, write):
    rates, wait = write("rates.txt", "2"), write("wait", "")

    def meddle(share):
        if share > 0.6:
            rates.write_text("30")
            wait.unlink()

    with pytest.raises(InputError, match=r"rates\.txt changed during"):
        sweep(script, rates_file=rates, trouble="wait", seeds=3, out="o", jobs=1, progress=meddle)
    assert Sweep("o", partial=True).results["score"].to_list() == [20, 30]


def test_a_run_that_fails_or_crashes_is_reported_and_loses_no_other(script, cli):
    varied = "--vary", "trouble=raise,crash"
    done = cli("sweep", script, *varied, "--seeds", 3, "--out", "o", "--jobs", 1)
    assert done.returncode == 1
    for words in ("Row 2 (trouble=raise, seed=2)", "1 / 0", "(trouble=crash, seed=2)", "status 7"):
        assert words in done.stderr
    assert pl.read_csv("o/results.csv")["row"].to_list() == [1, 3, 4, 6]
    assert pl.read_csv("o/failures.csv")["row"].to_list() == [2, 5]
    assert "incomplete" in cli("show", "o").stderr
    assert "4 of 6 runs are finished, and 2 failed" in cli("compare", "o", "--out", "c").stderr
    assert motefield.compare("o", partial=True).parameters["seeds"].to_list() == ["1, 3"] * 2
    assert "ZeroDivisionError" in cli("rerun", "o", "--row", 2).stderr


def test_a_method_that_never_ran_can_be_mended(script, write):
    mine = "from motefield import Protocol\nclass Mine(Protocol):\n    def setup(self): {}\n"
    options = {"vary": {"extra": ["quiet", "mine.py:Mine"]}, "seeds": 1, "out": "o", "jobs": 1}
    write("mine.py", mine.format("self.typo"))
    with pytest.raises(SweepError, match="Mine failed on node 0") as failed:
        sweep(script, **options)
    assert failed.value.sweep.failures["extra"].to_list() == ["mine.py:Mine"]
    write("mine.py", mine.format("pass"))
    assert sweep(script, figures=False, **options).complete
    assert not Path("o/failures.csv").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--vary rate_hz=1,-2", "rate_hz='-2'"),
        ("--vary rate=1,2", "Did you mean 'rate_hz'"),
        ("--vary extra=quiet,quite", "With extra=quite: Unknown extra"),
        ("--vary rate_hz=1,1.0", "rate_hz=1 comes twice"),
        ("--vary rate_hz=1,,2", "a value is empty"),
        ("--vary rate_hz=1,2 --set rate_hz=3", "both set and varied"),
        ("--vary rates_file=absent.txt", "absent.txt is not a file"),
        ("--cases absent.csv", "absent.csv"),
        ("--vary rate_hz=1,2 --seeds 60000", "the limit is 100,000"),
        ("--seeds 1000000000000", "the limit is 100,000"),
        ("--seeds 0", "seeds=0"),
        ("--jobs 0", "jobs=0"),
        ("--jobs 1 --scheduler x", "not both"),
        ("--set trouble=refuse --jobs 1", "No such world"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(script, cli, options, words):
    done = cli("sweep", script, "--seeds", 1, "--out", "new/o", *options.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
    assert not Path("new").exists()


def test_cases_come_from_a_table_as_a_spreadsheet_saves_it(write):
    file = write("cases.csv", "")
    file.write_text("My cases\n\nSenders;Rate Hz;hidden\n2;0,5;WAHR\n3;;no\n", encoding="utf-16")
    options = {"cases": file, "seeds": [7], "duration_s": 1, "jobs": 1, "figures": False}
    results = sweep("star", out="o", **options).results
    assert results[:, 1:5].rows() == [(2, 0.5, True, 7), (3, 5, False, 7)]
    for text, words in ("senders\n2\n0\n", "row 3: senders='0'"), ("senders,hiden\n2,1", "hidden"):
        file.write_text(text)
        with pytest.raises(InputError, match=words):
            sweep("star", out="p", **options)


def test_only_an_empty_folder_or_a_sweeps_is_written_to(script, write):
    write("o/results.csv", "mine")
    with pytest.raises(InputError, match="not empty"):
        sweep(script, seeds=1, out="o")
    assert [file.name for file in Path("o").iterdir()] == ["results.csv"]


def test_a_newer_or_damaged_folder_is_never_taken_for_whole(swept, tmp_path):
    copy = shutil.copytree(swept.folder, tmp_path / "copy [1]")
    assert Sweep(copy).results.equals(swept.results)
    for size, file in zip((0, 500), (copy / "runs").iterdir(), strict=False):
        file.write_bytes(file.read_bytes()[:size])
    with pytest.raises(InputError, match="10 of 12"):
        Sweep(copy)
    manifest = json.loads((copy / "manifest.json").read_text())
    for change, words in ({"format": 99}, "Upgrade"), ({"cases": [{"key": "../x"}]}, "damaged"):
        (copy / "manifest.json").write_text(json.dumps(manifest | change))
        with pytest.raises(InputError, match=words):
            Sweep(copy, partial=True)


def test_a_folder_of_format_1_opens():
    folder = Path(__file__).parents[1] / "stored" / "sweep-1"
    stored, opened = pl.read_csv(folder / "results.csv"), Sweep(folder)
    columns = "row", "senders", "seed", "trace_digest", "delay_mean_s"
    assert opened.results.select(columns).equals(stored.select(columns))
    assert opened.mean_timelines.filter(timeline="alive", t_s=1)["value"].to_list() == [2, 3]
