import gzip
import math

import pytest

from motefield import InputError, read_testbed

HEAD = (
    '{"start_date": "2020-01-01T00:00:00.0", "stop_date": "2020-01-01 01:00:00", "node_count": 2}\n'
    "datetime,src,dst,channel,mean_rssi,pdr,tx_count\n"
)


@pytest.fixture
def write(tmp_path):
    def write(text):
        (file := tmp_path / "trace.k7").write_text(text)
        return file

    return write


def read(write, rows, head=HEAD, **options):
    return read_testbed(None, write(head + rows), **{"mirror": False} | options)


def state(table, t_s, sender, receiver, channel):
    """The RSSI and the delivery that hold, or None for silence."""
    rows = [
        row
        for row in sorted(table.change_rows.tolist(), key=lambda row: row[0])
        if row[0] <= t_s and row[1:3] == [sender, receiver]
        if math.isnan(row[3]) or row[3] == channel
    ]
    return None if not rows or math.isnan(rows[-1][4]) else tuple(rows[-1][4:])


def test_the_quirks_of_published_traces(write, caplog):
    field, table = read(
        write,
        "2020-01-01T00:30:00.000Z,2,10,11.0,-80,0.5,100\n"
        "2020-01-01 00:10:00,2,10,11,-70,1.0,\n"
        "2020-01-01 00:10:00,2,10,11,-70,1.0,\n"
        "2020-01-01T00:20:00,2.0,10,12,,0.25,100\n"
        "2020-01-01T00:40:00,2,10,12,,0,100\n"
        "2020-01-01T00:40:00,,,12,-50,1,100\n"
        "2020-01-01T00:50:00,10,2,13,-60,0.9,100\n",
    )
    assert field.names == ["2", "10"]
    assert not field.has_positions
    assert (table.repeat_s, table.measured_channels) == (3600, [11, 12, 13])
    on_11 = [state(table, t_s, 0, 1, 11) for t_s in (0, 1799, 1800)]
    assert on_11 == [(-70, 1), (-70, 1), (-80, 0.5)]
    assert [state(table, t_s, 0, 1, 12) for t_s in (0, 2400)] == [(-75, 0.25), None]
    assert [state(table, 0, 1, 0, channel) for channel in (11, 13)] == [None, (-60, 0.9)]
    assert "without a tx or an rx (row 8)" in caplog.text
    assert "no RSSI (1)" in caplog.text
    assert "differ" not in caplog.text


def test_an_empty_channel_is_every_channel(write):
    _, table = read(
        write,
        "2020-01-01 00:30:00,0,1,12,-50,1,\n2020-01-01 00:20:00,0,1,,-60,1,\n"
        "2020-01-01 00:10:00,0,1,11,-70,1,\n",
    )
    assert table.measured_channels is None
    found = [[state(table, t_s, 0, 1, c)[0] for c in (11, 12, 13)] for t_s in (0, 1200, 1800)]
    assert found == [[-70, -60, -60], [-60, -60, -60], [-60, -50, -60]]


def test_of_rows_that_clash_the_last_holds(write, caplog):
    _, table = read(write, "2020-01-01,0,1,11,-50,1,\n2020-01-01,0,1,11,-60,0.5,\n")
    assert state(table, 0, 0, 1, 11) == (-60, 0.5)
    assert "the last holds" in caplog.text


def test_directions_that_were_not_in_use_are_mirrored(write, caplog):
    rows = "2020-01-01 00:00:00,0,1,11,-50,1,\n2020-01-01 00:10:00,0,1,11,-60,0.5,\n"
    _, table = read(write, rows, mirror=None)
    assert [state(table, t_s, 1, 0, 11) for t_s in (0, 600)] == [(-50, 1), (-60, 0.5)]
    assert "1 of 1 links have no reverse" in caplog.text
    _, table = read(write, rows + "2020-01-01,1,0,11,,0,\n", mirror=True)
    assert state(table, 0, 1, 0, 11) is None


def test_a_packed_trace_is_known_by_its_first_line(tmp_path):
    file = tmp_path / "links.gz"
    file.write_bytes(gzip.compress(f"{HEAD}2020-01-01,0,1,11,-50,1,\n".encode()))
    assert read_testbed(None, file)[1].repeat_s == 3600


@pytest.mark.parametrize(
    ("head", "row", "message"),
    [
        (HEAD, "soon,0,1,11,-50,1,", "row 3: datetime 'soon' is not a date"),
        (HEAD, "2020-01-01,0,1,11.5,-50,1,", "row 3: channel '11.5' is not a whole number"),
        (HEAD, "2020-01-01,0,1,11,-50,80,", "row 3: pdr '80' is impossible"),
        (HEAD[1:], "2020-01-01,0,1,11,-50,1,", "row 1: a k7 file starts with one line of JSON"),
        (HEAD.replace("2020-01-01T", "x"), "2020-01-01,0,1,11,-50,1,", "row 1: start_date"),
    ],
)
def test_bad_traces(write, head, row, message):
    with pytest.raises(InputError, match=message):
        read(write, row, head)


def test_grenoble(data):
    if not (file := data / "k7" / "grenoble.k7.gz").exists():
        pytest.skip("the trace is absent")
    field, table = read_testbed(None, file)
    assert field.names == [str(node) for node in range(50)]
    assert (len(table.links), table.measured_channels) == (477, list(range(11, 27)))
    assert table.repeat_s == pytest.approx(48 * 3600, rel=0.01)
