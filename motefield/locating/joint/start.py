"""Rough layouts from which `joint` starts."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

Floats = NDArray[np.float64]

PIVOTS = 40
LOG_LENGTH_SPREAD = 0.45  # of links in a disc, whatever the path loss is


def rough_layouts(anchors_xy: Floats, ends: NDArray[np.int64], rssi_dbm: Floats) -> list[Floats]:
    """The map of path lengths, its mirror image, and each node amid its strong neighbours.

    All are bent to pass through the anchors, which every part of the network must have.
    """
    count, known = len(anchors_xy), ~np.isnan(anchors_xy[:, 0])
    strength = np.clip((rssi_dbm - rssi_dbm.mean()) / (rssi_dbm.std() or 1), -3, 3)
    lengths = sparse.csr_array((np.exp(-LOG_LENGTH_SPREAD * strength), ends.T), (count, count))
    lengths = lengths + lengths.T
    layouts = np.zeros((3, count, 2))
    parts, part_of = csgraph.connected_components(lengths)
    for part in range(parts):
        nodes = np.flatnonzero(part_of == part)
        if not known[nodes].all():
            drawn = _scaled(lengths[nodes][:, nodes])
            layouts[:2, nodes] = _aligned(drawn, anchors_xy[nodes], known[nodes])
    springs = lengths.power(-4)
    laplacian = sparse.csr_array(sparse.diags_array(springs.sum(axis=1)) - springs)
    settle = splu(laplacian[~known][:, ~known].tocsc(), permc_spec="MMD_AT_PLUS_A").solve
    for layout in layouts:
        layout[~known] += settle(springs[~known][:, known] @ (anchors_xy - layout)[known])
        layout[known] = anchors_xy[known]
    return list(layouts)


def _scaled(lengths: sparse.csr_array) -> NDArray[np.complex128]:
    """Pivot MDS (Brandes and Pich 2006), as complex numbers."""
    nearest = np.full(lengths.shape[0], np.inf)
    paths = []
    for _ in range(min(PIVOTS, len(nearest))):
        paths.append(csgraph.dijkstra(lengths, indices=[int(nearest.argmax())])[0])
        nearest = np.minimum(nearest, paths[-1])
    squares = np.square(paths)
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    _, sizes, axes = np.linalg.svd(squares, full_matrices=False)
    return np.asarray(axes[0] * np.sqrt(sizes[0]) + 1j * axes[1] * np.sqrt(sizes[1]))


def _aligned(drawn: NDArray[np.complex128], anchors_xy: Floats, known: NDArray[np.bool_]) -> Floats:
    """The drawing and its mirror image, turned and sized onto the anchors; the better first."""
    target = anchors_xy[known] @ np.array([1, 1j])
    centred = drawn - drawn[known].mean()
    size = target.std() / (centred[known].std() or 1)
    fits = [(np.vdot(hand[known], target), hand) for hand in (centred, centred.conj())]
    fits.sort(key=lambda fit: -abs(fit[0]))
    placed = np.array([hand * size * np.exp(1j * np.angle(turn)) for turn, hand in fits])
    placed += target.mean()
    return np.stack([placed.real, placed.imag], axis=-1)
