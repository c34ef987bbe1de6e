"""Public names: localization."""

from motefield.localizers import BlockedLossDb, BlockedShare, LocalizerChoice, choose_localizer
from protocols.localization.cooperative import Cooperative
from protocols.localization.hops import DvHop
from protocols.localization.learning import LinkNetwork, MarkovNetwork, StationNetwork
from protocols.localization.methods import LOCALIZERS
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import PathLoss, Ranging
from protocols.localization.rounds import RoundLocalizer
from protocols.localization.solvers import LeastSquares, References, Solver, Swarm
from sim.radio.channel import Sigma
from sim.trace.events.localization import ESTIMATE
from sim.trace.events.radio import SENT
from sim.world.movement import RandomWaypoint, Speed
from sim.world.shapes import CShaped
from sim.world.yardstick import CramerRaoBound

__all__ = [
    "ESTIMATE",
    "LOCALIZERS",
    "SENT",
    "BlockedLossDb",
    "BlockedShare",
    "CShaped",
    "Cooperative",
    "CramerRaoBound",
    "DvHop",
    "LeastSquares",
    "LinkNetwork",
    "LocalizerChoice",
    "MarkovNetwork",
    "PathLoss",
    "Promotion",
    "RandomWaypoint",
    "Ranging",
    "References",
    "RoundLocalizer",
    "Sigma",
    "Solver",
    "Speed",
    "StationNetwork",
    "Swarm",
    "choose_localizer",
]
