"""The terms that a model may contain: basis functions of one column, and products of two.

A factor is one shape of one column, encoded as `column * SHAPE_COUNT + shape`. A term is a pair of
factors, of which the second is `NO_FACTOR` unless the term is an interaction. Arrays of terms have
shape (term_count, 2). Columns are numbered in the order candidates, covariates, latent factors.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import ndtri

from featscreen._utils.parallel import run_blocks
from featscreen.sieve.latent_factors import MAX_FACTOR_COUNT, find_latent_factors
from featscreen.sieve.store import ColumnStore, CompressedStore, Index
from featscreen.stats.column_blocks import ColumnBlock, CompressedBlock
from featscreen.stats.column_ranks import compute_mid_ranks, compute_normal_scores
from featscreen.stats.columns import fill_with_means, iter_column_blocks, standardize
from featscreen.stats.lazy_matrix import LazyMatrix, Matrix, compress_matrix, map_column_blocks

NO_FACTOR = -1
# A column is near-Gaussian if it follows its normal scores this closely, overall and in each row.
MIN_GAUSSIAN_CORRELATION = 0.97
MAX_GAUSSIAN_DEVIATION = 1.5


class Shape(NamedTuple):
    """A basis function, applied to the rows of a (column_count, n) array.

    weight : its prior probability among the shapes of its kind (linear, smooth or interaction).
    mirror : the shape that spans the same direction for the negated column, if not itself.
    is_raw : whether it takes the column's own standardised values instead of its scores.
    """

    function: Callable[[np.ndarray], np.ndarray]
    weight: float
    mirror: str = ""
    is_raw: bool = False


def _center_at_median(values: np.ndarray) -> np.ndarray:
    return values - np.median(values, axis=1, keepdims=True)


def _compute_dominance(scores: np.ndarray, skewness: np.ndarray | None = None) -> np.ndarray:
    """Return the square less its regression on the scores: for a genotype, heterozygosity."""
    squares = np.square(scores)
    if skewness is None:
        skewness = np.mean(squares * scores, axis=1, keepdims=True)
    return squares - 1 - scores * skewness


def _make_step(knot: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda scores: (scores > knot).astype(scores.dtype)


# Scans test every column in the first SCANNED_SHAPE_COUNT shapes, and the model's columns in all.
SHAPES = {
    "linear": Shape(lambda x: x, 0.65, is_raw=True),
    "rank": Shape(lambda x: x, 0.35),
    "quadratic": Shape(np.square, 0.2),
    "absolute": Shape(np.abs, 0.3),
    "sine": Shape(lambda x: np.sin(2 * x), 0.06),
    "cosine": Shape(lambda x: np.cos(2.2 * x), 0.1),
    "sigmoid": Shape(lambda x: np.tanh(1.5 * x), 0.06),
    "upper hinge": Shape(lambda x: np.maximum(x, 0.5), 0.04, "lower hinge"),
    "lower hinge": Shape(lambda x: np.minimum(x, -0.5), 0.04, "upper hinge"),
    "right absolute": Shape(lambda x: np.abs(x - 0.35), 0.02, "left absolute"),
    "left absolute": Shape(lambda x: np.abs(x + 0.35), 0.02, "right absolute"),
    "right cosine": Shape(lambda x: np.cos(2 * x - 0.7), 0.02, "left cosine"),
    "left cosine": Shape(lambda x: np.cos(2 * x + 0.7), 0.02, "right cosine"),
    "cubic": Shape(lambda x: x * x * x, 0.02),
    "fast sine": Shape(lambda x: np.sin(3.6 * x), 0.01),
    "fast cosine": Shape(lambda x: np.cos(3.6 * x), 0.01),
    "step": Shape(_make_step(0), 0.01),
    "upper step": Shape(_make_step(0.6), 0.01, "lower step"),
    "lower step": Shape(_make_step(-0.6), 0.01, "upper step"),
    "top step": Shape(_make_step(1.3), 0.005, "bottom step"),
    "bottom step": Shape(_make_step(-1.3), 0.005, "top step"),
    "raw quadratic": Shape(lambda x: np.square(_center_at_median(x)), 0.01, is_raw=True),
    "raw absolute": Shape(lambda x: np.abs(_center_at_median(x)), 0.01, is_raw=True),
    # Only a factor of interactions.
    "dominance": Shape(_compute_dominance, 0.15),
}
SHAPE_COUNT = len(SHAPES)
SCANNED_SHAPE_COUNT = 9
LINEAR, RANK, DOMINANCE = map(list(SHAPES).index, ("linear", "rank", "dominance"))
MIRRORS = np.array([list(SHAPES).index(shape.mirror or name) for name, shape in SHAPES.items()])
WEIGHTS = np.array([shape.weight for shape in SHAPES.values()])
# For a near-Gaussian column, these shapes equal "linear", "quadratic" and "absolute".
IS_REDUNDANT_IF_GAUSSIAN = np.isin(list(SHAPES), ["rank", "raw quadratic", "raw absolute"])


def make_factors(columns: ArrayLike, shapes: ArrayLike) -> np.ndarray:
    return np.multiply(columns, SHAPE_COUNT, dtype=np.int64) + shapes


def make_terms(factors: ArrayLike, partners: ArrayLike = NO_FACTOR) -> np.ndarray:
    """Return the terms of two broadcast arrays of factors, each with its larger factor first."""
    ordered = np.maximum(factors, partners), np.minimum(factors, partners)
    return np.stack(ordered, axis=-1).reshape(-1, 2).astype(np.int64)


def get_columns(terms: np.ndarray) -> np.ndarray:
    """Return the column of each factor, or -1 for `NO_FACTOR`."""
    return terms // SHAPE_COUNT


def list_columns(terms: np.ndarray) -> np.ndarray:
    """Return the distinct columns that the terms involve, sorted."""
    return np.unique(get_columns(terms[terms != NO_FACTOR]))


def encode_terms(terms: np.ndarray) -> np.ndarray:
    """Return one int64 key for each term, in the terms' lexicographic order."""
    return (terms[:, 0] << 32) + terms[:, 1] + 1


