"""Hop counts to the nearest anchors, and DV-Hop, which needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from protocols.localization.ranging import Floats
from protocols.localization.rounds import PURPOSE, RoundLocalizer
from protocols.localization.solvers import LeastSquares, References, Solver
from protocols.localizer import Estimate
from sim.messages import Message
from sim.settings import settings
from sim.wire import U8, Address, Coordinate, Height, Real16

NEAREST_ANCHORS = 8
MOST_HOPS = 255
# A new path is sent twice, since frames get lost. The table is trusted once it stays unchanged.
REPEATS, QUIET_ROUNDS = 2, 3
# About the σ of ln(distance) that a count of one hop leaves.
HOP_LOG_SIGMA = 0.6


class Path(NamedTuple):
    """The way to an anchor. What `metres` measures is up to the method."""

    hops: U8
    anchor: Address
    x: Coordinate
    y: Coordinate
    z: Height
    metres: Real16


@dataclass(frozen=True, slots=True)
class Paths(Message):
    purpose = PURPOSE
    paths: Sequence[Path]


HEADER_BYTES = Paths(()).size_bytes
PATH_BYTES, SOLID_PATH_BYTES = (
    Paths([Path(0, 0, 0, 0, z, 0)]).size_bytes - HEADER_BYTES for z in (None, 0)
)


def columns(paths: Sequence[Path]) -> tuple[Floats, Floats, Floats]:
    """The hops, the anchors' points and the metres. Heights that were left out are 0."""
    table = np.array(paths, float).reshape(-1, len(Path._fields))
    return table[:, 0], np.nan_to_num(table[:, 2:5]), table[:, 5]


@settings
class HopLocalizer(RoundLocalizer):
    """Floods each anchor only as far as it is among the nearest eight, so the cost is local."""

    usual_bytes = HEADER_BYTES + PATH_BYTES * NEAREST_ANCHORS

    def setup(self) -> None:
        super().setup()
        self.listen(Paths, self._hear_paths)

    def begin(self) -> None:
        self.paths: dict[int, Path] = {}
        self._unsent: dict[int, int] = {}
        self._most_hops = MOST_HOPS
        self._unchanged = QUIET_ROUNDS
        if fix := self.node.gps:
            self.adopt(Path(0, self.node.id, *fix, self.height_to_tell(self.node.altitude_m), 0.0))

    def repeat(self) -> None:
        self._unsent = dict.fromkeys(self.paths, REPEATS)
        self._unchanged = 0

    def extended(self, path: Path, rssi_dbm: float) -> float:
        """A neighbour's `metres`, as this node counts them."""
        return path.metres

    def adopt(self, path: Path) -> None:
        self.paths[path.anchor], self._unsent[path.anchor] = path, REPEATS
        if len(self.paths) > NEAREST_ANCHORS:
            del self.paths[max(self.paths.values()).anchor]
        if len(self.paths) == NEAREST_ANCHORS:
            self._most_hops = max(self.paths.values()).hops
        self._unchanged = 0
        self.wake()

    def flood(self) -> bool:
        """A round of the flood. Returns whether the table may still be changing."""
        if self._unsent and self.speaks:
            news = [path for anchor, path in self.paths.items() if anchor in self._unsent]
            path_bytes = PATH_BYTES if self.node.network.flat else SOLID_PATH_BYTES
            for part in self.node.split(news, path_bytes, HEADER_BYTES):
                self.node.send(Paths(part))
        self._unsent = {anchor: left - 1 for anchor, left in self._unsent.items() if left > 1}
        self._unchanged += 1
        return self._unchanged < QUIET_ROUNDS

    def _hear_paths(self, message: Paths, sender: int, rssi_dbm: float) -> None:
        paths = self.paths
        for path in message.paths:
            hops, anchor, x, y, z, metres = path
            known = paths.get(anchor)
            if hops + 1 < (known.hops if known else self._most_hops):
                metres = self.extended(path, rssi_dbm) or (known.metres if known else 0.0)
                self.adopt(Path(hops + 1, anchor, x, y, z, metres))
            elif known and metres and known.hops and not known.metres:
                self.adopt(known._replace(metres=metres))


@settings
class DvHop(HopLocalizer):
    """Hops × the mean hop length, which anchors measure among themselves and flood.

    After Niculescu and Nath 2003, with the nearest eight anchors in place of all.

    Args:
        solver: Finds a position from the distances to anchors.
        corrected: Anchors fit the hop length by least squares, a node averages their lengths, and
            nearer anchors weigh more. Otherwise it takes the nearest anchor's plain mean.
    """

    rounds_per_refresh = 25

    solver: Solver = field(default_factory=LeastSquares)
    corrected: bool = False

    def setup(self) -> None:
        super().setup()
        self.begin_each_refresh()

    def act(self) -> bool:
        if self.flood():
            return True
        paths = sorted(self.paths.values())
        if self.node.is_anchor:
            if not paths[0].metres and (hop_m := self._hop_length_m(paths)):
                self.adopt(paths[0]._replace(metres=hop_m))
                return True
        elif reason := self.obstacle(columns(paths)[1]):
            self.complain(reason)
        elif references := self._by_hops(paths):
            estimate, operations = self.solver.solve(references, self.key)
            self.compute(operations, lambda: self._conclude(estimate))
        return False

    def _conclude(self, estimate: Estimate) -> None:
        if not self.estimate or estimate[:3] != self.estimate[:3]:
            self.believe(estimate)

    def _hop_length_m(self, paths: Sequence[Path]) -> float:
        """From an anchor's own paths, nearest first; 0 if it knows no other anchor."""
        hops, points, _ = columns(paths)
        weights = hops if self.corrected else np.ones(len(hops))
        return float(weights @ np.linalg.norm(points - points[0], axis=1) / max(weights @ hops, 1))

    def _by_hops(self, paths: Sequence[Path]) -> References | None:
        """From a node's paths, nearest first; None until a hop length has arrived."""
        hops, points, lengths_m = columns(paths)
        told = lengths_m > 0
        if not told.any():
            return None
        mean_m = np.average(lengths_m[told], weights=1 / hops[told])
        hop_m = mean_m if self.corrected else lengths_m[told][0]
        weights = 1 / hops**2 if self.corrected else 1.0
        log_sigma = HOP_LOG_SIGMA / np.sqrt(hops)
        return self.references(points, hops * hop_m, log_sigma=log_sigma, weights=weights)
