"""The bundled routers, by the names that scenarios take."""

from protocols.routing.central.routers import Dijkstra, Recurrent
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.forwarder import Forwarder

ROUTERS: dict[str, type[Forwarder]] = {
    "recurrent": Recurrent,
    "dijkstra": Dijkstra,
    "consensus": Consensus,
    "hops": Hops,
    "geographic": Geographic,
}
