"""What nodes believe about their positions."""

from sim.trace.events.kinds import Kind

ESTIMATE = Kind(
    "estimate", "The node's new estimate of its own position.", x=float, y=float, sigma_m=float
)
PROMOTED = Kind("promoted", "The node became a reference for others.")
UNLOCALIZED = Kind("unlocalized", "The node has no position, for this reason.", reason=str)
