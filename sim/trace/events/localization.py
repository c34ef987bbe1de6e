"""What nodes believe about their positions."""

from sim.trace.events.kinds import Kind, Reason

ESTIMATE = Kind(
    "estimate",
    "The node's new estimate of its own position; sigma_m is the RMS error that it expects. "
    "z is empty if it has no height.",
    x=float,
    y=float,
    sigma_m=float,
    z=float,
)
LOCATING = Kind(
    "locating",
    "The node's localizer began a computation, which keeps the processor busy for cpu_s.",
    cpu_s=float,
)
CALIBRATED = Kind(
    "calibrated",
    "What the node has learned of the channel.",
    rssi_at_1m_dbm=float,
    exponent=float,
    shadowing_db=float,
    fading_db=float,
)
PROMOTED = Kind("promoted", "The node became a reference for others.")
UNLOCALIZED = Kind("unlocalized", "The node has no position, for this reason.", reason=str)
BOUND = Kind(
    "bound",
    "The Cramér-Rao bound on the node's RMS error, from the true links. No node knows it.",
    sigma_m=float,
)

NO_ESTIMATE = Reason("no_estimate", "its localizer has made no estimate")
NO_REFERENCES = Reason("no_references", "it heard of no node with a position")
TOO_FEW_REFERENCES = Reason(
    "too_few_references", "it heard of fewer than three references, or four for a height"
)
AMBIGUOUS = Reason("ambiguous", "its references lie on a line, so a mirror point fits as well")