def merge_terms(*arrays: np.ndarray) -> np.ndarray:
    """Return the union of arrays of terms, sorted by key."""
    terms = np.concatenate(arrays)
    return terms[np.unique(encode_terms(terms), return_index=True)[1]]


class TermBasis:
    """Evaluates terms on the rows of X (candidates) and Z (covariates).

    Attributes
    ----------
    scores : each column standardised if it is near-Gaussian, and otherwise as normal scores.
        A missing value has the score 0.
    is_compressed : whether the candidates are sparse or packed, so that `evaluate_entries` applies.
    has_missing : which columns hold NaN.
    is_gaussian : which columns are near-Gaussian.
    level_counts : the number of distinct values in each column.
    latent_fractions : the fraction of the variance of X that each of `latent_columns` explains.
    """

    def __init__(self, X: Matrix, Z: np.ndarray, rng: np.random.Generator) -> None:
        self.row_count, self.feature_count = X.shape
        self.column_count = self.feature_count + Z.shape[1]
        self.covariates = np.arange(self.feature_count, self.column_count)
        compressed, stored_count = compress_matrix(X), self.column_count + MAX_FACTOR_COUNT
        self.is_compressed = compressed is not None
        self._X, self._Z = X if compressed is None else compressed, Z
        self.is_gaussian = np.ones(stored_count, bool)
        self.has_missing = np.zeros(stored_count + 1, bool)
        self.level_counts = np.empty(self.column_count, int)

        def store_scores(columns: Index, values: np.ndarray) -> None:
            self.has_missing[columns] = np.isnan(values.min(axis=0))
            summary = (
                _compute_observed_scores if self.has_missing[columns].any() else _compute_scores
            )(values)
            self.scores[columns], self.is_gaussian[columns], self.level_counts[columns] = summary

        if compressed is None:
            self.scores = ColumnStore(stored_count, self.row_count)
            blocks = iter_column_blocks(X)
            run_blocks(lambda block: store_scores(block, X[:, block]), blocks, len(X), "Scaling")
        else:
            self.scores = self._store_compressed(compressed, stored_count)
        if Z.size:
            store_scores(self.covariates, Z)
        values, self.latent_fractions = find_latent_factors(self.scores, self.feature_count, rng)
        self.latent_columns = self.column_count + np.arange(len(values))
        self.scores[self.latent_columns] = values

    def _store_compressed(self, X: LazyMatrix, stored_count: int) -> CompressedStore:
        def score_block(block: ColumnBlock, columns: slice) -> tuple[np.ndarray, np.ndarray]:
            assert isinstance(block, CompressedBlock)
            scores, self.is_gaussian[columns], self.level_counts[columns] = _score_entries(block)
            self.has_missing[columns] = block.observed_counts < len(X)
            return scores, np.diff(block.bounds)

        parts = map_column_blocks(score_block, X, "Scaling")
        entries, sizes = map(np.concatenate, zip(*parts, strict=True))
        return CompressedStore(X, entries, np.append(0, sizes.cumsum()), stored_count)

    def get_original(self, columns: np.ndarray) -> np.ndarray:
        """Return (n, len(columns)) values: candidates in their units, covariates standardised."""
        is_feature = columns < self.feature_count
        values = np.empty((self.row_count, len(columns)), order="F")
        values[:, is_feature] = self._X[:, columns[is_feature]]
        values[:, ~is_feature] = self._Z[:, columns[~is_feature] - self.feature_count]
        return values

    def find_missing(self, columns: np.ndarray) -> np.ndarray:
        """Return the (len(columns), n) mask of missing values. A column of -1 has none."""
        mask, is_incomplete = (
            np.zeros((len(columns), self.row_count), bool),
            self.has_missing[columns],
        )
        mask[is_incomplete] = np.isnan(self._X[:, columns[is_incomplete]]).T
        return mask

    def make_main_effects(self, columns: np.ndarray) -> np.ndarray:
        """Return every term of a single one of `columns`."""
        shapes = np.delete(np.arange(SHAPE_COUNT), DOMINANCE)
        is_redundant = self.is_gaussian[columns, None] & IS_REDUNDANT_IF_GAUSSIAN[shapes]
        return make_terms(make_factors(columns[:, None], shapes)[~is_redundant])

    def evaluate_shape(self, columns: np.ndarray, shape_index: int) -> np.ndarray:
        """Return one shape of each of `columns` as float32 rows, not standardised."""
        shape = list(SHAPES.values())[shape_index]
        values = self.scores[columns]
        is_missing = self.find_missing(columns) if self.has_missing[columns].any() else None
        if shape.is_raw and (is_ranked := ~self.is_gaussian[columns]).any():
            original = self.get_original(columns[is_ranked])
            if is_missing is not None:
                original = fill_with_means(original.T, is_missing[is_ranked]).T
            values[is_ranked] = standardize(original, np.float32).T
        values = shape.function(values)
        return values if is_missing is None else fill_with_means(values, is_missing)

    def evaluate_entries(
        self, columns: np.ndarray | slice, shape_indices: Iterable[int]
    ) -> tuple[ColumnBlock, np.ndarray]:
        """Return the block of compressed candidates, and a stack of entries with each shape.

        The shapes are scanned ones or DOMINANCE. They equal `evaluate_shape`'s up to scale.
        """
        block, scores = self.scores.read_block(columns)

        def evaluate_shape(shape_index: int) -> np.ndarray:
            if shape_index == LINEAR:
                return block.standardize(block.values)
            if shape_index == DOMINANCE:
                skewness = block.sum_products(np.square(scores), scores) / self.row_count
                return _compute_dominance(scores, block.broadcast(skewness))
            return list(SHAPES.values())[shape_index].function(scores)

        stack = [block.fill_with_means(evaluate_shape(index)) for index in shape_indices]
        return block, np.array(stack, np.float32)

    def split_factors(self, factors: np.ndarray) -> Iterator[slice]:
        """Return the slices of all candidates' sorted `factors` that are in one stored block."""
        columns = get_columns(factors)
        blocks = self.scores.iter_blocks(self.feature_count)
        return (slice(*columns.searchsorted([each.start, each.stop]).tolist()) for each in blocks)

    def multiply_factors(self, factors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Return `evaluate_factors(factors) @ matrix` for compressed interaction factors."""
        (columns, column_indices), (shapes, shape_indices) = (
            np.unique(each, return_inverse=True) for each in np.divmod(factors, SHAPE_COUNT)
        )
        block, entries = self.evaluate_entries(columns, shapes)
        return block.multiply(entries, matrix)[shape_indices, column_indices]

    def evaluate_factors(self, factors: np.ndarray) -> np.ndarray:
        values = np.empty((len(factors), self.row_count), np.float32)
        columns, shapes = np.divmod(factors, SHAPE_COUNT)
        for shape in np.unique(shapes):
            values[shapes == shape] = self.evaluate_shape(columns[shapes == shape], shape)
        return values

    def evaluate(self, terms: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Return the (term_count, n) values with mean 0 and variance 1, or zeros if constant."""
        values = self.evaluate_factors(terms[:, 0]).astype(dtype, copy=False)
        is_interaction = terms[:, 1] != NO_FACTOR
        values[is_interaction] *= self.evaluate_factors(terms[is_interaction, 1])
        columns = get_columns(terms)
        if (is_incomplete := is_interaction & self.has_missing[columns].any(axis=1)).any():
            first, second = map(self.find_missing, columns[is_incomplete].T)
            values[is_incomplete] = fill_with_means(values[is_incomplete], first | second)
        values -= values.mean(axis=1, keepdims=True)
        deviations = np.sqrt(np.einsum("ij,ij->i", values, values) / self.row_count)
        # A shape can be constant up to float32 rounding, as |x| is for a balanced binary column.
        values /= np.where(deviations > 1e-4, deviations, np.inf)[:, None]
        return values


def _compute_scores(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (column_count, n) scores, which are near-Gaussian, and their level counts.

    Sorting identifies most near-Gaussian columns; only the others are ranked, allowing for ties.
    """
    scores = np.ascontiguousarray(standardize(X, np.float32).T)
    quantiles = compute_normal_scores(np.arange(len(X))[:, None], np.float32).T
    ordered = np.sort(scores)
    is_gaussian = _is_close(ordered, quantiles)
    if len(others := np.flatnonzero(~is_gaussian)):
        ranked = compute_normal_scores(X[:, others], np.float32).T
        is_gaussian[others] = _is_close(scores[others], ranked)
        scores[~is_gaussian] = ranked[~is_gaussian[others]]
    return scores, is_gaussian, 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)


def _compute_observed_scores(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what `_compute_scores` does for each column's observed values, with 0 for NaN."""
    is_missing = np.isnan(X.T)
    counts = np.maximum(len(X) - is_missing.sum(axis=1, keepdims=True), 1)
    # Missing values rank last, so the observed ones have the ranks 1 to `counts`.
    values = np.where(is_missing, np.inf, X.T.astype(np.float64, order="C"))
    ranks, order = compute_mid_ranks(values)
    quantiles = ndtri(np.where(is_missing, 0.5, (ranks + (len(X) + 1) / 2) / (counts + 1)))
    scores, ranked = (
        standardize(fill_with_means(rows, is_missing).T, np.float32).T
        for rows in (values, quantiles)
    )
    is_gaussian = _is_close(scores, ranked)
    ordered = np.take_along_axis(values, order, axis=1)
    level_counts = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) + (
        counts[:, 0] == len(X)
    )
    # The observed values, rather than all of them, get a variance of 1.
    scores = np.where(is_gaussian[:, None], scores, ranked) * np.sqrt(counts / len(X))
    return scores, is_gaussian, level_counts


def _score_entries(block: CompressedBlock) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what `_compute_observed_scores` does, with the scores as entries of `block`."""
    ranks, level_counts = block.compute_ranks()
    counts = block.observed_counts.clip(min=1)
    ranked = block.compute_normal_scores(ranks)
    scores = block.standardize(block.values)
    is_gaussian = block.sum_products(scores, ranked) / counts > MIN_GAUSSIAN_CORRELATION
    deviations = block.reduce(np.maximum, np.abs(scores - ranked))
    is_gaussian &= deviations * np.sqrt(block.row_count / counts) < MAX_GAUSSIAN_DEVIATION
    scores = np.where(block.broadcast(is_gaussian), scores, ranked)
    return scores.astype(np.float32), is_gaussian, level_counts


def _is_close(values: np.ndarray, ranked: np.ndarray) -> np.ndarray:
    is_correlated = np.mean(values * ranked, axis=1) > MIN_GAUSSIAN_CORRELATION
    return is_correlated & (np.abs(values - ranked).max(axis=1) < MAX_GAUSSIAN_DEVIATION)
