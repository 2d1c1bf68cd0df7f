"""Matrices that are read in blocks of columns: sparse, packed, or a view of a large array."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from featscreen._utils.parallel import map_blocks
from featscreen.stats.column_blocks import ColumnBlock, DenseBlock, SparseBlock
from featscreen.stats.columns import iter_column_blocks, iter_column_slices
from featscreen.stats.packed_genotypes import (
    PackedBlock,
    PackedGenotypes,
    encode_genotypes,
    pack_codes,
)

# Part of an array is a copy up to this many cells, and a view beyond.
MAX_COPIED_CELLS = 2**25
MAX_DENSE_GB = 8
# The size of a sparse block, in which each column counts as at least the second number of cells.
SPARSE_BLOCK_CELLS, MIN_COLUMN_CELLS = 2**18, 64
# An array is packed in blocks of this many cells, which fit in the cache.
PACKING_CELLS = 2**18

type Matrix = np.ndarray | LazyMatrix


class LazyMatrix:
    """A read-only matrix. Indexing it like an array returns an array, and reads only those columns.

    It consists of the increasing `columns` of [source, extra], where `extra` is a dense array. A
    sparse `source` must have no duplicate cells. `source_rows` selects the rows of a dense one.
    """

    ndim = 2

    def __init__(
        self,
        source: np.ndarray | sparse.csc_array | PackedGenotypes,
        columns: np.ndarray | None = None,
        extra: np.ndarray | None = None,
        source_rows: np.ndarray | None = None,
    ) -> None:
        row_count = source.shape[0] if source_rows is None else len(source_rows)
        if isinstance(source, np.ndarray) and source.dtype == bool:
            source = source.view(np.uint8)
        self.source, self._source_rows = source, source_rows
        self._columns = np.arange(source.shape[1]) if columns is None else columns
        self._extra = np.empty((row_count, 0)) if extra is None else extra
        self._source_count = int(np.searchsorted(self._columns, source.shape[1]))
        self.shape, self.size = (row_count, len(self._columns)), row_count * len(self._columns)

    @property
    def dtype(self) -> np.dtype:
        if self._source_count == self.shape[1]:
            return self.source.dtype
        return np.result_type(self.source.dtype, self._extra.dtype)

    @property
    def is_compressed(self) -> bool:
        """Whether `read_block` always returns a `CompressedBlock`."""
        return not isinstance(self.source, np.ndarray) and self._source_count == self.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> np.ndarray:
        """Index by (rows, columns): slices, integers, one vector, or the result of `np.ix_`."""
        rows, columns = key
        if np.ndim(rows) == 2:
            rows, columns = rows.ravel(), columns.ravel()
        indices = self._columns[columns]
        values = self._read_dense(np.atleast_1d(indices))[rows]
        return values if np.ndim(indices) else values[..., 0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        gigabytes = self.size * np.dtype(dtype or self.dtype).itemsize / 1e9
        if gigabytes > MAX_DENSE_GB and not isinstance(self.source, np.ndarray):
            raise ValueError(
                f"Converting X to a dense array would take {gigabytes:,.0f} GB; the limit is "
                f"{MAX_DENSE_GB} GB. Use Sieve or MarginalTest, or pass a memory-mapped array."
            )
        result = np.empty(self.shape, dtype or self.dtype)
        for block in iter_column_blocks(self):
            result[:, block] = self[:, block]
        return result

    def select(self, rows: np.ndarray, columns: np.ndarray | slice) -> LazyMatrix:
        """Return the distinct `rows` of the increasing `columns`."""
        source, source_rows, extra = self.source, self._source_rows, self._extra
        if not is_full_range(rows, len(self)):
            extra = extra[rows]
            if isinstance(source, np.ndarray):
                source_rows = rows if source_rows is None else source_rows[rows]
            elif isinstance(source, PackedGenotypes):
                source = PackedGenotypes(source.data, source.rows[rows])
            else:
                source = source[rows]
        return LazyMatrix(source, self._columns[columns], extra, source_rows)

    def append_columns(self, values: np.ndarray) -> LazyMatrix:
        """Return the matrix followed by the columns of the dense `values`."""
        if sparse.issparse(self.source):
            return LazyMatrix(sparse.hstack([self.to_sparse(), sparse.csc_array(values)], "csc"))
        added = self.source.shape[1] + self._extra.shape[1] + np.arange(values.shape[1])
        extra = np.hstack([self._extra, values]) if self._extra.size else values
        return LazyMatrix(self.source, np.append(self._columns, added), extra, self._source_rows)

    def to_sparse(self) -> sparse.csc_array:
        """Return the matrix of a sparse source. It may be the source itself."""
        assert isinstance(self.source, sparse.csc_array)
        return self.source if self.shape == self.source.shape else self.source[:, self._columns]

    def read_block(self, columns: np.ndarray | slice) -> ColumnBlock:
        indices = self._columns[columns]
        if (indices >= self.source.shape[1]).any():
            return DenseBlock(self._read_dense(indices))
        return self._read_source(indices)

    def iter_blocks(self) -> Iterator[slice]:
        """Return consecutive slices of the columns, of a size that suits `read_block`."""
        source, count = self.source, self._source_count
        if isinstance(source, np.ndarray):
            return iter_column_blocks(self)
        if isinstance(source, PackedGenotypes):
            starts = np.arange(0, count, source.block_width)
        else:
            sizes = np.diff(source.indptr)[self._columns].clip(min=MIN_COLUMN_CELLS)
            starts = np.unique(sizes.cumsum() // SPARSE_BLOCK_CELLS, return_index=True)[1]
        bounds = np.union1d(starts, [count, self.shape[1]]).tolist()
        return (slice(start, stop) for start, stop in pairwise(bounds))

    def _read_source(self, indices: np.ndarray) -> ColumnBlock:
        source = self.source
        if isinstance(source, PackedGenotypes):
            return PackedBlock(source, indices)
        if not isinstance(source, np.ndarray):
            return SparseBlock(source[:, indices])
        is_contiguous = len(indices) and (np.diff(indices) == 1).all()
        values = source[:, slice(indices[0], indices[-1] + 1) if is_contiguous else indices]
        return DenseBlock(values if self._source_rows is None else values[self._source_rows])

    def _read_dense(self, indices: np.ndarray) -> np.ndarray:
        is_extra = indices >= self.source.shape[1]
        block = self._read_source(indices[~is_extra])
        if not is_extra.any():
            return block.expand(block.values).astype(self.dtype, copy=False)
        values = np.empty((len(self), len(indices)), self.dtype, "F")
        values[:, ~is_extra] = block.expand(block.values)
        values[:, is_extra] = self._extra[:, indices[is_extra] - self.source.shape[1]]
        return values


class ColumnSummary(NamedTuple):
    """Masks of the columns with two values other than NaN, with NaN, and with infinity."""

    varies: np.ndarray
    has_nan: np.ndarray
    has_infinity: np.ndarray


def summarize_columns(X: Matrix) -> ColumnSummary:
    def summarize_block(block: ColumnBlock, _: slice) -> np.ndarray:
        values = block.values
        # For most dense measurements, one pass and two rows settle all three masks.
        if isinstance(block, DenseBlock) and values.dtype.kind == "f":
            with np.errstate(all="ignore"):
                is_finite = np.isfinite(np.ones(len(values), values.dtype) @ values)
            if (is_finite & (values[0] != values[-1])).all():
                return np.array([is_finite, ~is_finite, ~is_finite])
        minima, maxima = block.reduce(np.fmin, values), block.reduce(np.fmax, values)
        has_nan = np.isnan(block.reduce(np.minimum, values))
        return np.array([minima < maxima, has_nan, np.isinf(minima) | np.isinf(maxima)])

    return ColumnSummary(*np.hstack(list(map_column_blocks(summarize_block, X, "Checking"))))


def wrap_sparse(matrix: sparse.sparray | sparse.spmatrix) -> LazyMatrix:
    """Return a SciPy `matrix` of any format as a LazyMatrix, without modifying it."""
    columns = sparse.csc_array(matrix, dtype=np.uint8 if matrix.dtype == bool else None)
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return LazyMatrix(columns)


def as_lazy(X: Matrix) -> LazyMatrix:
    return X if isinstance(X, LazyMatrix) else LazyMatrix(X)


def is_small_array(X: Matrix) -> bool:
    return isinstance(X, np.ndarray) and X.size <= MAX_COPIED_CELLS


def is_full_range(indices: np.ndarray, length: int) -> bool:
    return np.array_equal(indices, np.arange(length))


def is_sparse(X: Matrix) -> bool:
    return isinstance(X, LazyMatrix) and sparse.issparse(X.source)


def is_packed(X: Matrix) -> bool:
    return isinstance(X, LazyMatrix) and isinstance(X.source, PackedGenotypes)


def select_submatrix(X: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """Return the distinct `rows` and increasing `columns` of X. Only a small array is copied."""
    has_all_rows = is_full_range(rows, len(X))
    if has_all_rows and len(columns) == X.shape[1]:
        return X
    if not is_small_array(X):
        return as_lazy(X).select(rows, columns)
    return X[:, columns] if has_all_rows else X[np.ix_(rows, columns)]


def compress_matrix(X: Matrix) -> LazyMatrix | None:
    """Return X if it is compressed, a packed copy if it is large and holds genotypes, or None."""
    if isinstance(X, LazyMatrix) and X.is_compressed:
        return X
    if X.size <= MAX_COPIED_CELLS:
        return None
    data = np.empty((X.shape[1], -(-len(X) // 4)), np.uint8)
    for block in iter_column_slices(X.shape[1], max(PACKING_CELLS // len(X), 64)):
        if (codes := encode_genotypes(np.ascontiguousarray(X[:, block]))) is None:
            return None
        data[block] = pack_codes(codes)
    return LazyMatrix(PackedGenotypes(data, np.arange(len(X))))


def map_column_blocks[Result](
    function: Callable[[ColumnBlock, slice], Result],
    X: Matrix,
    description: str,
    dense_width: int | None = None,
) -> Iterator[Result]:
    """Yield `function(block, columns)` for consecutive blocks of X; see `map_blocks`.

    `dense_width` replaces the default number of columns in a dense block.
    """
    lazy = as_lazy(X)
    blocks = lazy.iter_blocks()
    if dense_width and isinstance(lazy.source, np.ndarray):
        blocks = iter_column_slices(X.shape[1], dense_width)
    return map_blocks(
        lambda part: function(lazy.read_block(part), part), blocks, len(X), description
    )
