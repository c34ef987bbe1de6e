"""Turns a scenario's `localizer` parameter into a protocol for its stack."""

import dataclasses
import math
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from motefield.scripts import choose
from protocols.localization.localizer import Localizer
from protocols.localization.methods import LOCALIZERS
from protocols.localization.ranging import PathLoss
from sim.radio.channel import Channel, LinkTable
from sim.radio.profiles import CC2420, RadioProfile
from sim.settings import InputError

LocalizerChoice = Annotated[
    Any, Field(description=f"One of {', '.join(LOCALIZERS)}; or your own, as my.py:Class.")
]


def choose_localizer(
    localizer: object,
    channel: Channel,
    radio: RadioProfile = CC2420,
    *,
    path_loss: PathLoss | None = None,
    **settings: object,
) -> Localizer:
    """The method that `localizer` names, told the channel's statistics but none of its draws.

    Args:
        path_loss: What to tell the nodes instead. A `LinkTable` has no formula, and needs it.
        settings: Such as `refresh_s`; passed to a method whose constructor names them.
    """
    told = path_loss or surveyed(channel, radio)
    if told.edge_dbm is None and not isinstance(channel, LinkTable):
        told = dataclasses.replace(told, edge_dbm=radio.edge_dbm)
    known = {name: partial(make, path_loss=told, **settings) for name, make in LOCALIZERS.items()}
    return choose("localizer", localizer, known, Localizer, path_loss=told, **settings)


def surveyed(channel: Channel, radio: RadioProfile) -> PathLoss:
    """The model that a thorough survey of the site would give."""
    if isinstance(channel, LinkTable):
        raise InputError("Localizing over a LinkTable needs a path_loss, such as PathLoss.fit's.")
    distance_m = np.geomspace(1, 1e6, 241)
    rssi_dbm = radio.power_dbm - channel.loss_db(distance_m, radio)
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
