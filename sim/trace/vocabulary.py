"""The built-in event kinds and reasons, gathered from their declarations."""

from sim.trace.events import collection, localization, packets, radio, routing, world
from sim.trace.events.kinds import Kind, Reason

_DECLARED = [
    value
    for module in (world, radio, packets, localization, routing, collection)
    for value in vars(module).values()
]
KINDS = [value for value in _DECLARED if isinstance(value, Kind)]
REASONS = [value for value in _DECLARED if isinstance(value, Reason)]
