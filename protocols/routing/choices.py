"""The bundled routers, by the names that scenarios take."""

from protocols.routing.central.routers import Dijkstra, Recurrent
from protocols.routing.distributed import Consensus, Geographic, Hops
from protocols.routing.multihop import MultiHop
from protocols.routing.rpl.router import Rpl

ROUTERS: dict[str, type[MultiHop]] = {
    "recurrent": Recurrent,
    "dijkstra": Dijkstra,
    "consensus": Consensus,
    "hops": Hops,
    "geographic": Geographic,
    "rpl": Rpl,
}
