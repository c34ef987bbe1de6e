"""The cooperative Cramér-Rao bound (Patwari et al. 2003): a yardstick, which needs the truth."""

import math
from collections.abc import Callable, Iterator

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
    exponent: float | Callable[[Floats], Floats],
    shadowing_db: float,
    range_noise_m: float = 0.0,
    priors_m: Floats | None = None,
) -> Floats:
    """The least RMS error that an estimate of each node's position can have.

    Each pair in `pairs`, listed one way or both, adds u uᵀ / σ² to the Fisher matrix: u is its
    direction, and σ² = (d × shadowing_db × ln 10 / (10 × exponent))² + range_noise_m². `exponent`
    may be a function of d. The result is NaN for anchors, for nodes with fewer than three links,
    and where the links fix no position.

    `priors_m` is shaped like `points`, and has the σ with which each coordinate is known before
    any link: 0 if exactly, and infinite if not at all. By default anchors and heights are exact.
    """
    if priors_m is None:
        priors_m = np.zeros(points.shape)
        priors_m[~anchors, :2] = np.inf
    pairs = np.unique(np.sort(pairs, axis=1) @ [len(points), 1])
    pairs = np.column_stack(np.divmod(pairs, len(points)))
    width_m = max(float(np.ptp(points, axis=0).max()), 1e-3)
    offsets = points[pairs[:, 0]] - points[pairs[:, 1]]
    distance_m = np.maximum(np.linalg.norm(offsets, axis=1), 1e-4 * width_m)
    exponents = np.maximum(exponent(distance_m) if callable(exponent) else exponent, 1e-12)
    sigma_m = np.hypot(distance_m * shadowing_db * math.log(10) / (10 * exponents), range_noise_m)
    slopes = offsets / (distance_m * np.maximum(sigma_m, 1e-6 * width_m))[:, None]
    variances = _variances(points, _fisher(pairs, slopes, len(points)), priors_m, anchors, width_m)
    bound_m = np.sqrt(variances.sum(axis=1))
    links = np.bincount(pairs.ravel(), minlength=len(points))
    return np.where(~anchors & (links >= LEAST_LINKS) & (bound_m < 2 * width_m), bound_m, np.nan)


def _fisher(pairs: Indices, slopes: Floats, nodes: int) -> sparse.csr_array:
    """What the links tell, with a row for each coordinate of each node."""
    axes = slopes.shape[1]
    columns = axes * pairs[:, :, None] + np.arange(axes)
    starts = 2 * axes * np.arange(len(pairs) + 1)
    jacobian = sparse.csr_array(
        (np.hstack([slopes, -slopes]).ravel(), columns.ravel(), starts),
        shape=(len(pairs), axes * nodes),
    )
    return sparse.csr_array(jacobian.T @ jacobian)


def _variances(
    points: Floats,
    fisher: sparse.csr_array,
    priors_m: Floats,
    anchors: NDArray[np.bool_],
    width_m: float,
) -> Floats:
    """Each coordinate's least variance, given the links' information and the priors'."""
    is_open = priors_m > 1e-9 * width_m
    unknown = np.flatnonzero(is_open.any(axis=1))
    numbers = np.arange(points.size).reshape(points.shape)
    priors_m = np.minimum(priors_m, PRIOR_WIDTHS * width_m).ravel()
    variances = np.zeros(points.size)
    window = WINDOW_ANCHORS * len(unknown) // max(int(anchors.sum()), 1)
    most = 2 * MOST_WINDOW // max(int(is_open.any(axis=0).sum()), 2)  # the same size of matrix
    for tile, others in _tiles(points[unknown], min(max(window, LEAST_WINDOW), most)):
        # With the tile last, its covariance needs only the corner of the Cholesky factor.
        outer, own = (numbers[unknown[part]][is_open[unknown[part]]] for part in (others, tile))
        rows = np.append(outer, own)
        block = fisher[rows][:, rows].toarray(order="F")
        np.fill_diagonal(block, block.diagonal() * (1 + 1e-13) + priors_m[rows] ** -2.0)
        factor, _ = lapack.dpotrf(block, lower=True, overwrite_a=True)
        inverse, _ = lapack.dtrtri(factor[len(outer) :, len(outer) :], lower=True)
        variances[own] = np.einsum("ij,ij->j", inverse, inverse)
    return variances.reshape(points.shape)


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
