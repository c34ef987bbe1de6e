"""Every public name. Import them from `motefield`."""

from motefield.cli import main
from motefield.parameters import (
    Anchors,
    BatteryJ,
    Choice,
    DurationS,
    Exponent,
    FadingDb,
    Nodes,
    NodesFile,
    RangeM,
    ShadowingDb,
    SideM,
)
from motefield.running import run
from motefield.scripts import choose
from protocols.localization.localizer import Estimate, Localizer
from protocols.mac.csma import Csma, Mac
from protocols.mac.lpl import Lpl
from protocols.neighbours import Beacons
from protocols.routing.recurrent import Routes, solve_routes
from protocols.routing.router import Direct, Router
from protocols.traffic import TRAFFIC, Burst, Periodic, Poisson, Rate, Traffic
from sim.analysis.timeline import Timeline
from sim.frames import BROADCAST, Frame, Message, Outcome, Packet
from sim.node import Node, Process, Protocol, Shared
from sim.radio.channel import Channel, Link, LinkTable, LogDistance
from sim.radio.profiles import CC2420, NS3_RADIO, SUB_GHZ, RadioProfile
from sim.scenario import Scenario
from sim.settings import (
    Count,
    InputError,
    NonNegative,
    Positive,
    PositiveCount,
    Share,
    frozen,
    settings,
)
from sim.simulation import ProtocolError
from sim.streams import Streams
from sim.trace.events.kinds import Kind, Reason
from sim.trace.run import Run
from sim.world.deployment import Deployment, Layout, Points, Uniform
from sim.world.faults import Jam, Kill, KillHead, RandomFailures
from sim.world.part import Part, StopWhenQuiet
from sim.world.world import World

__all__ = [
    "BROADCAST",
    "CC2420",
    "NS3_RADIO",
    "SUB_GHZ",
    "TRAFFIC",
    "Anchors",
    "BatteryJ",
    "Beacons",
    "Burst",
    "Channel",
    "Choice",
    "Count",
    "Csma",
    "Deployment",
    "Direct",
    "DurationS",
    "Estimate",
    "Exponent",
    "FadingDb",
    "Frame",
    "InputError",
    "Jam",
    "Kill",
    "KillHead",
    "Kind",
    "Layout",
    "Link",
    "LinkTable",
    "Localizer",
    "LogDistance",
    "Lpl",
    "Mac",
    "Message",
    "Node",
    "Nodes",
    "NodesFile",
    "NonNegative",
    "Outcome",
    "Packet",
    "Part",
    "Periodic",
    "Points",
    "Poisson",
    "Positive",
    "PositiveCount",
    "Process",
    "Protocol",
    "ProtocolError",
    "RadioProfile",
    "RandomFailures",
    "RangeM",
    "Rate",
    "Reason",
    "Router",
    "Routes",
    "Run",
    "Scenario",
    "ShadowingDb",
    "Share",
    "Shared",
    "SideM",
    "StopWhenQuiet",
    "Streams",
    "Timeline",
    "Traffic",
    "Uniform",
    "World",
    "choose",
    "frozen",
    "main",
    "run",
    "settings",
    "solve_routes",
]
