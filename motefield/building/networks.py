"""The choices and parameters that the network scenarios share."""

from typing import Annotated, Any

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.clustering.leach import Leach
from protocols.mac.csma import Csma
from protocols.mac.lpl import Lpl
from protocols.mac.mac import Mac
from protocols.routing.choices import ROUTERS

MACS: dict[str, type[Mac]] = {"csma": Csma, "lpl": Lpl}
CLUSTERINGS: dict[str, type[Clustering]] = {"grid": GridClusters, "leach": Leach}

RouterChoice = Annotated[
    Any, Field(description=f"One of {', '.join(ROUTERS)}; or file.py:Class for your own.")
]
MacChoice = Annotated[
    Any, Field(description="csma, or lpl to sleep; or file.py:Class for your own.")
]
ClusteringChoice = Annotated[
    Any, Field(description=f"One of {', '.join(CLUSTERINGS)}; or file.py:Class for your own.")
]
PeriodS = Annotated[float, Field(ge=1e-4, le=1e9, description="Time between a node's readings.")]
