"""The life of application packets, as the ledger sees it."""

from sim.trace.events.kinds import Kind, Reason

GENERATED = Kind(
    "generated",
    "The node made a packet, for `peer` or else for any sink. `event` is what its sensor noticed, "
    "if anything. A packet that is `on_schedule` would have been due had the node been dead.",
    packet=int,
    peer=int,
    bytes=int,
    event=int,
    on_schedule=bool,
)
READING_MISSED = Kind(
    "reading_missed", "A reading or an event was due, and the node was dead.", event=int
)
HOP = Kind("hop", "The node took a copy of the packet from `peer`.", packet=int, peer=int, hops=int)
DISCARDED = Kind(
    "discarded", "The node gave up its copy; other copies may live on.", packet=int, reason=str
)
REACHED_HEAD = Kind(
    "reached_head",
    "The packet's first arrival at a cluster head; `peer` is its origin.",
    packet=int,
    peer=int,
    born_us=int,
    hops=int,
)
KEPT_LOCAL = Kind(
    "kept_local",
    "The packet was made at its own destination, so it says nothing about the network.",
    packet=int,
    born_us=int,
)
DELIVERED = Kind(
    "delivered",
    "The packet's first arrival at a destination; `peer` is its origin.",
    packet=int,
    peer=int,
    born_us=int,
    hops=int,
    bytes=int,
)
DROPPED = Kind(
    "dropped",
    "The last copy of an undelivered packet is gone; `peer` is its origin.",
    packet=int,
    peer=int,
    born_us=int,
    reason=str,
)

NODE_DIED = Reason("node_died", "the node that held it died")
NOT_TAKEN = Reason("not_taken", "it was sent on, but no node took it")
