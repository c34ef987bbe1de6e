"""The truth about nodes, which the world records and no protocol can read."""

from sim.trace.events.kinds import Kind, Reason

PLACED = Kind(
    "placed",
    "The node's true position at the start, its battery if it has one, and its clock's drift.",
    x=float,
    y=float,
    z=float,
    anchor=bool,
    role=str,
    name=str,
    battery_j=float,
    drift_ppm=float,
)
MOVED = Kind(
    "moved",
    "The node set out in a straight line from (x, y), to reach (to_x, to_y) at until_us.",
    x=float,
    y=float,
    to_x=float,
    to_y=float,
    until_us=int,
)
ENERGY = Kind(
    "energy",
    "Since the start: the radio's time and energy in each state, the other consumers' energy, and "
    "what the sun gave.",
    listen_us=int,
    transmit_us=int,
    sleep_us=int,
    listen_j=float,
    transmit_j=float,
    sleep_j=float,
    processor_j=float,
    sensor_j=float,
    self_discharge_j=float,
    harvested_j=float,
)
DIED = Kind("died", "The node stopped.", reason=str)
RESTARTED = Kind("restarted", "The node started again, with its memory cleared.")
JAMMING = Kind(
    "jamming",
    "Steady interference at the node changed to this power, or ended: on this channel or, with "
    "none, on all that have no jammer of their own.",
    rssi_dbm=float,
    radio_channel=int,
)

BATTERY_EMPTY = Reason("battery_empty", "its battery ran out")
FAULT = Reason("fault", "the scenario made it fail")
