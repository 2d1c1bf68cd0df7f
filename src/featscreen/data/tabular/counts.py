"""Normalization of raw sequencing counts: size factors, binomial thinning and a log transform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from featscreen.data.tabular.matrices import allocate_matrix
from featscreen.data.tabular.strata import compute_rank_pvalue, stratify_target
from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.columns import BLOCK_CELLS, iter_column_blocks, iter_column_slices
from featscreen.stats.lazy_matrix import LazyMatrix, Matrix, as_lazy, is_sparse, map_column_blocks

MAX_REFERENCE_GENES = 1000
# Genes are pooled up to this mean count, so that the log ratios of sparse counts are finite.
MIN_POOL_COUNT = 20
# Tukey's biweight ignores log ratios beyond this many median absolute deviations.
BIWEIGHT_CUTOFF, BIWEIGHT_ITERATIONS = 3.0, 10
# A weaker association of depth with the target cannot make a gene pass a multiple test.
DEPTH_ASSOCIATION_LEVEL = 0.01
THINNING_SEED = 0


@dataclass(frozen=True)
class CountReference:
    """The names of the reference genes, and their mean counts in a sample of size factor 1."""

    genes: tuple[str, ...]
    mean_counts: tuple[float, ...]


@dataclass(frozen=True)
class NormalizedCounts:
    """The result of `RawCounts.normalize`.

    `size_factors` has one value for each row, before thinning, and is NaN for a row with no reads.
    `retained_fraction` is the fraction of the training rows' reads that thinning kept, or 1.
    """

    X: Matrix
    reference: CountReference
    size_factors: np.ndarray
    retained_fraction: float


@dataclass(frozen=True)
class RawCounts:
    """A feature matrix X with the column `names`, of which the indices `columns` hold counts."""

    X: Matrix
    names: pd.Index
    columns: np.ndarray

    def normalize(self, training_rows: np.ndarray, y: np.ndarray | None) -> NormalizedCounts:
        """Return all rows of X, with each count as log2(1 + count / size factor).

        The reference depends only on `training_rows` of X and y, and each other row is transformed
        independently. A log transform leaves depth in the zeros and the variance of low counts. So
        if depth is associated with y, the training rows are first thinned to a common depth, which
        makes a null gene's distribution independent of y.
        """
        genes = self._select_reference_genes(training_rows)
        mean_counts = np.nanmean(self.X[np.ix_(training_rows, genes)], axis=0, dtype=np.float64)
        size_factors = estimate_size_factors(self.X[:, genes], mean_counts)
        X = self._copy_as_floats()

        rows = training_rows[~np.isnan(size_factors[training_rows])]
        divisors, retained_fraction = size_factors, 1.0
        depths = size_factors[rows]
        pvalue = 1 if y is None else compute_rank_pvalue(depths, stratify_target(y[rows]))
        if pvalue < DEPTH_ASSOCIATION_LEVEL:
            # An outlier of low depth would discard most reads of all other rows.
            common_depth = depths[depths >= np.quantile(depths, 0.05) / 2].min()
            probabilities = np.minimum(common_depth / depths, 1)
            self._thin_counts(X, rows, probabilities)
            retained_fraction = float(np.average(probabilities, weights=depths))
            mean_counts = mean_counts * common_depth
            # At equal depths, any bias of the estimator is the same in every row.
            divisors = estimate_size_factors(X[:, genes], mean_counts)
        self._update_counts(X, lambda counts, rows: _scale_logarithmically(counts, divisors[rows]))
        if is_sparse(X) and (is_empty := np.isnan(divisors)).any():
            is_count = np.isin(np.arange(X.shape[1]), self.columns)
            missing = sparse.csc_array(is_empty[:, None]) @ sparse.csc_array(is_count[None])
            X = LazyMatrix(as_lazy(X).to_sparse() + missing.astype(X.dtype) * np.nan)
        reference = CountReference(tuple(self.names[genes]), tuple(mean_counts.tolist()))
        return NormalizedCounts(X, reference, size_factors, retained_fraction)

    def _copy_as_floats(self) -> Matrix:
        dtype = np.float64 if self.X.dtype.itemsize > 4 else np.float32
        if is_sparse(self.X):
            return LazyMatrix(as_lazy(self.X).to_sparse().astype(dtype))
        X = allocate_matrix(self.X.shape, dtype)
        for block in iter_column_blocks(X):
            X[:, block] = self.X[:, block]
        return X

    def _update_counts(
        self, X: Matrix, function: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> None:
        """Apply `function(counts, row_indices)` in place, column by column. It must keep zeros."""
        if isinstance(X, np.ndarray):
            for block in iter_column_slices(len(self.columns), max(1, BLOCK_CELLS // len(X))):
                columns = self.columns[block]
                X[:, columns] = function(X[:, columns].T, np.arange(len(X))).T
            return
        matrix = X.to_sparse()
        is_count = np.isin(np.arange(X.shape[1]), self.columns).repeat(np.diff(matrix.indptr))
        for block in iter_column_slices(matrix.nnz, BLOCK_CELLS):
            cells = block.start + np.flatnonzero(is_count[block])
            matrix.data[cells] = function(matrix.data[cells], matrix.indices[cells])

    def _select_reference_genes(self, rows: np.ndarray) -> np.ndarray:
        """Return the detected columns with the highest mean log count in `rows`."""

        def sum_logarithms(block: ColumnBlock, _: slice) -> np.ndarray:
            return block.sum_rows(np.log1p(np.nan_to_num(block.values), dtype=float))

        counts = as_lazy(self.X).select(rows, self.columns)
        levels = np.concatenate(list(map_column_blocks(sum_logarithms, counts, "Normalizing")))
        order = np.argsort(-levels, kind="stable")[:MAX_REFERENCE_GENES]
        return self.columns[order[levels[order] > 0]]

    def _thin_counts(self, X: Matrix, rows: np.ndarray, probabilities: np.ndarray) -> None:
        """Keep each read in `rows` of X with its row's probability, in place."""
        rng, row_probabilities = np.random.default_rng(THINNING_SEED), np.zeros(len(X))
        row_probabilities[rows] = probabilities

        def thin_counts(counts: np.ndarray, indices: np.ndarray) -> np.ndarray:
            reads = np.rint(np.nan_to_num(counts)).astype(np.int64)
            thinned = rng.binomial(reads, row_probabilities[indices])
            return np.where(np.isnan(counts) | (row_probabilities[indices] == 0), counts, thinned)

        self._update_counts(X, thin_counts)


