"""Score tests of every main effect against a model."""

from typing import NamedTuple

import numpy as np

from featscreen._utils.parallel import map_blocks
from featscreen.sieve.basis import (
    RANK,
    SCANNED_SHAPE_COUNT,
    TermBasis,
    get_columns,
    make_factors,
    make_terms,
)
from featscreen.sieve.prior import compute_log_shape_probabilities
from featscreen.sieve.regression import ScoreTest

# The values of the scanned terms are kept between scans up to this many cells of X.
MAX_CACHED_CELLS = 2**21
# Each group of correlated rows adds two products with a compressed column. With more groups than
# this, or a series, the columns are expanded instead.
MAX_COMPRESSED_GROUP_COUNT = 256


class MainEffectScan(NamedTuple):
    """The terms with the most evidence; and for each candidate, its best term and that evidence.

    Evidence is half the score statistic plus the log prior probability of the term's shape.
    """

    shortlist: np.ndarray
    best_terms: np.ndarray
    best_evidence: np.ndarray


class DenseScan:
    """Scans the terms of a `TermBasis` with matrix products."""

    def __init__(self, basis: TermBasis) -> None:
        self._basis = basis
        self._cache: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._log_weights: dict[tuple[int, int], np.ndarray] = {}

    def scan_main_effects(self, test: ScoreTest, count: int) -> MainEffectScan:
        """Shortlist the best `count` terms in each row of `test.compute_evidence`."""
        basis = self._basis
        best_factors = np.empty(basis.feature_count, int)
        best_evidence = np.full(basis.feature_count, -np.inf, np.float32)

        group_count = test.dependence.covariance.count_correlated_groups()
        if basis.is_compressed and group_count <= MAX_COMPRESSED_GROUP_COUNT:
            test_block, iter_blocks = self._test_entries, basis.scores.iter_blocks
        else:
            test_block, iter_blocks = self._test_values, basis.scores.iter_dense_blocks

        def scan_block(block: slice) -> tuple[np.ndarray, np.ndarray]:
            factors, evidence = test_block(test, block)
            columns = get_columns(factors)
            np.maximum.at(best_evidence, columns, evidence[0])
            is_best = evidence[0] == best_evidence[columns]
            best_factors[columns[is_best]] = factors[is_best]
            return factors, evidence

        kept: list[tuple[np.ndarray, np.ndarray]] = []
        blocks, thresholds = iter_blocks(basis.feature_count), np.array(-np.inf)
        for factors, evidence in map_blocks(scan_block, blocks, basis.row_count, "Scanning"):
            is_kept = (evidence >= thresholds).any(axis=0)
            part = factors[is_kept], evidence[:, is_kept]
            factors, evidence = map(np.hstack, zip(*kept, part, strict=True))
            if len(factors) > count:
                thresholds = np.partition(evidence, -count)[:, -count, None]
            is_kept = (evidence >= thresholds).any(axis=0)
            kept = [(factors[is_kept], evidence[:, is_kept])]
        return MainEffectScan(make_terms(kept[0][0]), make_terms(best_factors), best_evidence)

    def _test_values(self, test: ScoreTest, block: slice, /) -> tuple[np.ndarray, np.ndarray]:
        """Return the factors of the block's scanned terms, and their evidence."""
        basis = self._basis
        if (evaluated := self._cache.get(block.start)) is None:
            is_scanned, factors, log_weights = self._list_terms(block)
            columns = np.arange(block.start, block.stop)
            shapes = [basis.evaluate_shape(columns[mask], i) for i, mask in enumerate(is_scanned)]
            evaluated = factors, np.concatenate(shapes), log_weights
            if basis.row_count * basis.feature_count <= MAX_CACHED_CELLS:
                self._cache[block.start] = evaluated
        factors, values, log_weights = evaluated
        return factors, test.compute_evidence(values) + log_weights

    def _test_entries(self, test: ScoreTest, columns: slice, /) -> tuple[np.ndarray, np.ndarray]:
        """Return the same as `_test_values`, without expanding the compressed columns."""
        is_scanned, factors, log_weights = self._list_terms(columns)
        block, entries = self._basis.evaluate_entries(columns, range(SCANNED_SHAPE_COUNT))
        evidence = test.compute_implicit_evidence(
            lambda matrix: block.multiply(entries, matrix).reshape(is_scanned.size, -1),
            lambda matrix: block.multiply(np.square(entries), matrix).reshape(is_scanned.size, -1),
        )
        return factors, evidence.compress(is_scanned.ravel(), axis=1) + log_weights

    def _list_terms(self, block: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the (shape, column) mask of scanned terms, their factors and log prior weights."""
        columns = np.arange(block.start, block.stop)
        is_scanned = np.ones((SCANNED_SHAPE_COUNT, len(columns)), bool)
        is_scanned[RANK] = ~self._basis.is_gaussian[block]
        factors = make_factors(columns, np.arange(SCANNED_SHAPE_COUNT)[:, None])[is_scanned]
        if (key := (block.start, block.stop)) not in self._log_weights:
            log_weights = compute_log_shape_probabilities(self._basis, make_terms(factors))
            self._log_weights[key] = log_weights.astype(np.float32)
        return is_scanned, factors, self._log_weights[key]
