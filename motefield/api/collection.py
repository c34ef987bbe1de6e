"""Public names: animals, UAVs and their planners."""

from motefield.mission_figures import planner_figures
from motefield.missions import (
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
from motefield.yardsticks import Clairvoyant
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
from sim.analysis.collection import event_fates, pick_ups
from sim.grid import Grid
from sim.world.animals import Animals, Track
from sim.world.flight import Base, Rotor, Uav
from sim.world.herd import Herd
from sim.world.ideal_heads import IdealHeads
from sim.world.tracked import TrackedAnimals

__all__ = [
    "PLANNERS",
    "Animals",
    "Base",
    "Cells",
    "Clairvoyant",
    "Contact",
    "DecayPerMin",
    "Discount",
    "Epsilon",
    "Greedy",
    "Grid",
    "HeadBuffer",
    "Herd",
    "HerdSeed",
    "HerdSize",
    "IdealHeads",
    "Logbook",
    "Move",
    "Pilot",
    "Planner",
    "PlannerChoice",
    "PollPeriod",
    "Polling",
    "Predictive",
    "QLearning",
    "RandomCell",
    "RechargeS",
    "Rotor",
    "Searching",
    "Sightings",
    "StayPeriodS",
    "StayTiming",
    "Teamwork",
    "Tour",
    "Track",
    "TrackedAnimals",
    "TracksFile",
    "TracksStart",
    "Uav",
    "UavBatteryJ",
    "UavSpeed",
    "Uavs",
    "animals_of",
    "event_fates",
    "fleet",
    "pick_ups",
    "planner_figures",
]
