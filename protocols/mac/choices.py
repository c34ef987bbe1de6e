"""The bundled MACs, by the names that scenarios take."""

from protocols.mac.csma import Csma
from protocols.mac.lpl import Lpl
from protocols.mac.mac import Mac

MACS: dict[str, type[Mac]] = {"csma": Csma, "lpl": Lpl}
