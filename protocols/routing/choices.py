"""The bundled routers, by the names that scenarios take."""

from protocols.routing.central import Dijkstra, Recurrent
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.forwarding import Forwarder

ROUTERS: dict[str, type[Forwarder]] = {
    "recurrent": Recurrent,
    "dijkstra": Dijkstra,
    "consensus": Consensus,
    "hops": Hops,
    "geographic": Geographic,
}
