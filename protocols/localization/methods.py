"""The bundled localizers by name, each a combination of a protocol, a solver and a ranging."""

from collections.abc import Callable
from functools import partial

from protocols.localization.promotion import Promotion
from protocols.localization.rounds import RoundLocalizer
from protocols.localization.solvers import LeastSquares, Swarm
from protocols.localization.swarms import OPTIMIZERS

LOCALIZERS: dict[str, Callable[..., RoundLocalizer]] = {
    **{name: partial(Promotion, solver=Swarm(name)) for name in OPTIMIZERS},
    "ls": partial(Promotion, solver=LeastSquares()),
    "ml": partial(Promotion, solver=Swarm("gwo", "decibels")),
}
