"""The bundled planners, by the names that scenarios take."""

from protocols.collection.planners.baselines import Greedy, QLearning, RandomCell, Tour
from protocols.collection.planners.planner import Planner
from protocols.collection.planners.predictive import Predictive

PLANNERS: dict[str, type[Planner]] = {
    "predictive": Predictive,
    "q-learning": QLearning,
    "greedy": Greedy,
    "tsp": Tour,
    "random": RandomCell,
}
