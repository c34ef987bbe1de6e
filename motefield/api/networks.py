"""Public names: neighbours, clusters and routers."""

from typing import Annotated, Any

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.clustering.leach import Leach
from protocols.mac.csma import Csma, Mac
from protocols.mac.lpl import Lpl
from protocols.neighbours import Neighbour
from protocols.routing.admission import Admission
from protocols.routing.central import Central, Dijkstra, Recurrent
from protocols.routing.choices import ROUTERS
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.forwarding import SINK_ROLES, Forwarder
from sim.analysis.networks import (
    energy_by_protocol,
    lifetime_measures,
    repair_measures,
    traffic_measures,
)
from sim.world.plant import Plant, staffed
from sim.world.survival import Reachability, StopWhenAllDead

RouterChoice = Annotated[
    Any, Field(description=f"One of {', '.join(ROUTERS)}; or file.py:Class for your own.")
]

MacChoice = Annotated[
    Any, Field(description="csma, or lpl to sleep; or file.py:Class for your own.")
]
PeriodS = Annotated[float, Field(ge=1e-4, le=1e9, description="Time between a node's readings.")]
MACS: dict[str, type[Mac]] = {"csma": Csma, "lpl": Lpl}
CLUSTERINGS: dict[str, type[Clustering]] = {"grid": GridClusters, "leach": Leach}

__all__ = [
    "CLUSTERINGS",
    "MACS",
    "ROUTERS",
    "SINK_ROLES",
    "Admission",
    "Central",
    "Clustering",
    "Consensus",
    "Dijkstra",
    "Forwarder",
    "Geographic",
    "GridClusters",
    "Hops",
    "Leach",
    "MacChoice",
    "Neighbour",
    "PeriodS",
    "Plant",
    "Reachability",
    "Recurrent",
    "RouterChoice",
    "StopWhenAllDead",
    "energy_by_protocol",
    "lifetime_measures",
    "repair_measures",
    "staffed",
    "traffic_measures",
]
