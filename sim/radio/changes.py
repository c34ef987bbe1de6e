"""Plays a `LinkTable`'s changes: what each link is like now, on each channel."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from sim.clock import US_PER_S, microseconds
from sim.radio.channel import LinkTable
from sim.radio.propagation import Records
from sim.settings import InputError

SILENT_DB = -300.0


class Changes:
    """Keeps every link's state on every channel, and copies a sender's into `links` as it sends.

    A change costs no event: those that are due are applied when a frame needs them. `starts` and
    `links` are those of `Links`, and `offset_db` turns the table's dBm into an SNR.
    """

    def __init__(
        self, table: LinkTable, starts: NDArray[np.int64], links: Records, offset_db: float
    ) -> None:
        rows = table.change_rows
        t_s, senders, receivers, channels, rssi_dbm, delivery = rows[
            np.argsort(rows[:, 0], kind="stable")
        ].T
        self._table = table
        self._starts = starts.tolist()
        self._live = links["snr"], links["snr_db"], links["delivery"]
        self._times_us = np.rint(t_s * US_PER_S).astype(np.int64)
        self._places = _places(starts, links, senders, receivers)
        silent = np.isnan(rssi_dbm)
        snr_db = np.where(silent, SILENT_DB, rssi_dbm + offset_db).clip(SILENT_DB, -SILENT_DB)
        self._values = np.array(
            [
                np.where(silent, 0, 10 ** (snr_db / 10)),
                snr_db,
                np.where(silent | np.isnan(delivery), -1, delivery),
            ]
        )
        # A layer for each channel that a change names, and a last one for all the others.
        named = np.unique(channels[~np.isnan(channels)])
        self._named = {int(channel): layer for layer, channel in enumerate(named)}
        self._layers = np.searchsorted(named, channels)
        self._first = np.array(self._live)
        self._state = np.tile(self._first, (len(named) + 1, 1, 1))
        self._by_channel: dict[int, tuple[NDArray[np.float32], ...]] = {}
        self._loaded: dict[int, int] = {}
        self._lap = self._done = 0
        self._due_us = 0.0

    def load(self, sender: int, channel: int, now_us: int) -> None:
        """Makes a sender's links those of this channel and time. Time must not go back."""
        if now_us >= self._due_us:
            self._advance(now_us)
        if self._loaded.get(sender) != channel:
            self._loaded[sender] = channel
            own = slice(self._starts[sender], self._starts[sender + 1])
            state = self._by_channel.get(channel) or self._layer(channel)
            for live, values in zip(self._live, state, strict=True):
                live[own] = values[own]

    def _layer(self, channel: int) -> tuple[NDArray[np.float32], ...]:
        measured = self._table.measured_channels or [channel]
        nearest = min(sorted(measured), key=lambda other: abs(other - channel))
        if nearest != channel:
            logging.getLogger("motefield").warning(
                f"The links were not measured on channel {channel}, so it is taken to be like "
                f"channel {nearest}."
            )
        layer = self._by_channel[channel] = tuple(self._state[self._named.get(nearest, -1)])
        return layer

    def _advance(self, now_us: int) -> None:
        table = self._table
        lap, at_us, end_us = 0, now_us + microseconds(table.start_s), math.inf
        if table.repeat_s:
            end_us = repeat_us = max(microseconds(table.repeat_s), 1)
            lap, at_us = divmod(at_us, repeat_us)
        if lap != self._lap:
            self._lap, self._done, self._state[:] = lap, 0, self._first
        due = int(np.searchsorted(self._times_us, at_us, side="right"))
        others = len(self._named)
        for change in range(self._done, due):
            layer = self._layers[change]
            layers = slice(None) if layer == others else layer
            self._state[layers, :, self._places[change]] = self._values[:, change]
        if due < len(self._times_us):
            end_us = min(end_us, int(self._times_us[due]))
        self._done, self._due_us = due, now_us + end_us - at_us
        self._loaded.clear()


def _places(
    starts: NDArray[np.int64],
    links: Records,
    senders: NDArray[np.float64],
    receivers: NDArray[np.float64],
) -> NDArray[np.int64]:
    """Where in `links` each of these pairs is."""
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    listed, wanted = owners * 2**32 + links["receiver"], senders * 2**32 + receivers
    if not (known := np.isin(wanted, listed)).all():
        first = known.argmin()
        raise InputError(
            f"LinkTable: a change is to the link from {senders[first]:g} to "
            f"{receivers[first]:g}, which is not among its links."
        )
    order = np.argsort(listed)
    return order[np.searchsorted(listed, wanted, sorter=order)]
