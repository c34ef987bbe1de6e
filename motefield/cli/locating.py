"""`locate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from motefield.cli.common import JsonOption, print_summary


def locate(
    nodes_file: Annotated[
        Path, typer.Argument(metavar="NODES.csv", help="id, x, y, anchor and perhaps z.")
    ],
    rssi_file: Annotated[Path, typer.Argument(metavar="RSSI.csv", help="tx, rx and rssi_dbm.")],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="joint, or any localizer of the simulation.")
    ] = "joint",
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of distance_m and rssi_dbm.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="By default the table is printed.")
    ] = None,
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE.png", help="By default beside --out.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the method's random draws.")] = 1,
    as_json: JsonOption = False,
) -> None:
    """Find nodes' positions from a log of signal strengths."""
    from motefield.files.csv_out import write_csv
    from motefield.locating.locate import locate

    located = locate(
        nodes_file,
        rssi_file,
        method,
        calibration=calibration,
        out=out,
        map_file=map_file,
        seed=seed,
    )
    if out or as_json:
        print_summary(located.summary, as_json=as_json)
    else:
        write_csv(located.nodes, sys.stdout.buffer)
