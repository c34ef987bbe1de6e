"""All that a protocol may know of the simulator: its node's handle."""

from sim.node.devices import Flight, Handover, Packets, Stimulus
from sim.node.handle import Handler, Node, Process
from sim.node.network import Network
from sim.node.protocol import Protocol, Shared
from sim.node.timer import Timer

__all__ = [
    "Flight",
    "Handler",
    "Handover",
    "Network",
    "Node",
    "Packets",
    "Process",
    "Protocol",
    "Shared",
    "Stimulus",
    "Timer",
]
