"""The two columns that give a place: metres, or degrees."""

import polars as pl

from motefield.files.table import Columns, Table

MAX_COORDINATE_M = 1e8

COLUMNS: Columns = {
    "x": ("x", "x_m", "x_metres", "x_meters", "pos_x", "easting", "utm_easting", "utm_x"),
    "y": ("y", "y_m", "y_metres", "y_meters", "pos_y", "northing", "utm_northing", "utm_y"),
    "longitude": ("location_long", "longitude", "lon", "long", "lng", "longitude_deg", "lon_deg"),
    "latitude": ("location_lat", "latitude", "lat", "latitude_deg", "lat_deg"),
}
DEGREES, METRES = ("longitude", "latitude"), ("x", "y")


def axes(table: Table, *choices: tuple[str, str]) -> tuple[str, str]:
    """The pair of columns that the table has, or comes nearest to having; the first in a tie."""
    return max(choices, key=lambda names: sum(map(table.has, names)))


def coordinates(table: Table, names: tuple[str, str]) -> tuple[pl.Series, pl.Series]:
    if names == DEGREES:
        return (
            table.numbers("longitude", -180, 360, "degrees"),
            table.numbers("latitude", -90, 90, "degrees"),
        )
    x, y = (table.numbers(name, -MAX_COORDINATE_M, MAX_COORDINATE_M, "m") for name in METRES)
    return x, y


def refuse_degrees(table: Table, x: pl.Series, y: pl.Series, least_span_m: float) -> None:
    """Stops if "metres" would fit on the globe, and span too little to be metres."""
    span = max(
        (axis - axis.min()).to_numpy().max(initial=0) for axis in (x.drop_nulls(), y.drop_nulls())
    )
    if 0 < span < least_span_m and (x.abs() <= 180).all() and (y.abs() <= 180).all():
        table.refuse(
            x.is_not_null(),
            "x",
            f"looks like degrees, since all places are within {span:.2g} of each other. Call the "
            "columns longitude and latitude, or give metres",
        )