def estimate_size_factors(counts: np.ndarray, mean_counts: np.ndarray) -> np.ndarray:
    """Return each row's depth relative to `mean_counts`, or NaN for a row with no reads.

    It is a robust mean of the log ratios of pools of genes, which starts from their median as in
    DESeq. The median alone is biased if many genes change in one direction.
    """
    blocks = iter_column_blocks(counts.T)
    return np.concatenate([_estimate_size_factors(counts[rows], mean_counts) for rows in blocks])


def _estimate_size_factors(counts: np.ndarray, mean_counts: np.ndarray) -> np.ndarray:
    order = np.argsort(mean_counts, kind="stable")
    counts, mean_counts = counts[:, order].astype(np.float64), mean_counts[order]
    pool_starts = np.unique(np.cumsum(mean_counts) // MIN_POOL_COUNT, return_index=True)[1]
    observed = np.add.reduceat(np.nan_to_num(counts), pool_starts, axis=1)
    expected = np.add.reduceat(np.where(np.isnan(counts), 0, mean_counts), pool_starts, axis=1)
    size_factors = np.full(len(counts), np.nan)
    has_reads = observed.any(axis=1)
    observed, expected = observed[has_reads], expected[has_reads]
    # The pseudocount of half a read keeps a pool with no reads finite.
    ratios = np.log((observed + 0.5) / np.where(expected > 0, expected, np.nan))
    locations = np.nanmedian(ratios, axis=1, keepdims=True)
    for _ in range(BIWEIGHT_ITERATIONS):
        residuals = ratios - locations
        cutoffs = BIWEIGHT_CUTOFF * np.nanmedian(np.abs(residuals), axis=1, keepdims=True)
        weights = np.fmax(1 - (residuals / np.fmax(cutoffs, 1e-12)) ** 2, 0) ** 2
        locations += np.average(np.nan_to_num(residuals), 1, weights, keepdims=True)
    size_factors[has_reads] = np.exp(locations[:, 0])
    return size_factors


def transform_counts(counts: np.ndarray, size_factors: np.ndarray) -> np.ndarray:
    """Return log2(1 + count / size factor), with one of `size_factors` for each row."""
    return _scale_logarithmically(counts, size_factors[:, None])


def _scale_logarithmically(counts: np.ndarray, size_factors: np.ndarray) -> np.ndarray:
    return np.log2(1 + counts / size_factors)
