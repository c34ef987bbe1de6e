"""Animals, what sensors notice of them, and what UAVs collect."""

from sim.trace.events.kinds import Kind, Reason

ANIMAL = Kind(
    "animal",
    "An animal set out in a straight line from (x, y), to reach (to_x, to_y) at until_us. At "
    "times that no such leg covers, it is absent.",
    animal=int,
    x=float,
    y=float,
    to_x=float,
    to_y=float,
    until_us=int,
)
EVENT = Kind(
    "event",
    "An animal, truly at (x, y), entered a cell or stayed in it for another period.",
    event=int,
    animal=int,
    cell=int,
    x=float,
    y=float,
    entered=bool,
)
SENSED = Kind("sensed", "The node's sensor noticed an event.", event=int)
PICKED_UP = Kind(
    "picked_up",
    "The UAV took a report from the head `peer`. The report places its animal at (x, y).",
    packet=int,
    peer=int,
    x=float,
    y=float,
)
VISIT = Kind(
    "visit",
    "The UAV reached the cell that it had chosen. `answered` is false if no head was heard there.",
    cell=int,
    answered=bool,
)
FLIGHT = Kind(
    "flight",
    "The UAV is now cruising, hovering, landed or fallen, and draws power_w. It has used flight_j "
    "since the start, and has battery_j left.",
    state=str,
    power_w=float,
    flight_j=float,
    battery_j=float,
)
OVERFLOWED = Kind(
    "overflowed", "The head's buffer was full, so it forgot its oldest report.", packet=int
)
BRIEFED = Kind(
    "briefed",
    "The node learned from `peer` of so many sightings that other UAVs had collected.",
    peer=int,
    sightings=int,
)

BUFFER_FULL = Reason("buffer_full", "the head's buffer overflowed before a UAV came")
