"""The test of each column's linear association with y, allowing for missing and dependent rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from featscreen._utils.parallel import map_blocks
from featscreen.stats.autoregression import fit_autoregression
from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.columns import BLOCK_CELLS, iter_column_slices, standardize
from featscreen.stats.combination import combine_log_pvalues
from featscreen.stats.cross_products import compute_observed_gram, compute_partial_test
from featscreen.stats.grouped_test import GroupedTest
from featscreen.stats.grouping import Grouping
from featscreen.stats.lazy_matrix import map_column_blocks
from featscreen.stats.linalg import compute_orthonormal_basis, project_out
from featscreen.stats.row_covariance import build_serial_covariance, fit_row_covariance
from featscreen.stats.row_structure import RowStructure, sample_columns
from featscreen.stats.serial_test import SerialTest

# The prior weight of the forward model: a quantity usually responds to x, while classes may as well
# be its cause.
QUANTITY_FORWARD_WEIGHT, CLASS_FORWARD_WEIGHT = 0.75, 0.5


def compute_marginal_log_pvalues(
    X: np.ndarray, Y: np.ndarray, Z: np.ndarray, structure: RowStructure, rng: np.random.Generator
) -> np.ndarray:
    """Test each column of X, on its observed values, for association with Y given [1, Z].

    Y is one quantity, or the indicators of classes. On independent rows this is the F-test.
    """
    design = np.column_stack([np.ones(len(X)), Z, standardize(Y[:, 1:] if Y.shape[1] > 1 else Y)])
    covariate_count = 1 + Z.shape[1]
    if structure.is_independent:
        test_block = partial(_test_observed, design, covariate_count)
        parts = map_column_blocks(test_block, X, "Testing", _compute_block_width(design))
        return np.concatenate(list(parts))
    if structure.groups is not None and (structure.is_target_constant or not structure.is_serial):
        grouped_test = GroupedTest(Grouping(structure.groups), design, covariate_count)
        if structure.is_approximate:
            grouped_test.calibrate(sample_columns(X, rng))
        forward, reverse = _test_blocks(grouped_test.compute_log_pvalues, X, design)
        if structure.is_target_constant:
            return reverse
    else:
        serial_test = _build_serial_test(sample_columns(X, rng), design, covariate_count, structure)
        forward, reverse = _test_blocks(serial_test.compute_log_pvalues, X, design)
    weight = CLASS_FORWARD_WEIGHT if Y.shape[1] > 1 else QUANTITY_FORWARD_WEIGHT
    return combine_log_pvalues(forward, reverse, weight)


def _test_observed(
    design: np.ndarray, covariate_count: int, block: ColumnBlock, _: slice
) -> np.ndarray:
    gram = compute_observed_gram(design, block, block.standardize(block.values))
    counts = block.observed_counts
    return compute_partial_test(gram, covariate_count, counts, counts).compute_log_pvalues()


def _build_serial_test(
    sample: np.ndarray, design: np.ndarray, covariate_count: int, structure: RowStructure
) -> SerialTest:
    covariates = design[:, :covariate_count]
    y_residuals = project_out(design[:, covariate_count:], compute_orthonormal_basis(covariates))
    forward = reverse = fit_row_covariance(structure, y_residuals.T, covariates.T)
    if structure.groups is None:
        lags = fit_autoregression(project_out(sample, compute_orthonormal_basis(design)).T, 0.0)
        reverse = build_serial_covariance(lags, structure.step_variances)
    return SerialTest(forward, reverse, design, covariate_count)


def _compute_block_width(design: np.ndarray) -> int:
    return max(1, BLOCK_CELLS // (design.shape[1] * max(design.shape)))


def _test_blocks(
    test: Callable[[np.ndarray], np.ndarray], X: np.ndarray, design: np.ndarray
) -> np.ndarray:
    """Return the (tests, columns) results of `test` on blocks of the columns of X."""
    blocks = iter_column_slices(X.shape[1], _compute_block_width(design))
    return np.hstack(list(map_blocks(lambda block: test(X[:, block]), blocks, len(X), "Testing")))
