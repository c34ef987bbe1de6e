"""Animals, what sensors notice of them, and what UAVs collect."""

from sim.trace.events.kinds import Kind

SENSED = Kind("sensed", "The node's sensor noticed an event.", event=int)
