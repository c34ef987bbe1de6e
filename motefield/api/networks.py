"""Public names: neighbours, clusters and routers."""

from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.neighbours import Neighbour
from protocols.routing.central import Central, Dijkstra, Recurrent
from protocols.routing.choices import ROUTERS
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.forwarding import Forwarder

__all__ = [
    "ROUTERS",
    "Central",
    "Clustering",
    "Consensus",
    "Dijkstra",
    "Forwarder",
    "Geographic",
    "GridClusters",
    "Hops",
    "Neighbour",
    "Recurrent",
]
