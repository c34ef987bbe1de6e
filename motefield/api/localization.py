"""Public names: localization."""

from motefield.localizers import LocalizerChoice, choose_localizer
from protocols.localization.methods import LOCALIZERS
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import PathLoss, Ranging
from protocols.localization.solvers import LeastSquares, References, Solver, Swarm
from sim.trace.events.localization import ESTIMATE
from sim.world.movement import RandomWaypoint, Speed
from sim.world.yardstick import CramerRaoBound

__all__ = [
    "ESTIMATE",
    "LOCALIZERS",
    "CramerRaoBound",
    "LeastSquares",
    "LocalizerChoice",
    "PathLoss",
    "Promotion",
    "RandomWaypoint",
    "Ranging",
    "References",
    "Solver",
    "Speed",
    "Swarm",
    "choose_localizer",
]
