"""Turns a scenario's `localizer` parameter into a protocol for its stack."""

import dataclasses
import inspect
import math
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from motefield.building.paths import as_it_will_be
from motefield.building.scripts import choose, loaded
from protocols.localization.cooperative import Cooperative
from protocols.localization.fitting import LEAST_EXPONENT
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

CalibrationChoice = Literal["learned", "given"] | None


def choose_localizer(
    localizer: object,
    channel: Channel,
    radio: RadioProfile = CC2420,
    *,
    path_loss: PathLoss | None = None,
    calibration: CalibrationChoice = None,
    calibration_error_db: float = 0,
    calibration_error_exponent: float = 0,
    range_noise_m: float = 0,
    speed_m_s: float | None = None,
    **settings: object,
) -> Localizer:
    """The method that `localizer` names, which learns the channel or is given its statistics.

    A `Solver`, a `Ranging` or a function of an objective and bounds runs under `Promotion`.

    Args:
        path_loss: What to give in place of the channel's own formula. A `LinkTable` has none.
        calibration: By default `cooperative` learns, unless it is handed a `path_loss` or an
            error, and the other methods are given theirs.
        calibration_error_db: Added to the given level at 1 m.
        calibration_error_exponent: Added to the given exponent.
        range_noise_m: σ of a Gaussian error that the nodes add to each distance.
        speed_m_s: The speed of nodes that move, from which `cooperative` finds its `refresh_s`.
        settings: Such as `refresh_s`; passed to a method whose constructor names them.
    """
    localizer = _as_solver(loaded(localizer), "path_loss", *settings)
    errors = {"db": calibration_error_db, "exponent": calibration_error_exponent}
    needs = [f"calibration_error_{name}" for name, error in errors.items() if error]
    needs += ["range_noise_m"] * bool(range_noise_m)
    if calibration == "learned" and needs:
        raise InputError(f"{needs[0]} needs calibration=given: nodes that learn are told nothing.")
    if _is_cooperative(localizer):
        calibration = calibration or ("given" if needs or path_loss else "learned")
        if speed_m_s:
            settings |= {"speed_m_s": speed_m_s, "refresh_s": None}
    told = None
    if calibration != "learned":
        told = _given(path_loss, channel, radio)
        if told.exponent + calibration_error_exponent <= 0:
            raise InputError(
                f"calibration_error_exponent={calibration_error_exponent:g} leaves nothing of the "
                f"exponent, which is {told.exponent:g}."
            )
        told = dataclasses.replace(
            told,
            rssi_at_1m_dbm=told.rssi_at_1m_dbm + calibration_error_db,
            exponent=told.exponent + calibration_error_exponent,
            range_noise_m=range_noise_m or told.range_noise_m,
        )
    known = {name: partial(make, path_loss=told, **settings) for name, make in LOCALIZERS.items()}
    bases = Localizer, Solver, Ranging
    chosen: Any = choose("localizer", localizer, known, bases, path_loss=told, **settings)
    if isinstance(chosen, Solver | Ranging):
        part = "solver" if isinstance(chosen, Solver) else "ranging"
        chosen = Promotion(told, **{part: chosen}, **settings)  # type: ignore[arg-type]
    is_told = getattr(chosen, "path_loss", None) is told
    if range_noise_m and not (is_told and isinstance(chosen, RoundLocalizer)):
        raise InputError(
            f"range_noise_m would not reach {type(chosen).__name__}: that takes a RoundLocalizer "
            "that is built from the path_loss it is given."
        )
    if not is_told and (needs or calibration == "learned") and isinstance(chosen, RoundLocalizer):
        raise InputError(
            f"{next(iter(needs), 'calibration=learned')} would not reach {type(chosen).__name__}, "
            "which is not built from the path_loss that it is given."
        )
    return cast(Localizer, chosen)


def _is_cooperative(choice: object) -> bool:
    return choice == "cooperative" or (isinstance(choice, type) and issubclass(choice, Cooperative))


def _given(path_loss: PathLoss | None, channel: Channel, radio: RadioProfile) -> PathLoss:
    """The model for the radio and the channel as the user's settings will leave them."""
    rated_dbm = radio.power_dbm
    channel, radio = as_it_will_be(channel, radio)
    told = path_loss or surveyed(channel, radio)
    louder_db = radio.power_dbm - rated_dbm
    if path_loss and louder_db:
        told = dataclasses.replace(told, rssi_at_1m_dbm=told.rssi_at_1m_dbm + louder_db)
    if isinstance(channel, LinkTable):
        weakest_dbm = min((link.rssi_dbm for link in channel.links), default=radio.edge_dbm)
        longest_m = told.longest_m or float(told.distance_m(weakest_dbm + louder_db))
        return dataclasses.replace(told, longest_m=longest_m)
    return told if told.edge_dbm is not None else dataclasses.replace(told, edge_dbm=radio.edge_dbm)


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
    # Nodes spread over an area have links in proportion to the square of the distance.
    last = max(int((rssi_dbm >= radio.edge_dbm).sum()), 2)
    usual = slice(max(last - 40, 0), last)
    slope, level = np.polyfit(
        10 * np.log10(distance_m[usual]), rssi_dbm[usual], 1, w=distance_m[usual]
    )
    return PathLoss(
        round(level, 6),
        max(round(-slope, 6), LEAST_EXPONENT),
        channel.link_spread_db,
        channel.fading_db,
        gain_db=math.hypot(channel.gain_db, channel.drift_db),
        blocked_share=channel.blocked_share,
        blocked_loss_db=channel.blocked_loss_db,
    )
