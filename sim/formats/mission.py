"""Flown routes as MAVLink missions: QGroundControl's .plan, and the plain QGC WPL 110."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.analysis.collection import uav_paths
from sim.formats.projection import Projection
from sim.settings import InputError
from sim.trace.run import US_PER_S, Run

WAYPOINT, LAND, TAKE_OFF, DELAY, CHANGE_SPEED = 16, 21, 22, 93, 178  # MAV_CMD
ABOVE_SEA, NO_PLACE, ABOVE_HOME = 0, 2, 3  # MAV_FRAME
GROUND_SPEED, UNCHANGED = 1, -1
GENERIC_AUTOPILOT, QUADROTOR = 0, 2


class Item(NamedTuple):
    command: int
    frame: int
    parameters: tuple[float, float, float, float] = (0, 0, 0, 0)
    place: tuple[float, float, float] = (0, 0, 0)  # latitude, longitude and altitude


class Mission(NamedTuple):
    home: tuple[float, float, float]
    speed_m_s: float
    items: Sequence[Item]


def mission_texts(run: Run, file: str | Path) -> dict[Path, str]:
    """What to write for each UAV, in the format that the extension names.

    The first UAV's goes to `file`, and the others' beside it, as route-uav2.plan and so on.
    """
    file = Path(file)
    if file.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{file}: a mission's name ends in .plan (QGroundControl), or in .waypoints or .txt "
            "(QGC WPL 110)."
        )
    paths = uav_paths(run)
    if not paths:
        raise InputError(f"{run.folder} has no UAV, and so no route to export.")
    if not run.world["crs"]:
        raise InputError(
            f"The field of {run.folder} has no place on Earth. Run with a tracks_file or a "
            "nodes_file that has latitudes and longitudes."
        )
    names = [file, *(file.with_stem(f"{file.stem}-uav{n + 1}") for n in range(1, len(paths)))]
    return {
        name: _WRITERS[file.suffix.lower()](_flown(run, node, path))
        for name, (node, path) in zip(names, paths.items(), strict=True)
    }


def _flown(run: Run, node: int, path: NDArray[np.float64]) -> Mission:
    """Each hover is a hold, and each recharge a landing. The mission ends by flying home."""
    uav = next(uav for uav in run.world["uavs"] if uav["node"] == node)
    moved = np.hypot(*np.diff(path[:, 1:], axis=0).T) > 1e-3
    arrivals, departures = path[np.append(True, moved)], path[np.append(moved, True)]
    longitudes, latitudes = Projection(run.world["crs"]).to_degrees(*arrivals[:, 1:].T)
    places = np.column_stack([latitudes, longitudes]).round(7).tolist()
    landings_s = run.events("flight").filter(node=node, state="landed")["t_us"] / US_PER_S
    lands = np.isin(np.arange(len(places)), np.searchsorted(departures[:, 0], landings_s))
    latitude, longitude = places[0]
    home, above_home = (latitude, longitude, 0), (latitude, longitude, uav["altitude_m"])
    landing = [Item(WAYPOINT, ABOVE_HOME, place=above_home), Item(LAND, ABOVE_HOME, place=home)]
    start = [
        Item(TAKE_OFF, ABOVE_HOME, place=above_home),
        Item(CHANGE_SPEED, NO_PLACE, (GROUND_SPEED, uav["speed_m_s"], UNCHANGED, 0)),
    ]
    items = list(start)
    holds_s = (departures[:, 0] - arrivals[:, 0]).round(1).tolist()
    for stop, (place, hold_s) in enumerate(zip(places, holds_s, strict=True)):
        if lands[stop] and stop < len(places) - 1:
            pause = Item(DELAY, NO_PLACE, (hold_s, UNCHANGED, UNCHANGED, UNCHANGED))
            items += [*landing, pause, *start]
        elif not lands[stop] and (stop or hold_s):
            items.append(Item(WAYPOINT, ABOVE_HOME, (hold_s, 0, 0, 0), (*place, uav["altitude_m"])))
    return Mission(home, uav["speed_m_s"], [*items, *landing])


def _waypoints(mission: Mission) -> str:
    """Ground stations take row 0 as home, so it is one."""
    rows = (
        (index, int(index == 0), item.frame, item.command, *item.parameters, *item.place, 1)
        for index, item in enumerate(
            [Item(WAYPOINT, ABOVE_SEA, place=mission.home), *mission.items]
        )
    )
    lines = ("\t".join(np.format_float_positional(v, trim="-") for v in row) for row in rows)
    return "\n".join(["QGC WPL 110", *lines, ""])


def _plan(mission: Mission) -> str:
    items = []
    for number, item in enumerate(mission.items, 1):
        entry: dict[str, Any] = {
            "type": "SimpleItem",
            "autoContinue": True,
            "command": item.command,
            "doJumpId": number,
            "frame": item.frame,
            "params": [*item.parameters, *item.place],
        }
        if item.frame == ABOVE_HOME:
            entry |= {"Altitude": item.place[2], "AltitudeMode": 1, "AMSLAltAboveTerrain": None}
        items.append(entry)
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "QGroundControl",
        "geoFence": {"circles": [], "polygons": [], "version": 2},
        "rallyPoints": {"points": [], "version": 2},
        "mission": {
            "version": 2,
            "firmwareType": GENERIC_AUTOPILOT,
            "vehicleType": QUADROTOR,
            "cruiseSpeed": mission.speed_m_s,
            "hoverSpeed": mission.speed_m_s,
            "globalPlanAltitudeMode": 1,
            "plannedHomePosition": mission.home,
            "items": items,
        },
    }
    return json.dumps(plan, indent=1) + "\n"


_WRITERS: dict[str, Callable[[Mission], str]] = {
    ".plan": _plan,
    ".waypoints": _waypoints,
    ".txt": _waypoints,
}
