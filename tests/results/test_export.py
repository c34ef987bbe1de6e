import io
import shutil
import subprocess

import polars as pl
import pytest

from motefield import SUB_GHZ, Kill, Lpl, Tsch, export
from tests.rigs import Note, bare, mesh, rig

FIELDS = {
    "start_s": "frame.time_epoch",
    "bytes": "frame.len",
    "type": "wpan.frame_type",
    "source": "wpan.src16",
    "destination": "wpan.dst16",
    "sequence": "wpan.seq_no",
    "valid": "wpan.fcs_ok",
    "layers": "frame.protocols",
    "complaint": "_ws.expert.message",
}


@pytest.fixture
def captured(tmp_path):
    """A run's capture as tshark reads it, once it has found nothing wrong there."""
    if not shutil.which("tshark"):
        pytest.skip("captures are checked with tshark, which is not on PATH")

    def captured(run):
        (file,) = export(run, pcap=tmp_path / "run.pcap")
        fields = [word for field in FIELDS.values() for word in ("-e", field)]
        command = ["tshark", "-n", "-r", file, "-T", "fields", *fields]
        text = subprocess.run(command, capture_output=True, check=True).stdout
        frames = pl.read_csv(
            io.BytesIO(text), separator="\t", has_header=False, new_columns=list(FIELDS)
        )
        assert frames["valid"].cast(pl.Boolean).all() and frames["complaint"].count() == 0
        assert set(frames["layers"]) <= {"wpan", "wpan:data"}
        assert frames["start_s"].is_sorted()
        return frames.with_columns(
            pl.col("source", "destination").cast(str).str.slice(2).str.to_integer(base=16),
            start_us=(pl.col("start_s") * 1e6).round().cast(int),
        )

    return captured


@pytest.mark.parametrize("name", ["star", "reserve"])
def test_every_frame_has_its_true_start_length_and_addresses(captured, request, name):
    run = request.getfixturevalue(name)
    addressed = pl.when(pl.col("purpose") != "ack").then
    expected = run.events("sent").select(
        "bytes",
        sequence=pl.when(pl.col("bytes") != 12).then("sequence"),
        start_us=pl.col("t_us") - pl.col("airtime_us"),
        source=addressed("node"),
        destination=addressed(pl.col("peer").fill_null(0xFFFF)),
    )
    frames = captured(run).select(expected.columns)
    assert frames.sort(pl.all()).equals(expected.sort(pl.all()))


def test_long_and_short_frames_stay_in_order_across_parts(captured, run, monkeypatch):
    monkeypatch.setattr("sim.trace.writer.EVENTS_PER_PART", 3)
    actions = {node: bare(100 * node, size_bytes=120 - 12 * node) for node in range(8)}
    assert captured(run(rig(mesh(8), actions)))["source"].to_list() == list(range(8))


def test_a_train_of_copies_is_so_many_frames(captured, run):
    finished = run(rig(mesh(2), {0: lambda node: node.send(Note())}, mac=Lpl(period_s=0.05)))
    ((end_us, airtime_us),) = finished.events("sent").select("t_us", "airtime_us").rows()
    copy_us = (6 + 41) * 32
    starts_us = captured(finished)["start_us"].to_list()
    assert starts_us == list(range(end_us - airtime_us, end_us, copy_us)) and len(starts_us) > 30


def test_frames_of_every_size_are_well_formed(captured, run):
    sizes = [*range(5, 20), 127, 128, 255]
    actions = {node: bare(50_000 * node, size_bytes=size) for node, size in enumerate(sizes)}
    finished = run(rig(mesh(2), actions, nodes=len(sizes), radio=SUB_GHZ))
    assert captured(finished)["bytes"].to_list() == sizes


def test_a_frame_cut_short_is_left_out_aloud(captured, run, caplog):
    finished = run(rig(mesh(2), {0: bare(0), 1: bare(5000)}, parts=[Kill([0], at_s=0.001)]))
    assert captured(finished)["source"].to_list() == [1]
    assert "left out" in caplog.text


def test_a_silent_run_gives_a_capture_of_its_header(run, tmp_path):
    (file,) = export(run(rig(mesh(2), {})), pcap=tmp_path / "empty.pcap")
    assert file.stat().st_size == 24


@pytest.mark.parametrize("command", [("export", "--pcap"), ("report", "--out")])
@pytest.mark.parametrize(
    "target",
    [
        "nodes.csv",
        "trace/../manifest.json",
        "trace/000000.parquet",
        "trace/new.parquet",
        ".",
        "no/a",
    ],
)
def test_nothing_of_a_run_is_written_over(cli, star, tmp_path, command, target):
    folder = shutil.copytree(star.folder, tmp_path / "run")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    ended = cli(command[0], folder, command[1], folder / target)
    assert ended.returncode == 2 and ended.stderr.count("\n") == 1
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_a_runs_input_is_not_written_over(cli, run, tmp_path):
    nodes = tmp_path / "mine.csv"
    nodes.write_text("id,x,y,anchor\na,0,0,0\nb,5,0,0\n")
    finished = run("collection", nodes_file=nodes, duration_s=1, warmup_s=0)
    assert "an input of this run" in cli("export", finished.folder, "--pcap", nodes).stderr
    assert nodes.read_text().startswith("id,x,y")


def test_a_mission_is_written_for_every_uav_or_for_none(cli, run, tmp_path):
    tracks = tmp_path / "tracks.csv"
    fixes = (f"zebra,2020-01-01 0{hour}:00,31.{hour:02},-25.0" for hour in range(4))
    tracks.write_text("\n".join(["animal,time,longitude,latitude", *fixes]))
    patrol = run("patrol", tracks_file=tracks, uavs=2, planner="tsp", duration_s=3600)
    (tmp_path / "route-uav2.txt").mkdir()
    assert cli("export", patrol.folder, "--mission", "route.txt").returncode == 2
    assert not list(tmp_path.glob("*route.txt*"))
    names = cli("export", patrol.folder, "--mission", "route.waypoints").stdout.split()
    assert names == ["route.waypoints", "route-uav2.waypoints"]
    assert all((tmp_path / name).read_text().startswith("QGC WPL 110\n") for name in names)


@pytest.mark.parametrize("options", [(), ("--pcap", "a.pcap", "--mission", "a.plan")])
def test_export_takes_one_file(cli, star, options):
    assert "Name one file" in cli("export", star.folder, *options).stderr


def test_a_sleeping_macs_acks_are_ack_frames(captured, run):
    finished = run(rig(mesh(2), {0: lambda node: node.send(Note(), 1)}, mac=Lpl(period_s=0.05)))
    frames = captured(finished)
    assert frames["type"].to_list() == ["0x0001"] * (len(frames) - 1) + ["0x0002"]
    assert frames["bytes"][-1] == 7 and frames["sequence"].n_unique() == 1


def test_tsch_has_beacon_data_and_ack_frames(captured, run):
    actions = {1: lambda node: node.send(Note(), 0)}
    finished = run(rig(mesh(2), actions, mac=Tsch(keep_alive_s=5), duration_s=400))
    frames = captured(finished)
    assert len(frames) == finished.summary["frames_sent"]
    kinds = {("0x0000", 37), ("0x0001", 41), ("0x0001", 11), ("0x0002", 19)}
    assert set(frames.select("type", "bytes").rows()) == kinds
