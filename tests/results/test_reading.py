import json
import os
import shutil
import subprocess
import sys

import networkx as nx
import polars as pl
import pytest

from motefield import InputError, Run
from tests.conftest import ROOT

READERS = [("trace",), ("explain", "--packet", 1), ("report",), ("export", "--pcap", "a.pcap")]


@pytest.fixture
def copy(star, tmp_path):
    return shutil.copytree(star.folder, tmp_path / "copy [1]")


def rewrite_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_the_graph_at_any_time_is_the_routes_replayed(reserve):
    events = reserve.events("route", "died", "restarted")
    for t_s in 0, 100, 3000, 4500, 7200:
        parents = {}
        for event in events.filter(pl.col("t_us") <= t_s * 1e6).iter_rows(named=True):
            parents[event["node"]] = event["peer"]
        graph = reserve.graph(t_s)
        assert set(graph.edges) == {arc for arc in parents.items() if arc[1] is not None}
        assert len(graph) == 60
    assert nx.utils.graphs_equal(graph, reserve.graph()) and len(graph.edges) > 40
    assert graph.nodes[7]["pos"] == reserve.nodes.select("x", "y").row(7)


def test_nodes_at_a_time_know_nothing_of_later(reserve):
    assert reserve.nodes_at(0)["x_est"].count() == 0
    dead = [reserve.nodes_at(t_s).drop_nulls("died_s")["id"].to_list() for t_s in (1, 4500, 7000)]
    assert dead == [[], [20, 21], [20]]
    for t_s in -1, 7201, float("nan"):
        with pytest.raises(InputError, match="lasts from 0 to"):
            reserve.nodes_at(t_s)


def test_empty_columns_keep_their_types(star, reserve):
    assert star.nodes.schema == reserve.nodes.schema


def test_csv_holds_every_event_under_one_header(cli, star):
    assert len(list(star.pieces())) > 1
    table = pl.read_csv(cli("trace", star.folder, "--format", "csv").stdout.encode())
    assert table["t_us"].equals(star.events()["t_us"])
    assert cli("trace", star.folder, "--from", 99, "--format", "csv").stdout.count("\n") == 1


@pytest.mark.parametrize("style", ["table", "csv", "jsonl"])
def test_a_closed_pipe_ends_the_trace_quietly(star, style):
    command = [sys.executable, "-m", "motefield", "trace", star.folder, "--format", style]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **options) as trace:
        trace.stdout.readline()
        trace.stdout.close()
        assert (trace.stderr.read(), trace.wait()) == (b"", 0)


@pytest.mark.parametrize("command", [("trace",), ("explain", "--node", 1)])
def test_questions_load_no_heavy_library(python, star, command):
    ended = python("-X", "importtime", "-m", "motefield", command[0], star.folder, *command[1:])
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert ended.returncode == 0 and "polars" in imported
    assert not imported & {"numba", "matplotlib", "scipy", "networkx"}


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("harm", ["delete", "cut", "overwrite"])
def test_a_damaged_trace_gets_one_message_and_leaves_nothing(cli, copy, tmp_path, command, harm):
    part = max((copy / "trace").iterdir())
    content = part.read_bytes()
    part.unlink()
    if harm != "delete":
        part.write_bytes(content[:-99] + bytes(99 * (harm == "overwrite")))
    before = sorted(tmp_path.rglob("*"))
    ended = cli(command[0], copy, *command[1:])
    assert ended.returncode == 2 and "is damaged" in ended.stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["summary.json", "nodes.csv", "timelines.csv"])
def test_a_damaged_table_is_named(cli, copy, name):
    (copy / name).write_text("a,b\n1,2\n")
    ended = cli("report", copy)
    assert ended.returncode == 2 and f"damaged: {name}" in ended.stderr


def test_a_manifest_that_lacks_an_entry_is_named(copy):
    rewrite_manifest(copy, lambda manifest: manifest.pop("world"))
    with pytest.raises(InputError, match="has no 'world'"):
        Run(copy)


@pytest.mark.parametrize("command", READERS)
def test_only_trace_reads_an_incomplete_run(cli, copy, command):
    rewrite_manifest(copy, lambda manifest: manifest.update(complete=False))
    ended = cli(command[0], copy, *command[1:])
    assert "is incomplete" in ended.stderr
    assert ended.returncode == (0 if command == ("trace",) else 2)


def test_kinds_newer_than_a_run_read_as_empty(copy):
    for part in (copy / "trace").iterdir():
        pl.read_parquet(part.read_bytes()).drop("animal").write_parquet(part)
    rewrite_manifest(copy, lambda m: (m["kinds"].pop("animal"), m.pop("trace_bytes")))
    animals = Run(copy).events("animal")
    assert animals.is_empty() and animals.schema["animal"] == pl.Int64
