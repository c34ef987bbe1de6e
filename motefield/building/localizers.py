"""Turns a scenario's `localizer` parameter into a protocol for its stack."""

import dataclasses
import inspect
import math
from functools import partial
from typing import Any, cast

import numpy as np

from motefield.building.paths import as_it_will_be
from motefield.building.scripts import choose, loaded
from protocols.localization.methods import LOCALIZERS
from protocols.localization.minimizing import is_optimizer
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import PathLoss, Ranging
from protocols.localization.rounds import RoundLocalizer
from protocols.localization.solvers import Optimizer, Solver
from protocols.localizer import Localizer
from sim.radio.channel import Channel, LinkTable
from sim.radio.profiles import CC2420, RadioProfile
from sim.settings import InputError


def choose_localizer(
    localizer: object,
    channel: Channel,
    radio: RadioProfile = CC2420,
    *,
    path_loss: PathLoss | None = None,
    range_noise_m: float = 0,
    **settings: object,
) -> Localizer:
    """The method that `localizer` names, told the channel's statistics but none of its draws.

    A `Solver`, a `Ranging` or a function of an objective and bounds runs under `Promotion`.

    Args:
        path_loss: What to tell the nodes instead. A `LinkTable` has no formula, and needs it.
        range_noise_m: σ of a Gaussian error that the nodes add to each distance.
        settings: Such as `refresh_s`; passed to a method whose constructor names them.
    """
    rated_dbm = radio.power_dbm
    channel, radio = as_it_will_be(channel, radio)
    told = path_loss or surveyed(channel, radio)
    louder_db = radio.power_dbm - rated_dbm
    if path_loss and louder_db:
        told = dataclasses.replace(told, rssi_at_1m_dbm=told.rssi_at_1m_dbm + louder_db)
    if isinstance(channel, LinkTable):
        # No edge is told: walls and gaps in a log make silence a poor sign of distance.
        weakest_dbm = min((link.rssi_dbm for link in channel.links), default=radio.edge_dbm)
        longest_m = told.longest_m or float(told.distance_m(weakest_dbm + louder_db))
        told = dataclasses.replace(told, longest_m=longest_m)
    elif told.edge_dbm is None:
        told = dataclasses.replace(told, edge_dbm=radio.edge_dbm)
    if range_noise_m:
        told = dataclasses.replace(told, range_noise_m=range_noise_m)
    known = {name: partial(make, path_loss=told, **settings) for name, make in LOCALIZERS.items()}
    bases = Localizer, Solver, Ranging
    localizer = _as_solver(loaded(localizer), "path_loss", *settings)
    chosen: Any = choose("localizer", localizer, known, bases, path_loss=told, **settings)
    if isinstance(chosen, Solver | Ranging):
        part = "solver" if isinstance(chosen, Solver) else "ranging"
        chosen = Promotion(told, **{part: chosen}, **settings)  # type: ignore[arg-type]
    if range_noise_m and not (isinstance(chosen, RoundLocalizer) and chosen.path_loss is told):
        raise InputError(
            f"range_noise_m would not reach {type(chosen).__name__}: that takes a RoundLocalizer "
            "that is built from the path_loss it is given."
        )
    return cast(Localizer, chosen)


def _as_solver(choice: Any, *given: str) -> object:
    """Wraps an optimizer. A function that makes a localizer needs no more than what is `given`."""
    if is_optimizer(choice):
        first = list(inspect.signature(choice).parameters.values())[:2]
        names = {parameter.name for parameter in first}
        if len(first) == 2 and first[0].default is first[0].empty and not names & set(given):
            return Optimizer(choice)
    return choice


def surveyed(channel: Channel, radio: RadioProfile) -> PathLoss:
    """The model that a thorough survey of the site would give."""
    if isinstance(channel, LinkTable):
        raise InputError("Localizing over a LinkTable needs a path_loss, such as PathLoss.fit's.")
    distance_m = np.geomspace(1, 1e6, 241)
    rssi_dbm = channel.mean_rssi_dbm(distance_m, radio)
    # The last decade before the edge of the range holds nearly all the links.
    last = max(int((rssi_dbm >= radio.edge_dbm).sum()), 2)
    usual = slice(max(last - 40, 0), last)
    line = PathLoss.fit(distance_m[usual], rssi_dbm[usual])
    return PathLoss(
        round(line.rssi_at_1m_dbm, 6),
        round(line.exponent, 6),
        channel.shadowing_db,
        channel.fading_db,
        gain_db=math.hypot(channel.gain_db, channel.drift_db),
        blocked_share=channel.blocked_share,
        blocked_loss_db=channel.blocked_loss_db,
    )
