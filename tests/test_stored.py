"""Every later version must open the run folder of format 1. Never write it anew."""

import json
from pathlib import Path

import pytest

import motefield

STORED = Path(__file__).parent / "stored" / "run-1"


def test_it_opens_whole():
    run = motefield.Run(STORED)
    assert run.manifest["format"] == 1
    assert run.summary == json.loads((STORED / "summary.json").read_bytes())
    assert len(run.events("sent")) == run.summary["frames_sent"] > 0
    assert len(run.events("delivered")) == run.summary["packets_delivered"] > 0
    assert run.timeline("value")["value"][-1] == pytest.approx(run.summary["voi"])
    assert run.nodes_at(run.duration_s)["x_est"].equals(run.nodes["x_est"])
    assert len(run.graph()) >= 12


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["show"], "voi_share"),
        (["trace", "--packet", 1], "generated"),
        (["explain", "--packet", 1], "Delivered"),
        (["explain", "--node", 7], "estimate"),
    ],
)
def test_commands_read_it(cli, command, words):
    assert words in cli(command[0], STORED, *command[1:]).stdout


def test_it_can_be_drawn_reported_and_exported(tmp_path):
    assert len(motefield.Run(STORED).figure().axes) >= 6
    assert motefield.report(STORED, tmp_path / "run.html").stat().st_size > 10_000
    assert motefield.export(STORED, pcap=tmp_path / "run.pcap")[0].stat().st_size > 10_000
