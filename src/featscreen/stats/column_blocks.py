"""Arithmetic on a block of columns, whether it is stored as dense, sparse or packed.

A block lists its `values` as entries. An entry is one cell of a dense block, but may stand for many
equal cells of a compressed one. A pointwise function of the columns is thus a function of the
entries, and its sums and products take time in proportion to the stored size.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtri

ALL = slice(None)


class ColumnBlock(ABC):
    """b columns of n rows. Each `entries` argument has the shape of `values`."""

    values: np.ndarray
    row_count: int

    @abstractmethod
    def reduce(self, operation: np.ufunc, entries: np.ndarray) -> np.ndarray:
        """Return each column's reduction by an idempotent `operation`, such as `np.maximum`."""

    @abstractmethod
    def sum_products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return each column's sum over the rows of `first * second`."""

    @abstractmethod
    def sum_rows(self, entries: np.ndarray) -> np.ndarray:
        """Return each column's float64 sum over the rows."""

    @abstractmethod
    def broadcast(self, column_values: np.ndarray) -> np.ndarray:
        """Return one value for each column as an array that broadcasts with the entries."""

    @abstractmethod
    def multiply(self, entries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Return the (b, k) inner products of the columns with those of the (n, k) `matrix`.

        The entries must be finite. If they are a stack of arrays, so is the result. A compressed
        block computes in the dtype of `matrix`.
        """

    @abstractmethod
    def combine(self, entries: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return the (n, k) linear combinations of the columns with the (b, k) `coefficients`."""

    @abstractmethod
    def expand(self, entries: np.ndarray, columns: np.ndarray | slice = ALL) -> np.ndarray:
        """Return some of the columns as a dense array of n rows."""

    def fill_with_means(self, entries: np.ndarray) -> np.ndarray:
        """Return `entries` with the mean of the others wherever `values` is NaN."""
        if not (is_missing := np.isnan(self.values)).any():
            return entries
        means = self.sum_rows(np.where(is_missing, 0, entries)) / self.observed_counts.clip(min=1)
        return np.where(is_missing, self.broadcast(means.astype(entries.dtype)), entries)

    def standardize(self, entries: np.ndarray) -> np.ndarray:
        """Return float64 z-scores among the observed rows, and 0 wherever `values` is NaN."""
        is_missing, counts = np.isnan(self.values), self.observed_counts.clip(min=1)
        scores = entries.astype(np.float64)
        scores[is_missing] = np.nan
        # Scaling to [0, 1] first prevents overflow, and makes a constant column exactly zero.
        scores -= self.broadcast(self.reduce(np.fmin, scores))
        scores /= self.broadcast(np.fmax(self.reduce(np.fmax, scores), np.finfo(np.float64).tiny))
        scores[is_missing] = 0
        scores -= self.broadcast(self.sum_rows(scores) / counts)
        scores[is_missing] = 0
        scores /= self.broadcast(np.sqrt(self.sum_products(scores, scores) / counts).clip(1e-150))
        return scores

    @cached_property
    def observed_counts(self) -> np.ndarray:
        """The number of rows in which each column is not NaN."""
        return self.row_count - self.sum_rows(np.isnan(self.values)).astype(int)


class DenseBlock(ColumnBlock):
    """The entries are the cells of an (n, b) array."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.row_count = values, len(values)

    def reduce(self, operation: np.ufunc, entries: np.ndarray) -> np.ndarray:
        return operation.reduce(entries)

    def sum_products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->j", first, second)

    def sum_rows(self, entries: np.ndarray) -> np.ndarray:
        return entries.sum(axis=0, dtype=np.float64)

    def broadcast(self, column_values: np.ndarray) -> np.ndarray:
        return column_values

    def multiply(self, entries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return entries.mT @ matrix

    def combine(self, entries: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return entries @ coefficients

    def expand(self, entries: np.ndarray, columns: np.ndarray | slice = ALL) -> np.ndarray:
        return entries[:, columns]


class CompressedBlock(ColumnBlock):
    """The entries are a vector, in which each column's first one is its baseline.

    Products visit only the rows that differ from the baseline.

    Attributes
    ----------
    counts : the number of rows that each entry stands for. One with none repeats another's value.
    bounds : column j has the entries from `bounds[j]` to `bounds[j + 1]`.
    """

    counts: np.ndarray
    bounds: np.ndarray

    def reduce(self, operation: np.ufunc, entries: np.ndarray) -> np.ndarray:
        return operation.reduceat(entries, self.bounds[:-1])

    def sum_products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.sum_rows(first * second)

    def sum_rows(self, entries: np.ndarray) -> np.ndarray:
        return np.add.reduceat(entries * self.counts, self.bounds[:-1], dtype=np.float64)

    def broadcast(self, column_values: np.ndarray) -> np.ndarray:
        return column_values.repeat(np.diff(self.bounds))

    def compute_ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each entry's mid-rank from 1, and each column's number of distinct values.

        NaN ranks last, and does not count as a value.
        """
        columns = self.broadcast(np.arange(len(self.bounds) - 1))
        # This is several times faster than np.lexsort, since small integers get a radix sort.
        order = self.values.argsort()
        order = order[columns.astype(np.min_scalar_type(columns[-1]))[order].argsort(kind="stable")]
        ordered = self.values[order]
        is_first = np.append(True, ordered[1:] != ordered[:-1])
        is_first[self.bounds[:-1]] = True
        tie_sizes = np.add.reduceat(self.counts[order], np.flatnonzero(is_first))
        tie_ranks = tie_sizes.cumsum() - (tie_sizes - 1) / 2 - columns[is_first] * self.row_count
        ranks = np.empty(len(order))
        ranks[order] = tie_ranks[is_first.cumsum() - 1]
        return ranks, np.add.reduceat(is_first & ~np.isnan(ordered), self.bounds[:-1])

    def compute_normal_scores(self, ranks: np.ndarray) -> np.ndarray:
        """Return the standardised van der Waerden scores of the observed values, and 0 for NaN."""
        return self.standardize(ndtri(ranks / self.broadcast(self.observed_counts + 1)))


class SparseBlock(CompressedBlock):
    """Each column has one entry for its implicit zeros, and one for each stored cell."""

    def __init__(self, matrix: sparse.csc_array) -> None:
        self._matrix, self.row_count = matrix, matrix.shape[0]
        self.bounds = matrix.indptr + np.arange(matrix.shape[1] + 1)
        starts = self.bounds[:-1]
        self._is_stored = np.ones(self.bounds[-1], bool)
        self._is_stored[starts] = False
        self.counts = np.ones(self.bounds[-1], int)
        self.counts[starts] = self.row_count - np.diff(matrix.indptr)
        self.values = np.zeros(self.bounds[-1], matrix.dtype)
        self.values[self._is_stored] = matrix.data
        full_starts = starts[self.counts[starts] == 0]
        self.values[full_starts] = self.values[full_starts + 1]

    def multiply(self, entries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        matrix, stack = np.ascontiguousarray(matrix), entries.reshape(-1, len(self.values))
        products = np.empty((len(stack), len(self.bounds) - 1, matrix.shape[1]), matrix.dtype)
        totals = matrix.sum(axis=0)
        for index, each in enumerate(stack):
            offsets, baselines = self._subtract_baselines(each.astype(matrix.dtype, copy=False))
            products[index] = offsets.T @ matrix + np.outer(baselines, totals)
        return products.reshape(*entries.shape[:-1], *products.shape[1:])

    def combine(self, entries: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        offsets, baselines = self._subtract_baselines(entries.astype(coefficients.dtype))
        return offsets @ coefficients + baselines @ coefficients

    def expand(self, entries: np.ndarray, columns: np.ndarray | slice = ALL) -> np.ndarray:
        stored = self._replace_data(entries[self._is_stored])[:, columns].tocoo()
        result = entries[self.bounds[:-1][columns], None].repeat(self.row_count, axis=1).T
        result[stored.coords] = stored.data
        return result

    def _subtract_baselines(self, entries: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
        baselines = entries[self.bounds[:-1]]
        offsets = entries[self._is_stored] - baselines.repeat(np.diff(self._matrix.indptr))
        return self._replace_data(offsets), baselines

    def _replace_data(self, data: np.ndarray) -> sparse.csc_array:
        matrix = self._matrix
        return sparse.csc_array((data, matrix.indices, matrix.indptr), matrix.shape)
