"""The localizers' own solvers on a table of readings, as if every frame arrived."""

import dataclasses
import itertools
import math
import random
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from protocols.localization import neighbourhood as table_of
from protocols.localization.cooperative import SETTLED, Cooperative, first_guess, model_of
from protocols.localization.hops import NEAREST_ANCHORS, DvHop, Path, columns
from protocols.localization.learning import LinkNetwork, Survey
from protocols.localization.methods import LOCALIZERS
from protocols.localization.promotion import Promotion
from protocols.localization.ranging import Floats, PathLoss
from protocols.localization.refinement import Model, refine
from protocols.localization.solvers import LEAST_REFERENCES, References, Swarm, obstacle
from sim.settings import unknown
from sim.trace.events.localization import AMBIGUOUS

Indices = NDArray[np.int64]

# With fewer measured links than this, a network trains on a survey drawn from the model.
LEAST_SURVEY = 50


class Solution(NamedTuple):
    """`xy` and `sigma_m` are NaN for the unlocalized. An ambiguous node has one mirror point."""

    xy: Floats
    sigma_m: Floats
    status: list[str]


def solve_network(
    method: str,
    anchors_xy: Floats,
    pairs: Indices,
    rssi_dbm: Floats,
    path_loss: PathLoss,
    *,
    heights_m: Floats | None = None,
    calibration: tuple[Floats, Floats] | None = None,
    seed: int = 1,
) -> Solution:
    """Locates the nodes whose rows of `anchors_xy` are NaN.

    Args:
        pairs: The sender and receiver of each reading. A link's two directions are averaged.
        path_loss: With an `edge_dbm`, `cooperative` takes a missing link for silence, provided
            that one of its ends ever sends and the other ever receives.
        heights_m: NaN where unknown; the median of the others then stands in.
        calibration: Distances and RSSI for the networks to train on, in place of anchors' links.
    """
    if method not in LOCALIZERS:
        raise unknown("method", method, LOCALIZERS)
    network = _Network(anchors_xy, pairs, rssi_dbm, path_loss, heights_m, seed)
    if not network.anchors.any():
        return network.solution()
    span_m = max(float(np.hypot(*np.ptp(anchors_xy[network.anchors], axis=0))), 1.0)
    path_loss = dataclasses.replace(path_loss, longest_m=path_loss.longest_m or span_m)
    localizer = LOCALIZERS[method](path_loss=path_loss)
    if isinstance(localizer, Promotion):
        _promote(network, localizer, calibration)
    elif isinstance(localizer, DvHop):
        _count_hops(network, localizer)
    elif isinstance(localizer, Cooperative):
        _cooperate(network, localizer)
    return network.solution()


