"""The bundled clusterings, by the names that scenarios take."""

from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.clustering.heed import Heed
from protocols.clustering.leach import Leach, Sep
from protocols.clustering.rotation import NoHeads, Rotation

ROTATIONS: dict[str, type[Rotation]] = {"leach": Leach, "sep": Sep, "heed": Heed, "direct": NoHeads}
CLUSTERINGS: dict[str, type[Clustering]] = {"grid": GridClusters, **ROTATIONS}
