"""Builds the sparse lists of who can reach whom."""

import functools
import math
import typing
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from sim.clock import US_PER_S
from sim.ground import Ground
from sim.radio.air_to_ground import SURROUNDINGS, free_snr_at_1m_db, over_the_law_db
from sim.radio.changes import Changes
from sim.radio.channel import Channel, LinkTable
from sim.radio.diffraction import diffraction_db
from sim.radio.paths import Paths
from sim.radio.profiles import Floats, RadioProfile
from sim.radio.propagation import (
    CHANNEL,
    CLIP_SIGMAS,
    FADING_LEVELS,
    LINK,
    LOSS_STEPS,
    LOSS_STEPS_PER_DECADE,
    MOVING,
    NEAREST_M,
    Records,
    mean_snrs_db,
)
from sim.settings import InputError
from sim.streams import Streams

MAX_LINKS = 100_000_000
FEW_MOVERS = 32
PAIRS_PER_BATCH = 2_000_000

Pairs = NDArray[np.int64]


class Motion(typing.Protocol):
    """Where the radios are: see `sim.world.motion`."""

    legs: Records
    top_speeds: Floats

    def __len__(self) -> int: ...
    def positions(self, now_us: int, nodes: Any = ...) -> Floats: ...


class Links:
    """Node n's links are `records[starts[n]:starts[n + 1]]`.

    Fixed pairs are kept by their realized power. A pair with a moving end is a candidate whose
    power is worked out for each frame; the candidates are good until `stale_us`. The `ground`
    diffracts all but measured links, and `flying` are the nodes in the air.
    """

    def __init__(
        self,
        channel: Channel,
        radio: RadioProfile,
        motion: Motion,
        streams: Streams,
        ground: Ground | None = None,
        flying: Sequence[int] = (),
    ) -> None:
        self._channel = channel
        self._radio = radio
        self._motion = motion
        self._streams = streams
        self._gain_limit_db = channel.gain_limit_db
        self._reach_m = 0.0
        self._has_own_loss = type(channel).extra_loss_db is not Channel.extra_loss_db
        is_modelled = not isinstance(channel, LinkTable)
        self._ground = ground if is_modelled else None
        # Those whose links follow the air-to-ground model.
        self._flying = np.isin(np.arange(len(motion)), flying if channel.air_to_ground else ())
        self._air = channel.air_to_ground if is_modelled and len(flying) else None
        self._has_moving_loss = bool((self._ground or self._air) and motion.top_speeds.any())
        self.stale_us = math.inf
        self.channel: Records = np.zeros(1, CHANNEL)
        self._describe_channel(streams)
        # A few movers are everyone's candidates. Among many, the lists get a margin and go stale.
        self._margin_m = self._reach_m / 4 * (np.count_nonzero(motion.top_speeds) > FEW_MOVERS)
        self.rebuild(0)
        self._changes = None
        if isinstance(channel, LinkTable) and len(channel.changes):
            self._changes = Changes(channel, self.starts, self.records, self._offset_db(channel))
        # Whether a sender must call `update_extra_loss` before each frame.
        self.has_extra_loss = self._has_own_loss or self._has_moving_loss or bool(self._changes)

    def rebuild(self, now_us: int) -> None:
        if isinstance(self._channel, LinkTable):
            batches = [self._listed(self._channel)]
        else:
            batches = [self._realized(pairs, now_us) for pairs in self._candidates(now_us)]
            if self._margin_m:
                closing_m_s = 2 * self._motion.top_speeds.max()
                self.stale_us = now_us + self._margin_m / closing_m_s * US_PER_S
        self.records: Records = np.concatenate([links for _, links in batches])
        degrees = sum(np.bincount(senders, minlength=len(self._motion)) for senders, _ in batches)
        self.starts = np.concatenate([[0], np.cumsum(degrees)])
        # For each sender: the channel, if it matters, and the time up to which `extra_db` holds.
        self._extras_hold: dict[int, tuple[int | None, float]] = {}
        if self._has_moving_loss:
            self._moving = np.flatnonzero(self.records["snr"] == MOVING)
            self._moving_starts = np.searchsorted(self._moving, self.starts).tolist()
            senders = np.searchsorted(self.starts, self._moving, side="right") - 1
            self._moving_pairs = np.column_stack([senders, self.records["receiver"][self._moving]])

    def update_extra_loss(self, sender: int, channel: int, now_us: int) -> None:
        """Brings a sender's links to this channel and time, unless they still hold."""
        if self._changes:
            self._changes.load(sender, channel, now_us)
        if self._has_own_loss and not self._renew_own_loss(sender, channel, now_us):
            return
        if self._has_moving_loss:
            own = slice(*self._moving_starts[sender : sender + 2])
            links, extra_db = self._moving[own], self.records["extra_db"]
            loss_db = self._land_loss_db(self._moving_pairs[own], now_us)
            extra_db[links] = loss_db + extra_db[links] if self._has_own_loss else loss_db

    def _land_loss_db(self, pairs: Pairs, now_us: int) -> Floats:
        """What the ground between two nodes adds, and the air-to-ground model."""
        loss_db = np.zeros(len(pairs))
        radio, ends = self._radio, (self._motion.legs, pairs, now_us)
        if self._ground:
            reach_m = math.inf if self._air else self._reach_m
            loss_db += diffraction_db(self._ground, radio.frequency_hz, reach_m, *ends)
        if self._air:
            model = SURROUNDINGS[self._air], free_snr_at_1m_db(radio), self._flying
            loss_db += over_the_law_db(self.channel, *model, *ends)
        return loss_db

    def _renew_own_loss(self, sender: int, channel: int, now_us: int) -> bool:
        """Asks the channel for its extra loss. False if the last answer still holds."""
        on, until_us = self._extras_hold.get(sender, (None, -1))
        if on in (None, channel) and now_us <= until_us:
            return False
        own = self.records[self.starts[sender] : self.starts[sender + 1]]
        own["extra_db"], paths = self._extra_loss_db(sender, own["receiver"], channel, now_us)
        until_us = now_us + self._channel.coherence_s * US_PER_S if paths.read_time else math.inf
        if self._motion.top_speeds[sender] or self._motion.top_speeds[paths.receivers].any():
            until_us = now_us
        self._extras_hold[sender] = channel if paths.read_channel else None, until_us
        return True

    def _extra_loss_db(
        self, sender: int, receivers: Any, channel: int, now_us: int
    ) -> tuple[Floats | float, Paths]:
        ends_m = self._motion.positions(now_us, [sender]), self._motion.positions(now_us, receivers)
        paths = Paths(
            sender, receivers, ends_m, self._radio, channel, now_us / US_PER_S, self._streams
        )
        loss_db = self._channel.extra_loss_db(paths, self._radio) if len(receivers) else 0.0
        if not np.greater_equal(loss_db, -self._gain_limit_db - 1e-6).all():
            raise InputError(
                f"{type(self._channel).__name__}.extra_loss_db gave {np.min(loss_db):g} dB. It "
                f"must be a number, and gain at most most_gain_db={self._gain_limit_db:g}."
            )
        return np.minimum(loss_db, 300), paths

    def _extras_db(self, pairs: Pairs, now_us: int) -> Floats:
        """The extra loss, on the first channel, of pairs that are in order of sender."""
        loss_db = np.zeros(len(pairs))
        if self._has_own_loss:
            senders, starts = np.unique(pairs[:, 0], return_index=True)
            for sender, own in zip(
                senders, np.split(np.arange(len(pairs)), starts[1:]), strict=False
            ):
                channel = self._radio.first_channel
                loss_db[own] = self._extra_loss_db(int(sender), pairs[own, 1], channel, now_us)[0]
        return loss_db

    def usable(self, now_us: int) -> tuple[Pairs, Floats]:
        """The truth, for yardsticks: the links on which half of lone frames decode at present.

        They are rows of (sender, receiver), with their mean power in dBm on the first channel.
        """
        radio = self._radio
        if isinstance(self._channel, LinkTable):
            if self._changes:
                for sender in range(len(self._motion)):
                    self._changes.load(sender, radio.first_channel, now_us)
            senders = np.repeat(np.arange(len(self._motion)), np.diff(self.starts))
            pairs = np.column_stack([senders, self.records["receiver"]])
            rssi_dbm = radio.noise_dbm + self.records["snr_db"].astype(float)
            rssi_dbm -= self._extras_db(pairs, now_us)
            measured = self.records["delivery"]
            kept = np.where(measured < 0, rssi_dbm >= radio.edge_dbm, measured >= 0.5)
            return pairs[kept], rssi_dbm[kept]
        found = []
        for pairs in self._candidates(now_us):
            rssi_dbm = (
                radio.noise_dbm + self._snrs_db(pairs, now_us) - self._extras_db(pairs, now_us)
            )
            near = (rssi_dbm >= radio.edge_dbm) | self._flying[pairs].any(axis=1)
            rssi_dbm[near] -= self._land_loss_db(pairs[near], now_us)
            found.append((pairs[kept := rssi_dbm >= radio.edge_dbm], rssi_dbm[kept]))
        return np.concatenate([pairs for pairs, _ in found]), np.concatenate([f[1] for f in found])

    def _describe_channel(self, streams: Streams) -> None:
        channel, radio, record = self._channel, self._radio, self.channel[0]
        for name in CHANNEL.names or ():
            if name.endswith("_key"):
                record[name] = streams.key(name.removesuffix("_key"))
            elif name.endswith("_time_us"):
                record[name] = getattr(channel, name.replace("_us", "_s")) * US_PER_S
            elif hasattr(channel, name):
                record[name] = getattr(channel, name)
        record["fades_db"] = channel.fading_db * _fading_levels()
        record["fades"] = 10 ** (record["fades_db"] / 10)
        if not isinstance(channel, LinkTable):
            distance_m = NEAREST_M * 10 ** (np.arange(LOSS_STEPS + 1) / LOSS_STEPS_PER_DECADE)
            snr_db = channel.mean_rssi_dbm(distance_m, radio) - radio.noise_dbm
            record["snr_db"] = np.maximum(snr_db, -300)
            luck_db = (
                CLIP_SIGMAS * (channel.shadowing_db + 2 * channel.gain_db) + self._gain_limit_db
            )
            audible = distance_m[snr_db + luck_db >= radio.cutoff_db]
            self._reach_m = audible.max(initial=0) * 10 ** (1 / LOSS_STEPS_PER_DECADE)
            record["reach_m"] = math.inf if self._air else self._reach_m

    def _candidates(self, now_us: int) -> Iterator[Pairs]:
        """Batches of (sender, receiver) that may be in reach, in order of sender."""
        motion, reach_m = self._motion, self._reach_m + self._margin_m
        points = motion.positions(now_us)
        everywhere = np.flatnonzero(motion.top_speeds * (not self._margin_m) + self._flying)
        tree = cKDTree(points)
        sample = points[:: max(1, len(points) // 200)]
        degree = np.mean(tree.query_ball_point(sample, reach_m, return_length=True))
        if degree * len(points) > MAX_LINKS:
            raise InputError(
                f"About {degree * len(points):,.0f} pairs of nodes are within interference reach; "
                f"the limit is {MAX_LINKS:,}. Lower nodes or range_m, or raise side_m."
            )
        everyone = np.arange(len(points))
        for senders in np.array_split(everyone, math.ceil(degree * len(points) / PAIRS_PER_BATCH)):
            batch = cKDTree(points[senders])
            near = batch.sparse_distance_matrix(tree, reach_m, output_type="ndarray")
            codes = [
                senders[near["i"]] * len(points) + near["j"],
                np.add.outer(senders * len(points), everywhere).ravel(),
                np.add.outer(np.intersect1d(senders, everywhere) * len(points), everyone).ravel(),
            ]
            ordered = np.sort(np.concatenate(codes))
            pairs = np.column_stack(np.divmod(ordered, len(points)))
            yield pairs[(pairs[:, 0] != pairs[:, 1]) & (np.diff(ordered, prepend=-1) > 0)]

    def _snrs_db(self, pairs: Pairs, now_us: int) -> Floats:
        snr_db = np.empty(len(pairs))
        mean_snrs_db(self.channel, self._motion.legs, pairs, now_us, snr_db)
        return snr_db

    def _realized(self, pairs: Pairs, now_us: int) -> tuple[Pairs, Records]:
        snr_db = self._snrs_db(pairs, now_us)
        moving = self._motion.top_speeds[pairs].any(axis=1)
        least_db = self._radio.cutoff_db - self._gain_limit_db
        if self._ground:
            fixed = ~moving & (snr_db >= least_db)
            nodes = len(self._motion)  # a pair's two directions lose the same, so ask once
            codes, which = np.unique(np.sort(pairs[fixed]) @ (nodes, 1), return_inverse=True)
            distinct = np.column_stack(np.divmod(codes, nodes))
            snr_db[fixed] -= self._land_loss_db(distinct, now_us)[which]
        kept = moving | (snr_db >= least_db)
        return _links(pairs[kept], np.where(moving, np.nan, snr_db)[kept], -1.0)

    def _listed(self, table: LinkTable) -> tuple[Pairs, Records]:
        rows = np.array(table.links, dtype=float).reshape(-1, 4)
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        pairs = rows[:, :2].astype(np.int64)
        if len(pairs) and not 0 <= pairs.min() <= pairs.max() < len(self._motion):
            raise InputError(f"LinkTable: nodes are numbered from 0 to {len(self._motion) - 1}.")
        if (pairs[:, 0] == pairs[:, 1]).any() or len(np.unique(pairs, axis=0)) < len(pairs):
            raise InputError("LinkTable: a link is listed twice, or joins a node to itself.")
        snr_db = rows[:, 2] + self._offset_db(table)
        return _links(pairs, snr_db, np.nan_to_num(rows[:, 3], nan=-1))

    def _offset_db(self, table: LinkTable) -> float:
        """What turns the table's RSSI into this radio's SNR."""
        rated = table.rated_for or self._radio
        return self._radio.power_dbm - rated.power_dbm - self._radio.noise_dbm


@functools.cache
def _fading_levels() -> Floats:
    quantile = NormalDist().inv_cdf
    return np.array([quantile((i + 0.5) / FADING_LEVELS) for i in range(FADING_LEVELS)])


def _links(pairs: Pairs, snr_db: Floats, delivery: Floats | float) -> tuple[Pairs, Records]:
    """Senders and their links. An SNR of NaN marks a link with a moving end."""
    links: Records = np.empty(len(pairs), LINK)
    links["receiver"] = pairs[:, 1]
    links["snr_db"] = snr_db
    links["snr"] = np.nan_to_num(10 ** (snr_db.clip(-300, 300) / 10), nan=MOVING)
    links["fade"], links["extra_db"] = np.nan, 0
    links["delivery"] = delivery
    # Each sender's links by strength, which makes the kernels' branches predictable.
    order = np.argsort(pairs[:, 0] * 1000 + np.nan_to_num(snr_db).clip(-400, 400), kind="stable")
    return pairs[order, 0], links[order]
