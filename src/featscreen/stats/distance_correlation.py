"""Distance correlation of every column of X with one Y (Szekely, Rizzo and Bakirov, 2007).

With A and B the double-centred distance matrices of a column and of Y, its square is <A, B> /
sqrt(<A, A> <B, B>). Centring B alone suffices for <A, B>, so Y is preprocessed once and A is never
formed.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from featscreen._utils.kernels import compile_kernel
from featscreen._utils.parallel import map_blocks
from featscreen.stats.columns import iter_column_slices

# A block with this many entries stays in the CPU cache from sorting to summation.
CACHE_BLOCK_CELLS = 2**16
# The pairwise distance matrices take 1.2 GB at this size.
MAX_PAIRWISE_ROWS = 10_000
# The pairwise kernel processes LANES columns at once, and pads rows to a multiple of ROW_PADDING.
LANES, ROW_PADDING = 4, 32

ColumnTransform = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Maps a (features, rows) array to (transformed values, their argsort along the last axis)."""


def scale_to_unit_range(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre each row of `columns` at its median and scale it into [-1, 1], in place.

    Return (columns, argsort). The scaling makes the precision independent of the units.
    """
    order = columns.argsort(axis=1)
    low, median, high = np.take_along_axis(columns, order[:, [0, order.shape[1] // 2, -1]], 1).T
    columns -= median[:, None]
    columns /= np.where(high > low, high - low, 1)[:, None]
    return columns, order


def compute_distance_correlation(
    X: np.ndarray, Y: np.ndarray, transform: ColumnTransform = scale_to_unit_range
) -> np.ndarray:
    """Return each column's distance correlation with the (n, h) Y; 0 if either is constant.

    The cost per column is O(n log n) if Y is one column or class indicators, and otherwise O(n^2).
    `transform` is applied to the columns of X first.
    """
    n, p = X.shape
    is_one_hot = np.isin(Y, (0, 1)).all() and (Y.sum(axis=1) == 1).all()
    distances = _AxisDistances(Y) if Y.shape[1] == 1 or is_one_hot else _PairwiseDistances(Y)
    width = LANES * max(1, CACHE_BLOCK_CELLS // (n * LANES))

    def correlate_block(block: slice) -> np.ndarray:
        columns, order = transform(_copy_transposed(X[:, block]))
        scale = np.sqrt(_compute_squared_norms(columns, order) * distances.squared_norm)
        products = distances.compute_products(columns, order)
        return np.divide(products, scale, out=np.zeros_like(scale), where=scale > 0)

    squares = map_blocks(correlate_block, iter_column_slices(p, width), n, "Correlating")
    return np.sqrt(np.concatenate(list(squares)).clip(0, 1))


def _copy_transposed(matrix: np.ndarray) -> np.ndarray:
    return np.array(matrix.T, np.float64, order="C")


class _AxisDistances:
    """Manhattan distances between the rows of Y, handled one axis at a time.

    For one axis they are Euclidean. For class indicators they are a constant multiple of the
    Euclidean distances, which gives the same correlation.
    """

    def __init__(self, Y: np.ndarray) -> None:
        self.axes, order = scale_to_unit_range(_copy_transposed(Y))
        self.levels = [np.unique(axis, return_inverse=True)[1] for axis in self.axes]
        self.row_sums = list(map(_sum_distances, self.axes, order, strict=True))
        self.squared_norm = self.compute_products(self.axes, order).sum()

    def compute_products(self, columns: np.ndarray, order: np.ndarray) -> np.ndarray:
        axes = zip(self.axes, self.levels, self.row_sums, strict=True)
        return np.sum([_compute_axis_products(columns, order, *axis) for axis in axes], axis=0)


class _PairwiseDistances:
    """Euclidean distances between the rows of Y, stored as the lower triangle of B."""

    def __init__(self, Y: np.ndarray) -> None:
        n = len(Y)
        if n > MAX_PAIRWISE_ROWS:
            raise ValueError(
                "Distance correlation with a multivariate Y stores all pairwise distances, so the "
                f"limit is {MAX_PAIRWISE_ROWS:,} rows, not {n:,}. Pass a random sample of the rows."
            )
        centred = cdist(Y, Y)
        centred -= centred.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        # einsum avoids BLAS, whose threads would busy-wait while the block threads need the cores.
        self.squared_norm = np.einsum("ij,ij->", centred, centred)
        self.lower = np.zeros((n, n + -n % ROW_PADDING), np.float32)
        np.copyto(self.lower[:, :n], centred, where=np.tri(n, k=-1, dtype=bool))

    def compute_products(self, columns: np.ndarray, order: np.ndarray) -> np.ndarray:
        width, n = columns.shape
        padded = np.zeros((width + -width % LANES, self.lower.shape[1]), np.float32)
        padded[:width, :n] = columns
        return _compute_pairwise_products(padded, self.lower)[:width]


@compile_kernel(fastmath=False)
def _sum_distances(x: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return the row sums of the distance matrix of x, given its argsort `order`."""
    n = len(x)
    row_sums = np.empty(n)
    signed_sum = x.sum()
    for rank, row in enumerate(order):
        row_sums[row] = (2 * rank - n) * x[row] + signed_sum
        signed_sum -= 2 * x[row]
    return row_sums


@compile_kernel(fastmath=True)
def _compute_squared_norms(columns: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return <A, A> for each column."""
    width, n = columns.shape
    products = np.empty(width)
    for c in range(width):
        x = columns[c]
        row_sums = _sum_distances(x, order[c])
        uncentred = 2 * (n * (x * x).sum() - x.sum() ** 2)
        products[c] = uncentred - 2 * (row_sums * row_sums).sum() / n + (row_sums.sum() / n) ** 2
    return products


@compile_kernel(fastmath=True)
def _compute_axis_products(
    columns: np.ndarray, order: np.ndarray, y: np.ndarray, levels: np.ndarray, row_sums: np.ndarray
) -> np.ndarray:
    """Return <A, B> for each column, against one axis y with dense ranks `levels`.

    As the rows of B sum to zero, <A, B> = 2 sum_i x_i (B_ii + 2 sum_j B_ij), over the rows j that
    precede i in the order of x. A binary tree over the levels holds the count and sum of y_j < y_i.
    """
    width, n = columns.shape
    depth = int(np.ceil(np.log2(levels.max() + 1)))
    offsets = row_sums / n - row_sums.sum() / (
        2 * n * n
    )  # B_ij = |y_i - y_j| - offset_i - offset_j
    tree = np.empty(2 << depth, np.complex128)  # Real part: count. Imaginary part: sum.
    products = np.zeros(width)
    for c in range(width):
        tree[:] = 0
        preceding_y = preceding_offsets = 0.0
        for rank in range(n):
            i = order[c, rank]
            entry, below = complex(1, y[i]), 0j
            leaf = levels[i] + (1 << depth)
            for height in range(depth):
                node = leaf >> height
                # A right child adds its sibling; a left child adds node 0, which is always zero.
                below += tree[np.uint64((node - 1) * (node & 1))]
                tree[np.uint64(node)] += entry
            distances = (2 * below.real - rank) * y[i] + preceding_y - 2 * below.imag
            preceding_offsets += offsets[i]
            products[c] += 4 * columns[c, i] * (distances - rank * offsets[i] - preceding_offsets)
            preceding_y += y[i]
    return products


@compile_kernel(fastmath=True)
def _compute_pairwise_products(columns: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Return <A, B> for each column as the sum of |x_i - x_j| B_ij, four columns per read of B."""
    products = np.zeros(len(columns))
    for first in range(0, len(columns), LANES):
        w, x, y, z = columns[first], columns[first + 1], columns[first + 2], columns[first + 3]
        for i in range(len(lower)):
            sum_w = sum_x = sum_y = sum_z = np.float32(0)
            for j in range(i + -i % ROW_PADDING):
                sum_w += abs(w[i] - w[j]) * lower[i, j]
                sum_x += abs(x[i] - x[j]) * lower[i, j]
                sum_y += abs(y[i] - y[j]) * lower[i, j]
                sum_z += abs(z[i] - z[j]) * lower[i, j]
            for lane, total in enumerate((sum_w, sum_x, sum_y, sum_z)):
                products[first + lane] += 2 * total
    return products
