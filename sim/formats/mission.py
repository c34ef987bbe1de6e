"""Flown routes as MAVLink missions: QGroundControl's .plan, and the plain QGC WPL 110."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.analysis.collection import uav_paths
from sim.formats.projection import Projection
from sim.settings import InputError
from sim.trace.run import US_PER_S, Run

WAYPOINT, LAND, TAKE_OFF, CHANGE_SPEED = 16, 21, 22, 178  # MAV_CMD
ABOVE_SEA, NO_PLACE, ABOVE_HOME = 0, 2, 3  # MAV_FRAME
GROUND_SPEED, UNCHANGED = 1, -1
GENERIC_AUTOPILOT, QUADROTOR = 0, 2
ANY_YAW = None  # 0 would turn the UAV north at every waypoint
MOST_ITEMS = 500  # what small autopilots hold
MOST_STOPS = MOST_ITEMS - 5  # beside home, take-off, speed, return and landing

log = logging.getLogger("motefield")


class Item(NamedTuple):
    command: int
    frame: int
    parameters: tuple[float, float, float, float | None] = (0, 0, 0, ANY_YAW)
    place: tuple[float, float, float] = (0, 0, 0)  # latitude, longitude and altitude


class Mission(NamedTuple):
    home: tuple[float, float, float]
    speed_m_s: float
    items: Sequence[Item]


def mission_texts(run: Run, file: str | Path) -> dict[Path, str]:
    """What to write for each flight, in the format that the extension names.

    The first goes to `file`, the next to route-2.plan, and another UAV's to route-uav2.plan,
    route-uav2-2.plan and so on.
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
    texts = {}
    for uav, (node, path) in enumerate(paths.items(), 1):
        missions = _flown(run, node, path)
        stem = file.stem + f"-uav{uav}" * (uav > 1)
        for number, mission in enumerate(missions, 1):
            name = file.with_stem(stem + f"-{number}" * (number > 1))
            texts[name] = _WRITERS[file.suffix.lower()](mission)
        if (stale := file.with_stem(f"{stem}-{len(missions) + 1}")).exists():
            log.warning(f"{stale} is not part of this export.")
    return texts


def _flown(run: Run, node: int, path: NDArray[np.float64]) -> list[Mission]:
    """A mission for each sortie, since autopilots do not take off again. A hover is a hold."""
    uav = next(uav for uav in run.world["uavs"] if uav["node"] == node)
    moved = np.hypot(*np.diff(path[:, 1:], axis=0).T) > 1e-3
    arrivals, departures = path[np.append(True, moved)], path[np.append(moved, True)]
    longitudes, latitudes = Projection(run.world["crs"]).to_degrees(*arrivals[:, 1:].T)
    places = np.column_stack([latitudes, longitudes]).round(7).tolist()
    landings_s = run.events("flight").filter(node=node, state="landed")["t_us"] / US_PER_S
    lands = np.isin(np.arange(len(places)), np.searchsorted(departures[:, 0], landings_s))
    holds_s = (departures[:, 0] - arrivals[:, 0]).round(1).tolist()
    sorties: list[list[Item]] = [[]]
    for stop, (place, hold_s) in enumerate(zip(places, holds_s, strict=True)):
        if lands[stop]:
            sorties.append([])
        elif stop or hold_s:
            above = (*place, uav["altitude_m"])
            sorties[-1].append(Item(WAYPOINT, ABOVE_HOME, (hold_s, 0, 0, ANY_YAW), above))
    if max(map(len, sorties)) > MOST_STOPS:
        log.warning(
            f"A sortie has {max(map(len, sorties)):,} waypoints, and a mission may have "
            f"{MOST_ITEMS} items. It is split into flights that each start and end at home."
        )
    parts = [
        stops[n : n + MOST_STOPS] for stops in sorties for n in range(0, len(stops), MOST_STOPS)
    ]
    return [_from_home(stops, places[0], uav) for stops in parts or [[]]]


def _from_home(stops: Sequence[Item], place: Sequence[float], uav: Mapping[str, float]) -> Mission:
    latitude, longitude = place
    home, above_home = (latitude, longitude, 0), (latitude, longitude, uav["altitude_m"])
    items = [
        Item(TAKE_OFF, ABOVE_HOME, place=above_home),
        Item(CHANGE_SPEED, NO_PLACE, (GROUND_SPEED, uav["speed_m_s"], UNCHANGED, 0)),
        *stops,
        Item(WAYPOINT, ABOVE_HOME, place=above_home),
        Item(LAND, ABOVE_HOME, place=home),
    ]
    return Mission(home, uav["speed_m_s"], items)


def _waypoints(mission: Mission) -> str:
    """Ground stations take row 0 as home, so it is one. The format has no empty yaw."""
    rows = (
        (index, int(index == 0), item.frame, item.command, *item.parameters, *item.place, 1)
        for index, item in enumerate(
            [Item(WAYPOINT, ABOVE_SEA, place=mission.home), *mission.items]
        )
    )
    lines = ("\t".join(np.format_float_positional(v or 0, trim="-") for v in row) for row in rows)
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
