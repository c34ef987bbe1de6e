"""The cooperative Cramér-Rao bound (Patwari et al. 2003): a yardstick, which needs the truth."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack
from scipy.spatial import cKDTree

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

LEAST_LINKS = 3
# A field of more than EXACT_NODES is cut into tiles, each solved in a window around it that holds
# about WINDOW_ANCHORS anchors. The nodes beyond count as known, which keeps the cost linear and the
# result a lower bound.
EXACT_NODES, WINDOW_ANCHORS, LEAST_WINDOW, MOST_WINDOW = 1200, 60, 600, 3000
# Every node gets a prior this many field widths wide, so that the matrix has an inverse.
PRIOR_WIDTHS = 1000


def cramer_rao_m(
    points: Floats,
    anchors: NDArray[np.bool_],
    pairs: Indices,
    exponent: float,
    shadowing_db: float,
    range_noise_m: float = 0.0,
) -> Floats:
    """The least RMS error that an unbiased estimate of each node's x and y can have.

    Each pair in `pairs`, listed one way or both, adds u uᵀ / σ² to the Fisher matrix: u is its
    direction, and σ² = (d × shadowing_db × ln 10 / (10 × exponent))² + range_noise_m². The result
    is NaN for anchors, for nodes with fewer than three links, and where the links fix no position.
    `points` may have a third column of known heights.
    """
    pairs = np.unique(np.sort(pairs, axis=1) @ [len(points), 1])
    pairs = np.column_stack(np.divmod(pairs, len(points)))
    offsets = points[pairs[:, 0]] - points[pairs[:, 1]]
    width_m = max(float(np.ptp(points[:, :2], axis=0).max()), 1e-3)
    distance_m = np.maximum(np.linalg.norm(offsets, axis=1), 1e-4 * width_m)
    sigma_m = np.hypot(distance_m * shadowing_db * math.log(10) / (10 * exponent), range_noise_m)
    slopes = offsets[:, :2] / (distance_m * np.maximum(sigma_m, 1e-6 * width_m))[:, None]
    columns = 2 * pairs[:, :, None] + np.arange(2)
    jacobian = sparse.csr_array(
        (np.hstack([slopes, -slopes]).ravel(), columns.ravel(), 4 * np.arange(len(pairs) + 1)),
        shape=(len(pairs), 2 * len(points)),
    )
    fisher = (jacobian.T @ jacobian).tocsr()

    unknown = np.flatnonzero(~anchors)
    bound_m = np.full(len(points), np.nan)
    window = WINDOW_ANCHORS * len(unknown) // max(len(points) - len(unknown), 1)
    window = min(max(window, LEAST_WINDOW), MOST_WINDOW)
    for tile, others in _tiles(points[unknown, :2], window):
        # With the tile last, its covariance needs only the corner of the Cholesky factor.
        rows = (2 * unknown[np.append(others, tile), None] + np.arange(2)).ravel()
        block = fisher[rows][:, rows].toarray(order="F")
        np.fill_diagonal(block, block.diagonal() * (1 + 1e-13) + (PRIOR_WIDTHS * width_m) ** -2)
        factor, _ = lapack.dpotrf(block, lower=True, overwrite_a=True)
        inverse, _ = lapack.dtrtri(factor[2 * len(others) :, 2 * len(others) :], lower=True)
        variances = np.einsum("ij,ij->j", inverse, inverse)
        bound_m[unknown[tile]] = np.sqrt(variances[::2] + variances[1::2])
    links = np.bincount(pairs.ravel(), minlength=len(points))
    return np.where((links >= LEAST_LINKS) & (bound_m < 2 * width_m), bound_m, np.nan)


def _tiles(points: Floats, window: int) -> Iterator[tuple[Indices, Indices]]:
    """Each tile's nodes, and the others in its window."""
    parts = [np.arange(len(points))] if len(points) else []
    tree = cKDTree(points)
    while parts:
        part = parts.pop()
        if len(points) <= max(EXACT_NODES, window):
            yield part, part[:0]
        elif len(part) > window / 3:
            along = np.ptp(points[part], axis=0).argmax()
            parts += np.array_split(part[np.argsort(points[part, along], kind="stable")], 2)
        else:
            low, high = points[part].min(axis=0), points[part].max(axis=0)
            _, near = tree.query((low + high) / 2, min(3 * window, len(points)))
            others = np.setdiff1d(near, part)
            gaps = np.linalg.norm(points[others] - points[others].clip(low, high), axis=1)
            yield part, others[np.argsort(gaps, kind="stable")[: window - len(part)]]
