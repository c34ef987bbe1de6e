"""Every later version must open these folders, and run these examples. Never write them anew."""

import json
import sys
import types
from pathlib import Path

import polars as pl
import pytest

import motefield

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=[1, 2])
def stored(request):
    folder = STORED / f"run-{request.param}"
    assert motefield.Run(folder).manifest["format"] == request.param
    return folder


def test_it_opens_whole(stored):
    run = motefield.Run(stored)
    assert run.summary == json.loads((stored / "summary.json").read_bytes())
    assert len(run.events("sent")) == run.summary["frames_sent"] > 0
    assert len(run.events("delivered")) == run.summary["packets_delivered"] > 0
    assert run.timeline("value")["value"][-1] == pytest.approx(run.summary["voi"])
    assert run.nodes_at(run.duration_s)["x_est"].equals(run.nodes["x_est"])
    assert run.nodes_at(run.duration_s)["error_m", "z_est"].equals(run.nodes["error_m", "z_est"])
    assert len(run.graph()) >= 12
    assert motefield.energy_by_protocol(run)["frames"].sum() == run.summary["frames_sent"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["show"], "voi_share"),
        (["trace", "--packet", 1], "generated"),
        (["explain", "--packet", 1], "Delivered"),
        (["explain", "--node", 7], "estimate"),
    ],
)
def test_commands_read_it(cli, stored, command, words):
    assert words in cli(command[0], stored, *command[1:]).stdout


def test_it_can_be_drawn_reported_and_exported(stored, tmp_path):
    assert len(motefield.Run(stored).figure().axes) >= 6
    assert motefield.report(stored, tmp_path / "run.html").stat().st_size > 10_000
    assert motefield.export(stored, pcap=tmp_path / "run.pcap")[0].stat().st_size > 10_000


@pytest.mark.parametrize("number", [1, 2])
def test_a_sweep_shows_as_stored(cli, tmp_path, number):
    folder = STORED / f"sweep-{number}"
    study, table = motefield.Sweep(folder), pl.read_csv(folder / "results.csv")
    assert study.results["delivery_ratio", "energy_j"].equals(table["delivery_ratio", "energy_j"])
    assert "delivery_ratio" in cli("show", folder).stdout
    assert motefield.plot(folder, x="senders", y="delivery_ratio", out=tmp_path / "p.pdf").axes


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_compare_keeps_a_keys_two_meanings_apart(cli, kind):
    folders = STORED / f"{kind}-1", STORED / f"{kind}-2"
    found = motefield.compare(*folders)
    formats = dict(found.parameters["group", "format"].rows())

    def formats_with(table, column, name, defined):
        rows = table.filter(pl.col(column) == name).drop_nulls(defined)
        return {formats[group] for group in rows["group"]}

    assert formats_with(found.means, "key", "frames_sent", "mean") == {1, 2}
    for key in "delivery_ratio", "delay_mean_s", "energy_j":
        assert formats_with(found.means, "key", key, "mean") == {2}
        assert formats_with(found.means, "key", f"{key}_format_1", "mean") == {1}
    assert formats_with(found.timelines, "timeline", "delivery_so_far", "value") == {2}
    assert "meant something else" in cli("compare", *folders, "--out", "c").stderr


@pytest.mark.parametrize("source", [["run-1"], ["sweep-1", "--row", 1]])
def test_a_rerun_says_that_the_version_differs(cli, source):
    ended = cli("rerun", STORED / source[0], *source[1:])
    assert ended.returncode == 1
    assert "The version differs: " in ended.stderr and "motefield 0.1.0 then" in ended.stderr


@pytest.mark.parametrize("page", sorted(STORED.glob("examples-*/*.txt")), ids=lambda p: p.stem)
def test_the_examples_of_released_manuals_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    exec(compile(page.read_text(encoding="utf-8"), page.name, "exec"), vars(module))
