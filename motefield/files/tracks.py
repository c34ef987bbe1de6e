"""Animals' tracks: Movebank exports, other tables of fixes, and GPX."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from motefield.files import places
from motefield.files.table import Columns, Table, read_table
from motefield.files.text import read_text
from motefield.files.times import read_times
from sim.settings import InputError

MAX_GPX_BYTES = 50_000_000

_OUTLIER_FLAGS = tuple(f"{by}_marked_outlier" for by in ("import", "algorithm", "manually"))
_COLUMNS: Columns = {
    # One animal can wear several tags in turn, and one tag several animals.
    "animal": (
        *("individual_local_identifier", "animal_id", "animal", "animal_name", "individual"),
        *("individual_id", "individual_name", "name", "id", "track_id", "track"),
        *("tag_local_identifier", "tag_id", "tag", "collar_id", "collar", "device_id"),
    ),
    "time": (
        *("timestamp", "datetime", "timestamp_utc", "datetime_utc", "time", "time_utc"),
        *("utc_time", "t", "time_s", "t_s", "seconds", "date"),
    ),
    "date": ("date", "date_utc", "utc_date"),
    "visible": ("visible",),
    **{flag: (flag,) for flag in (*_OUTLIER_FLAGS, "manually_marked_valid")},
    **places.COLUMNS,
}


@dataclass(frozen=True)
class Tracks:
    """`fixes` has animal, time (UTC), x and y, in order of animal and time, one fix at a time.

    If `geographic`, x is the longitude and y the latitude; otherwise they are metres.
    """

    fixes: pl.DataFrame
    geographic: bool


def read_tracks(file: str | Path) -> Tracks:
    """Animals' fixes from a Movebank export, any other table, or a GPX file."""
    file = Path(file)
    is_gpx = file.name.lower().removesuffix(".gz").endswith(".gpx")
    table = _gpx_table(file) if is_gpx else _with_whole_times(read_table(file, _COLUMNS))
    axes = places.axes(table, places.DEGREES, places.METRES)
    table.require(
        "animal", "time", *axes, hint="an animal, a time, and longitude and latitude or x and y"
    )
    table = table.without(~table.flags("visible"), "flagged as not visible")
    table = table.without(_are_outliers(table), "marked as outliers")
    x, y = places.coordinates(table, axes)
    if axes == places.METRES:
        places.refuse_degrees(table, x, y, least_span_m=3)
    animals = table.labels("animal")
    respelt = animals.is_first_distinct() & ~animals.str.to_lowercase().is_first_distinct()
    table.refuse(respelt, "animal", "differs from an earlier name in letter case only")
    fixes = pl.DataFrame({"animal": animals, "time": read_times(table, "time"), "x": x, "y": y})
    table = dataclasses.replace(table, cells=fixes)
    null_island = (pl.col("x") == 0) & (pl.col("y") == 0) & (axes == places.DEGREES)
    for unwanted, why in (
        (pl.col("x").is_null() | pl.col("y").is_null() | null_island, "without a position"),
        (pl.col("time").is_null(), "without a time"),
        (pl.col("animal").is_null(), "without an animal"),
        (~pl.struct("animal", "time").is_first_distinct(), "at a time that the animal already has"),
    ):
        table = table.without(table.cells.select(unwanted).to_series(), why)
    return Tracks(table.cells.sort("animal", "time"), geographic=axes == places.DEGREES)


def _are_outliers(table: Table) -> pl.Series:
    """Movebank's rule: any of its three flags excludes a fix, unless it is marked as valid."""
    flags = pl.DataFrame({flag: table.flags(flag) for flag in _OUTLIER_FLAGS}).fill_null(False)
    valid = table.flags("manually_marked_valid").fill_null(False)
    return flags.select(pl.any_horizontal(pl.all())).to_series() & ~valid


def _with_whole_times(table: Table) -> Table:
    """Joins a column of dates to one of times of day."""
    clocks = table.column("time")
    if not table.has("date", "time") or not clocks.str.contains(r"^\d\d?:").all():
        return table
    whole = (table.column("date") + " " + clocks).alias(table.headers["time"])
    return dataclasses.replace(table, cells=table.cells.with_columns(whole))


def _gpx_table(file: Path) -> Table:
    """A row for each point. A track's name is its animal; unnamed tracks are all one animal."""
    import gpxpy
    import gpxpy.gpx

    try:
        gpx = gpxpy.parse(read_text(file, MAX_GPX_BYTES).lstrip())
    except gpxpy.gpx.GPXException as error:
        raise InputError(f"{file} is not valid GPX: {error}.") from None
    unnamed = file.name[: file.name.lower().rindex(".gpx")]
    points = [
        (
            (track.name or "").strip() or unnamed,
            point.time and point.time.isoformat(),
            str(point.longitude),
            str(point.latitude),
        )
        for track in gpx.tracks
        for segment in track.segments
        for point in segment.points
    ]
    if not points:
        raise InputError(f"{file} has no track points.")
    names = ("animal", "time", *places.DEGREES)
    cells = pl.DataFrame(points, schema=dict.fromkeys(names, pl.String), orient="row")
    rows = pl.int_range(1, len(points) + 1, eager=True)
    return Table(file, cells, rows, headers={name: name for name in names}, row_word="point")
