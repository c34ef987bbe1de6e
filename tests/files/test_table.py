import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motefield.files.table import read_table
from motefield.files.text import read_text
from sim.settings import InputError

COLUMNS = {"id": ("id",), "x": ("x", "x_m"), "on": ("on",)}
CLEAN = "id,x,on\n007,1.5,1\nZoë,-20.25,0\n00:1B:44:11,3,1\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": GERMAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "tabs and decimal commas": GERMAN.replace(";", "\t").encode(),
    "quoted decimal commas": 'id,x,on\n007,"1,5",1\nZoë,"-20,25",0\n00:1B:44:11,3,1'.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "decomposed accent": CLEAN.replace("ë", "e\u0308").encode(),
    "headers": CLEAN.replace("id,x,on", " ID , X (m),On ").encode(),
    "title": f"Hall 3, east; id list\nExported:,today\n\n{CLEAN}".encode(),
    "Excel's hint": f"sep=;\n{GERMAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "spaces and quotes": CLEAN.replace(",1.5", ', "1.5"').encode(),
    "words": CLEAN.replace(",1\n", ",WAHR\n", 1).replace(",0\n", ",No\n").encode(),
    "typography": CLEAN.replace("-", "\u2212").replace(",3,", ",\uff13\u00a0,").encode(),
    "two logs joined": CLEAN.replace("Zoë", "id,x,on\n# second day\nZoë").encode(),
    "a row of units": CLEAN.replace("on\n", "on\n,[m],\n").encode(),
    "units in cells": CLEAN.replace("1.5", "1.5 m").encode(),
    "totals": f"{CLEAN}Total,-15.75,2\n".encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, columns)

    return read


def values(table):
    return list(
        zip(table.labels("id"), table.numbers("x", -1e7, 1e7, "m"), table.flags("on"), strict=True)
    )


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, how, packed):
    table = read(gzip.compress(SAVED[how]), name="t.CSV.GZ") if packed else read(SAVED[how])
    assert values(table) == [("007", 1.5, True), ("Zoë", -20.25, False), ("00:1B:44:11", 3, True)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("id,x,on\n\n", "no rows below"),
        ("Title\n\nid,x,on\n\na,1,1\n\nb,about 2,1\n", "t.csv, row 7: x 'about 2' is not a number"),
        ("id,x,on\na,inf,1\n", "row 2: x 'inf' is impossible"),
        ("id,x,on\na,1,perhaps\n", "row 2: on 'perhaps' is neither"),
        ("id,x,on\na,1,1\nb,1,5,1\n", "row 3: it has more cells than the header's 3"),
        ('id,x,on\na,"1,234",1\n', "row 2: x '1,234' is ambiguous"),
        ("id;x;y\na;1.234;2,5\n", "row 2: x '1.234' is ambiguous"),
        ("id;x\na;1,5\nb;2.5\nc;1,234\n", "row 4: x '1,234' is ambiguous"),
        ("id,x,X\na,1,2\n", "row 1: two columns are called 'x'"),
        ('id,x,on\na,1,1\n"b,2,1\nc,3,1\n', "row 3: a quotation mark"),
        (b"id,x\n\x81\x8d\x8f,1\n", "is not text"),
    ],
)
def test_a_fault_names_file_row_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        values(read(content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id;x\na;1,234\n", [1.234]),
        ("id;x\na;1.234\n", [1.234]),
        ("id;x\na;1.234\nb;1.234,5\n", [1234, 1234.5]),
        ('id,x\na,"1,234"\nb,"1,234.5"\n', [1234, 1234.5]),
        ("id;x\na;1\u202f234,5\nb;n/a\nc;NaN\n", [1234.5, None, None]),
        ("id;x\na;1,5\nb;2.5\n", [1.5, 2.5]),
    ],
)
def test_the_column_settles_its_decimal_mark(read, content, expected):
    assert read(content).numbers("x", 0, 1e4).to_list() == expected


@given(
    numbers=st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5),
    dialect=st.sampled_from([",.", ";.", ";,", "\t."]),
)
def test_any_number_survives_any_dialect(tmp_path_factory, numbers, dialect):
    file = tmp_path_factory.getbasetemp() / "numbers.csv"
    separator, mark = dialect
    rows = [f"a{separator}{number!r}".replace(".", mark) for number in numbers]
    file.write_text("\n".join([f"id{separator}x", *rows]))
    assert read_table(file, COLUMNS).numbers("x", -1e6, 1e6).to_list() == numbers


def test_without_known_columns_all_is_text(read):
    cases = read("My cases\n\nrouter;rate_hz;label\nhops;0,5;007\na.py:B;2;x, y\n", None).texts()
    assert cases.columns == ["router", "rate_hz", "label"]
    assert cases.rows() == [("hops", "0.5", "007"), ("a.py:B", "2", "x, y")]
    assert read("rate_hz\n0,5\n2\n", None).texts().rows() == [("0.5",), ("2",)]


def test_rows_left_out_are_counted_aloud(read, caplog):
    read(CLEAN).without(pl.Series([False, True, True]), "of no use")
    assert "t.csv: left out 2 rows of no use (the first is row 3)" in caplog.text


@pytest.mark.parametrize("name", ["big.csv", "big.csv.gz"])
def test_the_limit_counts_unpacked_bytes(tmp_path, name):
    content = b"0" * 2_000_000
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    assert len(read_text(tmp_path / name, 2_000_000)) == 2_000_000
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        read_text(tmp_path / name, 1_000_000)


def test_what_cannot_be_read_is_bad_input(tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    for name in "absent.csv", "cut.csv.gz", "sheet.xlsx", "":
        with pytest.raises(InputError, match=tmp_path.name):
            read_table(tmp_path / name)
