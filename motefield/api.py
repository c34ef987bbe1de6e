"""Every public name. Import them from `motefield`."""

from motefield.building.localizers import (
    BlockedLossDb,
    BlockedShare,
    LocalizerChoice,
    choose_localizer,
)
from motefield.building.networks import (
    CLUSTERINGS,
    MACS,
    ClusteringChoice,
    MacChoice,
    PeriodS,
    RouterChoice,
)
from motefield.building.parameters import (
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
from motefield.building.reserve import (
    AltitudeM,
    Cells,
    DecayPerMin,
    Epsilon,
    HerdSeed,
    HerdSize,
    PlannerChoice,
    RechargeS,
    StayPeriodS,
    StayTiming,
    TracksFile,
    TracksStart,
    UavBatteryJ,
    Uavs,
    UavSpeed,
    animals_of,
    fleet,
)
from motefield.building.scripts import choose
from motefield.building.starter import new
from motefield.building.surveyed import Surveyed, field_of, read_testbed, staffed
from motefield.building.tracked import TrackedAnimals
from motefield.building.yardsticks import Clairvoyant
from motefield.cli import main
from motefield.files.tracks import Tracks, read_tracks
from motefield.locating.locate import Located, locate
from motefield.results.inspection import explain, export, report
from motefield.results.metrics.collection import event_fates, pick_ups
from motefield.results.metrics.networks import (
    lifetime_measures,
    repair_measures,
    traffic_measures,
)
from motefield.results.metrics.radio import energy_by_protocol
from motefield.results.metrics.timeline import Timeline
from motefield.results.run import Run
from motefield.running import run
from motefield.studies.comparing import compare, plot
from motefield.studies.comparison import Comparison
from motefield.studies.folder.reading import Sweep
from motefield.studies.planner_figures import planner_figures
from motefield.studies.reproducing import reproduce
from motefield.studies.rerunning import DigestError, rerun
from motefield.studies.statistics.intervals import interval
from motefield.studies.sweeping import SweepError, sweep
from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.clustering.leach import Leach
from protocols.collection.logbook import Contact, Logbook
from protocols.collection.pilot import Pilot
from protocols.collection.planners.baselines import Discount, Greedy, QLearning, RandomCell, Tour
from protocols.collection.planners.choices import PLANNERS
from protocols.collection.planners.planner import Move, Planner
from protocols.collection.planners.predictive import Predictive
from protocols.collection.planners.search import Searching
from protocols.collection.sightings import Sightings
from protocols.collection.teamwork import Teamwork
from protocols.collection.uploads import HeadBuffer, Polling, PollPeriod
from protocols.links.beacons import Beacons
from protocols.links.estimator import Neighbour
from protocols.localization.cooperative import Cooperative
from protocols.localization.hops import DvHop
from protocols.localization.learning import LinkNetwork, MarkovNetwork, StationNetwork
from protocols.localization.methods import LOCALIZERS
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import PathLoss, Ranging
from protocols.localization.rounds import RoundLocalizer
from protocols.localization.solvers import LeastSquares, References, Solver, Swarm
from protocols.localizer import Estimate, Localizer
from protocols.mac.csma import Csma
from protocols.mac.lpl import Lpl
from protocols.mac.mac import Mac
from protocols.routing.admission import Admission
from protocols.routing.central.routers import Central, Dijkstra, Recurrent
from protocols.routing.choices import ROUTERS
from protocols.routing.direct import Direct
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.forwarder import Forwarder
from protocols.routing.recurrent import Routes, solve_routes
from protocols.routing.router import SINK_ROLES, Router
from protocols.traffic import TRAFFIC, Burst, Periodic, Poisson, Rate, Traffic
from sim.frames import BROADCAST, Frame, Message, Outcome, Packet
from sim.grid import Grid
from sim.node import Node, Process, Protocol, Shared
from sim.radio.channel import Channel, Link, LinkTable, LogDistance, Sigma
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
from sim.trace.events.localization import ESTIMATE
from sim.trace.events.radio import SENT
from sim.trace.events.routing import HEAD, ROUTE
from sim.world.animals import Animals, Track
from sim.world.bound import CramerRaoBound
from sim.world.deployment import Deployment, Layout, Points, Uniform
from sim.world.faults import Jam, Kill, KillHead, RandomFailures
from sim.world.flight import Base, Rotor, Uav
from sim.world.herd import Herd
from sim.world.ideal_heads import IdealHeads
from sim.world.movement import RandomWaypoint, Speed
from sim.world.plant import Plant
from sim.world.reachability import Reachability
from sim.world.shapes import CShaped
from sim.world.stopping import StopWhenAllDead, StopWhenQuiet
from sim.world.world import Part, World

__all__ = [
    "BROADCAST",
    "CC2420",
    "CLUSTERINGS",
    "ESTIMATE",
    "HEAD",
    "LOCALIZERS",
    "MACS",
    "NS3_RADIO",
    "PLANNERS",
    "ROUTE",
    "ROUTERS",
    "SENT",
    "SINK_ROLES",
    "SUB_GHZ",
    "TRAFFIC",
    "Admission",
    "AltitudeM",
    "Anchors",
    "Animals",
    "Base",
    "BatteryJ",
    "Beacons",
    "BlockedLossDb",
    "BlockedShare",
    "Burst",
    "CShaped",
    "Cells",
    "Central",
    "Channel",
    "Choice",
    "Clairvoyant",
    "Clustering",
    "ClusteringChoice",
    "Comparison",
    "Consensus",
    "Contact",
    "Cooperative",
    "Count",
    "CramerRaoBound",
    "Csma",
    "DecayPerMin",
    "Deployment",
    "DigestError",
    "Dijkstra",
    "Direct",
    "Discount",
    "DurationS",
    "DvHop",
    "Epsilon",
    "Estimate",
    "Exponent",
    "FadingDb",
    "Forwarder",
    "Frame",
    "Geographic",
    "Greedy",
    "Grid",
    "GridClusters",
    "HeadBuffer",
    "Herd",
    "HerdSeed",
    "HerdSize",
    "Hops",
    "IdealHeads",
    "InputError",
    "Jam",
    "Kill",
    "KillHead",
    "Kind",
    "Layout",
    "Leach",
    "LeastSquares",
    "Link",
    "LinkNetwork",
    "LinkTable",
    "Localizer",
    "LocalizerChoice",
    "Located",
    "LogDistance",
    "Logbook",
    "Lpl",
    "Mac",
    "MacChoice",
    "MarkovNetwork",
    "Message",
    "Move",
    "Neighbour",
    "Node",
    "Nodes",
    "NodesFile",
    "NonNegative",
    "Outcome",
    "Packet",
    "Part",
    "PathLoss",
    "PeriodS",
    "Periodic",
    "Pilot",
    "Planner",
    "PlannerChoice",
    "Plant",
    "Points",
    "Poisson",
    "PollPeriod",
    "Polling",
    "Positive",
    "PositiveCount",
    "Predictive",
    "Process",
    "Promotion",
    "Protocol",
    "ProtocolError",
    "QLearning",
    "RadioProfile",
    "RandomCell",
    "RandomFailures",
    "RandomWaypoint",
    "RangeM",
    "Ranging",
    "Rate",
    "Reachability",
    "Reason",
    "RechargeS",
    "Recurrent",
    "References",
    "Rotor",
    "RoundLocalizer",
    "Router",
    "RouterChoice",
    "Routes",
    "Run",
    "Scenario",
    "Searching",
    "ShadowingDb",
    "Share",
    "Shared",
    "SideM",
    "Sightings",
    "Sigma",
    "Solver",
    "Speed",
    "StationNetwork",
    "StayPeriodS",
    "StayTiming",
    "StopWhenAllDead",
    "StopWhenQuiet",
    "Streams",
    "Surveyed",
    "Swarm",
    "Sweep",
    "SweepError",
    "Teamwork",
    "Timeline",
    "Tour",
    "Track",
    "TrackedAnimals",
    "Tracks",
    "TracksFile",
    "TracksStart",
    "Traffic",
    "Uav",
    "UavBatteryJ",
    "UavSpeed",
    "Uavs",
    "Uniform",
    "World",
    "animals_of",
    "choose",
    "choose_localizer",
    "compare",
    "energy_by_protocol",
    "event_fates",
    "explain",
    "export",
    "field_of",
    "fleet",
    "frozen",
    "interval",
    "lifetime_measures",
    "locate",
    "main",
    "new",
    "pick_ups",
    "planner_figures",
    "plot",
    "read_testbed",
    "read_tracks",
    "repair_measures",
    "report",
    "reproduce",
    "rerun",
    "run",
    "settings",
    "solve_routes",
    "staffed",
    "sweep",
    "traffic_measures",
]
