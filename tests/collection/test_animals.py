import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pyproj
import pytest
from hypothesis import given as forall
from hypothesis import strategies as st

from motefield import Grid, InputError, Track
from motefield.building.tracked import busiest_window
from motefield.files.projection import Projection

HOUR = 3600
START = datetime(2020, 1, 1, tzinfo=UTC)


def events(run):
    return run.events("event").select(pl.col("t_us") / 1e6, "cell", "entered").rows()


def test_an_event_is_an_entry_or_another_period_of_a_stay(watch):
    run = watch([(0, 2000, 100), (4000, 2000, 100), (5000, 3000, 100), (7000, 3000, 100)], uavs=0)
    assert events(run) == [
        (0, 0, True),
        (1800, 0, False),
        (3600, 0, False),
        (4500, 1, True),
        (6300, 1, False),
    ]


def test_an_absent_or_departed_animal_causes_nothing(watch):
    points = np.array([(100, 100)] * 4 + [(-100, 100), (-100, 100)], float)
    times = np.array([0, 1000, 9000, 9500, 9700, 20_000], float)
    run = watch(Track("a", times, points, np.arange(5) == 1), uavs=0)
    assert events(run) == [(0, 0, True), (9000, 0, True)]


def test_entries_match_a_walk_sampled_every_second(watch):
    random = np.random.default_rng(1)
    rows = np.column_stack([np.arange(30) * 1000, random.uniform(-2000, 12_000, (30, 2))])
    t_s = np.arange(0.005, 29_000, 0.1)
    x, y = (np.interp(t_s, rows[:, 0], axis) // 2500 for axis in rows[:, 1:].T)
    cells = np.where((x >= 0) & (x < 4) & (y >= 0) & (y < 4), 4 * y + x, -1)
    entries = (np.diff(cells, prepend=-1) != 0) & (cells >= 0)
    found = watch(rows, uavs=0).events("event").filter("entered")
    assert found["cell"].to_list() == cells[entries].tolist()
    assert found["t_us"].to_numpy() / 1e6 == pytest.approx(t_s[entries], abs=0.1)


def test_random_stay_reports_are_a_poisson_process_of_the_same_rate(watch):
    run = watch([(0, 9, 9), (4e6, 9, 9)], uavs=0, stay_reports="random", duration_s=4e6)
    gaps_s = np.diff(run.events("event")["t_us"]) / 1e6
    assert (gaps_s.mean(), gaps_s.std()) == pytest.approx((1800, 1800), rel=0.08)


def test_the_herd_depends_on_its_seed_alone(run):
    def walk(**settings):
        paths = run("patrol", **{"planner": "tsp", "duration_s": 60_000} | settings)
        return paths.events("event").filter(pl.col("t_us") < 5e10).drop("event").rows()

    assert walk() == walk(planner="random", uavs=2, duration_s=90_000) != walk(seed=2)
    assert walk(seed=3, herd_seed=7) == walk(seed=4, herd_seed=7)


def test_the_edge_of_the_field_belongs_to_it():
    grid = Grid(4, (10, 20, 50, 60))
    assert grid.cell_at([(10, 20), (50, 60), (50.1, 60), (21, 51)]).tolist() == [0, 15, -1, 13]
    assert grid.cell_at(grid.centres).tolist() == list(range(16))


@forall(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20)), min_size=1), st.integers(1, 40))
def test_no_window_is_busier_than_the_one_taken(spans, length):
    legs = np.array([(start, start + span) for start, span in spans], float)

    def covered(start):
        return np.diff(legs.clip(start, start + length)).sum()

    assert covered(busiest_window(legs, length)) == max(map(covered, range(-40, 71)))


def fixes(animal, hours, x, y):
    return [f"{animal},{START + timedelta(hours=h):%Y-%m-%d %H:%M},{x},{y}" for h in hours]


@pytest.fixture
def reserve(tmp_path):
    """Three animals together on the date line, on the third day, and one far away all week."""
    rows = [
        "animal,time,longitude,latitude",
        *fixes("loner", range(168), 178.0, -17.0),
        *fixes("a", range(48, 73), 179.98, -16.8),
        *fixes("b", range(48, 73), -179.97, -16.8),
        *fixes("c", [*range(48, 55), *range(66, 73)], 179.99, -16.76),
    ]
    file = tmp_path / "reserve.csv.gz"
    file.write_bytes(gzip.compress("\n".join(rows).encode()))
    return file


def test_the_busiest_window_and_place_are_taken_and_named(run, reserve, caplog):
    day = run("patrol", tracks_file=reserve, duration_s=24 * HOUR, uavs=0)
    assert day.world["animals"]["start"] == "2020-01-03T00:00:00Z"
    assert day.world["animals"]["names"] == ["a", "b", "c"]
    assert "2020-01-03T00:00:00Z" in caplog.text and "a, b, c" in caplog.text
    first = day.events("event").filter(t_us=0).sort("animal")
    apart_m = pyproj.Geod(ellps="WGS84").inv(179.98, -16.8, -179.97, -16.8)[2]
    assert first["x"][1] - first["x"][0] == pytest.approx(apart_m, abs=0.5)
    longitudes, _ = Projection(day.world["crs"]).to_degrees(first["x"], first["y"])
    assert longitudes == pytest.approx([179.98, -179.97, 179.99])
    assert day.events("event")["animal"].value_counts(sort=True)["count"].to_list() == [48, 48, 24]


def test_a_chosen_start_is_kept_and_an_empty_window_refused(run, reserve):
    early = run(
        "patrol", tracks_file=reserve, tracks_start="2020-01-01T05:00+02:00", duration_s=HOUR
    )
    assert early.world["animals"]["start"] == "2020-01-01T03:00:00Z"
    assert early.world["animals"]["names"] == ["loner"]
    with pytest.raises(InputError, match="fixes run from 2020-01-01"):
        run("patrol", tracks_file=reserve, tracks_start="2021-01-01")
    with pytest.raises(InputError, match="needs a tracks_file"):
        run("patrol", tracks_start="2021-01-01")


def test_tracks_in_metres_get_the_field_laid_over_them(run, tmp_path):
    file = tmp_path / "utm.csv"
    rows = [*fixes("a", range(3), 500_000, 7e6), *fixes("b", range(3), 509_000, 7e6)]
    file.write_text("\n".join(["animal,time,x,y", *rows]))
    laid = run("patrol", tracks_file=file, duration_s=HOUR, uavs=0)
    assert laid.events("event").filter(t_us=0).select("x", "y").rows() == [
        (500, 5000),
        (9500, 5000),
    ]
    assert laid.world["crs"] is None


def test_a_field_with_a_place_on_earth_stays_there(run, reserve, tmp_path):
    nodes = tmp_path / "nodes.csv"
    corners = [f"n{x}{y},{178 + x / 200},{-17 + y / 200},1" for x in (-1, 1) for y in (-1, 1)]
    nodes.write_text("\n".join(["id,longitude,latitude,anchor", *corners]))
    fixed = run("wildlife", nodes_file=nodes, tracks_file=reserve, duration_s=600, uavs=0)
    assert fixed.world["animals"]["names"] == ["loner"]


@pytest.mark.parametrize("name", ["kruger_buffalo.csv", "athi_wildebeest.csv", "guillemot.gpx"])
def test_real_tracks_run(run, data, name):
    real = run("patrol", tracks_file=data / "tracks" / name, planner="tsp", duration_s=36_000)
    assert real.summary["events"] >= 15
    assert real.summary["voi_share"] == pytest.approx(0.3, abs=0.15)