class _Network:
    """`beliefs` has a row of x, y and σ for each node, NaN until it is localized."""

    def __init__(
        self,
        anchors_xy: Floats,
        pairs: Indices,
        rssi_dbm: Floats,
        path_loss: PathLoss,
        heights_m: Floats | None,
        seed: int,
    ) -> None:
        self.size = size = len(anchors_xy)
        self.anchors: NDArray[np.bool_] = np.isfinite(anchors_xy[:, 0] + anchors_xy[:, 1])
        self.beliefs = np.where(self.anchors[:, None], np.c_[anchors_xy, np.zeros(size)], np.nan)
        self.path_loss = path_loss
        self.key = random.Random(seed).getrandbits(61)
        self.heights_m = np.zeros(size)
        if heights_m is not None and np.isfinite(heights_m).any():
            self.heights_m = np.nan_to_num(heights_m, nan=np.nanmedian(heights_m))
        pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
        self.sends, self.receives = (np.bincount(ends, minlength=size) > 0 for ends in pairs.T)
        apart = pairs[:, 0] != pairs[:, 1]
        codes = np.concatenate([pairs[apart] @ [size, 1], pairs[apart] @ [1, size]])
        links, link, self.readings = np.unique(codes, return_inverse=True, return_counts=True)
        self.rssi_dbm = np.bincount(link, np.tile(np.asarray(rssi_dbm)[apart], 2)) / self.readings
        self.owners, self.peers = np.divmod(links, size)
        self.starts = np.searchsorted(self.owners, np.arange(size + 1))

    def localized(self) -> NDArray[np.bool_]:
        return np.isfinite(self.beliefs[:, 0])

    def links(self, node: int, among: NDArray[np.bool_]) -> Indices:
        own = np.arange(self.starts[node], self.starts[node + 1])
        return own[among[self.peers[own]]]

    def lengths_m(self, links: Indices) -> Floats:
        """Of links between anchors."""
        a, b = self.owners[links], self.peers[links]
        level_m = np.hypot(*(self.beliefs[a, :2] - self.beliefs[b, :2]).T)
        return np.asarray(np.hypot(level_m, self.heights_m[a] - self.heights_m[b]).clip(0.01))

    def references(self, links: Indices, ranges_m: Floats) -> References:
        known = self.beliefs[self.peers[links]]
        rise_m = self.heights_m[self.peers[links]] - self.heights_m[self.owners[links]]
        log_sigma = self.path_loss.log_sigma(ranges_m)
        return References(known[:, :2], ranges_m, log_sigma, known[:, 2], rise_m)

    def paths(self) -> list[list[Path]]:
        """Each node's nearest anchors by hops, nearest first, with the sum of the links' ranges."""
        step_m = self.path_loss.distance_m(self.rssi_dbm)
        links = pl.DataFrame({"node": self.owners, "peer": self.peers, "step_m": step_m})
        anchors = np.flatnonzero(self.anchors)
        frontier = pl.DataFrame({"node": anchors, "anchor": anchors}).with_columns(metres=0.0)
        points = self.beliefs[:, :2].tolist()
        found: list[dict[int, Path]] = [{} for _ in range(self.size)]
        for hops in itertools.count():
            taken = []
            for node, anchor, metres in frontier.iter_rows():
                taken.append(len(found[node]) < NEAREST_ANCHORS and anchor not in found[node])
                if taken[-1]:
                    x, y = points[anchor]
                    found[node][anchor] = Path(hops, anchor, x, y, metres)
            if not any(taken):
                break
            frontier = (
                frontier.filter(taken)
                .join(links, on="node")
                .group_by("anchor", node="peer")
                .agg((pl.col("metres") + pl.col("step_m")).min())
                .select("node", "anchor", "metres")
                .sort("metres", "node", "anchor")
            )
        return [list(own.values()) for own in found]

    def solution(self) -> Solution:
        localized, beliefs = self.localized(), self.beliefs.copy()
        status = np.select([self.anchors, localized], ["anchor", "localized"], "unlocalized")
        for node in np.flatnonzero(~localized).tolist():
            links = self.links(node, localized)
            known = self.references(links, self.path_loss.distance_m(self.rssi_dbm[links]))
            if obstacle(known.points) is AMBIGUOUS:
                beliefs[node] = Swarm("gwo", "decibels").estimate(known, self.key + node)[:3]
                centre = known.points.mean(axis=0)
                normal = np.linalg.svd(known.points - centre, full_matrices=False)[2][-1]
                # Half the time the truth is the mirror point, twice as far away as the line.
                aside_m = (beliefs[node, :2] - centre) @ normal
                beliefs[node, 2] = math.hypot(beliefs[node, 2], math.sqrt(2) * aside_m)
                status[node] = "ambiguous"
        return Solution(beliefs[:, :2], beliefs[:, 2], status.tolist())


def _promote(
    network: _Network, method: Promotion, calibration: tuple[Floats, Floats] | None
) -> None:
    ranging = method.ranging or method.path_loss
    if isinstance(ranging, LinkNetwork):
        ranging = _surveyed(network, ranging, calibration)
    states = np.zeros(network.size, int)
    for anchor in np.flatnonzero(network.anchors).tolist():
        links = network.links(anchor, network.anchors)
        lengths_m = network.lengths_m(links).tolist()
        states[anchor] = ranging.state(network.rssi_dbm[links].tolist(), lengths_m)
    fresh = network.localized()
    while fresh.any():
        localized = network.localized()
        for node in np.unique(network.owners[fresh[network.peers] & ~localized[network.owners]]):
            links = network.links(node, localized)
            peers = network.peers[links]
            if not obstacle(network.beliefs[peers, :2]):
                readings = network.rssi_dbm[links, None].tolist()
                ranges_m = ranging.ranges_m(peers.tolist(), readings, states[peers].tolist())
                known = network.references(links, ranges_m)
                network.beliefs[node] = method.solver.estimate(known, network.key + int(node))[:3]
        fresh = network.localized() & ~localized


