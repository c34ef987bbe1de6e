"""The bundled clusterings, by the names that scenarios take."""

from protocols.clustering.clustering import Clustering
from protocols.clustering.grid import GridClusters
from protocols.clustering.leach import Leach

CLUSTERINGS: dict[str, type[Clustering]] = {"grid": GridClusters, "leach": Leach}
