import numpy as np
import pyproj
import pytest

from motefield import InputError, Uniform, field_of, read_testbed
from motefield.files.projection import Projection
from motefield.files.rssi import read_calibration
from sim.streams import Streams

NODES = "id,x,y,z,anchor\n007,10,20,1,yes\nAA:BB:CC:DD,40,20,2,no\nc,10,60,,\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="nodes.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_field_is_random_unless_there_is_a_file(write):
    assert isinstance(field_of(5, 2, 30), Uniform)
    assert field_of(5, 2, 30).bounds == (0, 0, 30, 30)
    field = field_of(5, 2, 30, write(NODES), {"sink": 1})
    layout = field.place(Streams(1))
    assert (field.nodes, field.anchors, field.roles) == (3, 1, {"sink": 1})
    assert layout.points.tolist() == [[10, 20, 1], [40, 20, 2], [10, 60, 1.5]]
    assert layout.names == ["007", "AA:BB:CC:DD", "c"]
    assert layout.roles == ["sensor", "sensor", "sink"]
    assert (layout.bounds, layout.crs) == ((10, 20, 40, 60), None)


def test_the_files_roles_come_first(write):
    file = write("id,x,y,anchor,role\na,0,0,0,Sink\nb,1,0,0,\nc,2,0,0,sensor\n")
    field = field_of(0, 0, 0, file, {"sink": 2, "router": 1})
    assert field.place(Streams(1)).roles == ["sink", "router", "sensor"]
    with pytest.raises(InputError, match="2 router"):
        field_of(0, 0, 0, file, {"router": 2})


@pytest.mark.parametrize(("east", "west"), [(5.01, 4.99), (-179.99, 179.99)])
def test_degrees_become_true_metres(write, east, west):
    field = field_of(0, 0, 0, write(f"id,lat,lon,anchor\na,60,{west},1\nb,60.01,{east},1\n"))
    step = field.points[1] - field.points[0]
    assert (step[:2] > 0).all()
    geodesic_m = pyproj.Geod(ellps="WGS84").inv(west, 60, east, 60.01)[2]
    assert np.linalg.norm(step) == pytest.approx(geodesic_m, abs=1e-3)
    back = Projection(field.crs).to_degrees(*field.points[:, :2].T)
    np.testing.assert_allclose(back, [[west, east], [60, 60.01]], atol=1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,y,anchor\na,0,0,1\na,1,1,0", "row 3: id 'a' is listed twice"),
        ("id,x,y,anchor\n,0,0,1", "row 2: id is empty"),
        ("id,x,y,anchor\na,0,,0", "row 2: y is missing"),
        ("id,x (cm),y (cm),anchor\na,0,0,0", "no column x and no column y"),
        ("id,x,y,anchor\na,5.001,45.001,1\nb,5.002,45.003,1", "looks like degrees"),
        ("id,lat,lon,anchor\na,45,5,1\nb,45,5.1,1\nc,5,45,0", "row 4: the node is .* km from"),
    ],
)
def test_bad_nodes(write, text, message):
    with pytest.raises(InputError, match=message):
        field_of(0, 0, 0, write(text))


def test_links_are_means_and_ids_survive_a_spreadsheet(write, caplog):
    rssi = write(
        "tx,rx,rssi_dbm,pdr\n7,aa-bb-cc-dd,-60,100%\n007,AA:BB:CC:DD,-70,0.8\n7.0,aabbccdd,,0\n"
        "c,7,-80,\nc,c,-20,1\nc,ghost,-50,1\n7,c,0,\n",
        "rssi.csv",
    )
    _, channel = read_testbed(write(NODES), rssi, mirror=False, fading_db=2)
    assert list(channel.links) == [(0, 1, -65, 0.6), (2, 0, -80, None)]
    assert channel.fading_db == 2
    for note in "lacks: ghost (row 7)", "to itself (row 6)", "missing or 0 (row 8)":
        assert note in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,007,65,1", "row 2: rssi_dbm '65' is impossible"),
        ("c,007,-65,85", "row 2: pdr '85' is impossible: it must be from 0 to 1"),
        ("x,y,-65,1", "only rows with ids that .*nodes.csv lacks: x, y"),
    ],
)
def test_bad_links(write, row, message):
    with pytest.raises(InputError, match=message):
        read_testbed(write(NODES), write(f"tx,rx,rssi_dbm,pdr\n{row}", "rssi.csv"))


def test_calibration(write):
    assert read_calibration(write("Distance (m);RSSI\n1,5;-40\n3;\n6;-60")).rows() == [
        (1.5, -40),
        (6, -60),
    ]
    for rows, message in ("1,-40\n1,-41", "one distance"), ("0,-40\n1,-41", "row 2: distance_m"):
        with pytest.raises(InputError, match=message):
            read_calibration(write(f"distance_m,rssi_dbm\n{rows}"))