def _surveyed(
    network: _Network, ranging: LinkNetwork, calibration: tuple[Floats, Floats] | None
) -> LinkNetwork:
    links = np.flatnonzero(network.anchors[network.owners] & network.anchors[network.peers])
    distance_m, rssi_dbm = network.lengths_m(links), network.rssi_dbm[links]
    senders = network.owners[links]
    if calibration is not None:
        distance_m = np.append(distance_m, np.maximum(calibration[0], 0.01))
        rssi_dbm = np.append(rssi_dbm, calibration[1])
        senders = np.append(senders, network.size + np.arange(len(calibration[0])))
    if len(senders) - len(links) // 2 < LEAST_SURVEY:
        return ranging
    return dataclasses.replace(ranging, survey=Survey(distance_m, rssi_dbm, senders, rssi_dbm))


def _count_hops(network: _Network, method: DvHop) -> None:
    paths = network.paths()
    anchors = np.flatnonzero(network.anchors).tolist()
    hop_m = {anchor: method.hop_length_m(paths[anchor]) for anchor in anchors}
    for node in np.flatnonzero(~network.anchors).tolist():
        own = [path._replace(metres=hop_m[path.anchor]) for path in paths[node]]
        if not obstacle(columns(own)[1]) and (known := method.references(own)):
            network.beliefs[node] = method.solver.estimate(known, network.key + node)[:3]


def _cooperate(network: _Network, method: Cooperative) -> None:
    beliefs, paths = network.beliefs, network.paths()
    for node in np.flatnonzero(~network.anchors).tolist():
        hops, points, lengths_m = columns(paths[node])
        if not obstacle(points):
            beliefs[node] = first_guess(hops, points, lengths_m, network.key + node)[:3]
    # Nodes whose nearest anchors lie on a line start from their neighbours.
    _promote(network, Promotion(network.path_loss), None)
    seekers = network.localized() & ~network.anchors
    tables, model = _tables(network, seekers), model_of(network.path_loss)
    for step in range(1, method.most_rounds):
        progress, news = min(step / method.annealing_rounds, 1.0), step < method.least_rounds
        for node, (table, peers) in tables.items():
            table[:, table_of.X : table_of.SIGMA + 1] = beliefs[peers]
            x, y, sigma_m = beliefs[node].tolist()
            key = network.key + step * network.size + node
            beliefs[node] = new = refine(table, (x, y, sigma_m), model, progress, key)
            news = news or math.hypot(new[0] - x, new[1] - y) > SETTLED * new[2]
        if not news:
            break
    beliefs[:, 2] *= _overconfidence(network, model)


def _overconfidence(network: _Network, model: Model) -> float:
    """How far σ must be widened, by the anchors' errors when each is solved as if unknown.

    Real links do not err independently, as the model has it.
    """
    surprises = []
    for anchor, (table, peers) in _tables(network, network.anchors).items():
        table[:, table_of.X : table_of.SIGMA + 1] = network.beliefs[peers]
        x, y, _ = network.beliefs[anchor].tolist()
        found = refine(table, (x, y, 0.0), model, 1.0, network.key + anchor)
        if found[2]:
            surprises.append(math.dist(found[:2], (x, y)) / found[2])
    if len(surprises) < LEAST_REFERENCES:
        return 1.0
    # Of circular Gaussian errors, half lie within √(ln 2) of their RMS.
    return max(float(np.median(surprises)) / math.sqrt(math.log(2)), 1.0)


def _tables(network: _Network, nodes: NDArray[np.bool_]) -> dict[int, tuple[Floats, Indices]]:
    """For each of `nodes`, its table of `neighbourhood` and the nodes in it."""
    shape, localized = (network.size, network.size), network.localized()
    near = sparse.csr_array((np.ones(len(network.peers)), network.peers, network.starts), shape)
    if network.path_loss.edge_dbm is not None:
        near = (near @ near).tocsr()
    usual_readings = max(np.median(network.readings) if len(network.readings) else 0, 2)
    tables = {}
    for node in np.flatnonzero(nodes).tolist():
        links = network.links(node, localized)
        others = near.indices[near.indptr[node] : near.indptr[node + 1]]
        tried = network.sends[others] & network.receives[node]
        tried |= network.receives[others] & network.sends[node]
        silent = np.setdiff1d(others[tried & localized[others]], [node, *network.peers[links]])
        peers = np.append(network.peers[links], silent)
        table = np.zeros((len(peers), table_of.TABLE_COLUMNS))
        table[:, table_of.RISE] = network.heights_m[peers] - network.heights_m[node]
        table[:, table_of.SENT] = usual_readings
        heard = table[: len(links)]
        heard[:, table_of.SENT] = heard[:, table_of.HEARD] = network.readings[links]
        heard[:, table_of.RSSI_SUM] = network.readings[links] * network.rssi_dbm[links]
        tables[node] = table, peers
    return tables
