"""The bundled localizers by name, each a combination of a protocol, a solver and a ranging."""

from collections.abc import Callable
from functools import partial
from typing import Any

from protocols.localization.cooperative import Cooperative
from protocols.localization.hops import DvHop
from protocols.localization.learning import LinkNetwork, MarkovNetwork
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import PathLoss
from protocols.localization.rounds import RoundLocalizer
from protocols.localization.solvers import LeastSquares, Solver, Swarm


def _learned(
    network: type[LinkNetwork], solver: Solver, path_loss: PathLoss | None, **settings: Any
) -> Promotion:
    return Promotion(path_loss, solver=solver, ranging=network(path_loss), **settings)


_LIKELIEST = Swarm("gwo", "decibels")

# Each takes a `PathLoss` or None, and the settings of `RoundLocalizer`.
LOCALIZERS: dict[str, Callable[..., RoundLocalizer]] = {
    "cooperative": Cooperative,
    **{name: partial(Promotion, solver=Swarm(name)) for name in OPTIMIZERS},
    "ls": partial(Promotion, solver=LeastSquares()),
    "ml": partial(Promotion, solver=_LIKELIEST),
    "bp-ls": partial(_learned, LinkNetwork, LeastSquares(fused=True)),
    "bp": partial(_learned, LinkNetwork, _LIKELIEST),
    "b-markov": partial(_learned, MarkovNetwork, _LIKELIEST),
    "dv-hop": DvHop,
    "dv-hop-pso": partial(DvHop, solver=Swarm("pso"), corrected=True),
}
