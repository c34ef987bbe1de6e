"""MAVLink missions: QGroundControl's .plan, and the plain QGC WPL 110."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

WAYPOINT, LAND, TAKE_OFF, CHANGE_SPEED = 16, 21, 22, 178  # MAV_CMD
ABOVE_SEA, NO_PLACE, ABOVE_HOME = 0, 2, 3  # MAV_FRAME
GROUND_SPEED, UNCHANGED = 1, -1
GENERIC_AUTOPILOT, QUADROTOR = 0, 2
ANY_YAW = None  # 0 would turn the UAV north at every waypoint
MOST_ITEMS = 500  # what small autopilots hold
MOST_STOPS = MOST_ITEMS - 5  # beside home, take-off, speed, return and landing


class Item(NamedTuple):
    command: int
    frame: int
    parameters: tuple[float, float, float, float | None] = (0, 0, 0, ANY_YAW)
    place: tuple[float, float, float] = (0, 0, 0)  # latitude, longitude and altitude


class Mission(NamedTuple):
    home: tuple[float, float, float]
    speed_m_s: float
    items: Sequence[Item]


def from_home(stops: Sequence[Item], place: Sequence[float], uav: Mapping[str, float]) -> Mission:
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


WRITERS: dict[str, Callable[[Mission], str]] = {
    ".plan": _plan,
    ".waypoints": _waypoints,
    ".txt": _waypoints,
}
