import json

import pytest

from motefield.building.scripts import bundled

SMALL = {
    "base_stations": {"mobiles": 10},
    "broadcast": {"nodes": 50},
    "collection": {"nodes": 30, "side_m": 100, "duration_s": 200},
    "factory": {"nodes": 60, "anchors": 10, "side_m": 45, "duration_s": 200, "fail_share": 0.1},
    "lifetime": {"nodes": 30, "side_m": 90, "battery_j": 3},
    "localization": {"nodes": 60, "anchors": 10, "side_m": 130},
    "patrol": {"duration_s": 20_000},
    "rounds": {"nodes": 20, "battery_j": 0.02, "clustering": "heed"},
    "star": {"duration_s": 5},
    "wildlife": {"nodes": 150, "anchors": 20, "side_m": 4000, "cells": 2, "duration_s": 10_000},
}

ELSEWHERE = """
import json, sys
from numba.core import event
import motefield
with event.install_recorder("numba:compile") as compiles:
    summaries = {
        name: motefield.run(name, values, seed=3, out=name, figure=False, trace="frames").summary
        for name, values in json.loads(sys.argv[1]).items()
    }
compiled = [str(record.data["dispatcher"]) for _, record in compiles.buffer]
print(json.dumps([summaries, compiled]))
"""


def test_another_process_gives_the_same_results_and_compiles_nothing(run, python):
    assert SMALL.keys() == bundled().keys() - {"testbed"}
    here = {name: run(name, seed=3, **values).summary for name, values in SMALL.items()}
    ended = python(
        "-c", ELSEWHERE, json.dumps(SMALL), PYTHONHASHSEED="4711", POLARS_MAX_THREADS="4"
    )
    assert ended.returncode == 0, ended.stderr
    there, compiled = json.loads(ended.stdout)
    assert there == here
    assert compiled == []
    assert "Compiling" not in ended.stderr


@pytest.mark.parametrize("name", SMALL)
def test_every_packet_is_accounted_for(run, name):
    finished = run(name, **SMALL[name])
    generated = finished.events("generated")["packet"]
    ended = finished.events("delivered", "dropped")["packet"]
    assert generated.is_unique().all()
    assert ended.is_unique().all()
    assert set(ended) <= set(generated)
    assert finished.summary["packets_pending"] <= len(generated) - len(ended)


def test_the_first_run_says_that_it_compiles(python, tmp_path):
    call = "from sim.kernels.draws import uniform; uniform(1, 2)"
    first, second = (python("-c", call, NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2))
    assert "Compiling" in first
    assert second == ""
