"""The columns that forward selection holds in memory, and their terms."""

import numpy as np

from featscreen.sieve.predictive.model import GrowingModel
from featscreen.sieve.predictive.terms import (
    SHAPE_NAMES,
    apply_shape,
    impute_medians,
    standardize_rows,
)
from featscreen.stats.column_blocks import ColumnBlock, CompressedBlock
from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.columns import standardize
from featscreen.stats.lazy_matrix import compress_matrix, map_column_blocks

# A larger X is screened to this many entries, but to no fewer columns than the minimum.
MAX_CELL_COUNT, MIN_COLUMN_COUNT = 2**22, 300
# The log prior odds against each shape, relative to the linear one.
SHAPE_COSTS = np.array([0, 1, 3, 3, 3, 4, 4], np.float32)
# The multiplier of a nonlinear term's gain. Gains grow with n and with the number of classes, so a
# fixed cost alone would admit shapes that exceed the linear one by chance.
NONLINEAR_DISCOUNT = 0.7
SHAPE_DISCOUNTS = np.where(SHAPE_COSTS > 0, NONLINEAR_DISCOUNT, 1).astype(np.float32)


def evaluate_shapes(X: np.ndarray) -> np.ndarray:
    """Return each standardised shape of each column, as (shape_count, column_count, n) float32."""
    X = impute_medians(X)
    values = standardize(X, np.float32).T
    scores = np.ascontiguousarray(compute_normal_scores(X, np.float32).T)
    shapes = np.empty((len(SHAPE_NAMES), *scores.shape), np.float32)
    for index, name in enumerate(SHAPE_NAMES):
        shapes[index] = standardize_rows(apply_shape(name, values, scores))
    return shapes


def estimate_shape_gains(shapes: np.ndarray, model: GrowingModel) -> np.ndarray:
    """Return the approximate net gain of each shape of each column."""
    return _subtract_shape_costs(model.estimate_gains(shapes @ model.residuals))


def _subtract_shape_costs(gains: np.ndarray) -> np.ndarray:
    return gains * SHAPE_DISCOUNTS[: len(gains), None] - SHAPE_COSTS[: len(gains), None]


def compute_column_costs(values: np.ndarray, model: GrowingModel) -> np.ndarray:
    """Return the log prior odds against the linear terms `values`, relative to the best one.

    The prior is proportional to 1 / the rank of a term's gain in the initial `model`. Where
    conditional gains are mostly noise, as with few rows, selection thus follows the marginal
    evidence. With several outputs the prior is uniform, since the marginal rank does not tell which
    classes remain to be separated.
    """
    if model.residuals.shape[1] > 1:
        return np.zeros(len(values))
    gains = model.estimate_gains(values @ model.residuals)
    return np.log1p(np.argsort(np.argsort(-gains, kind="stable")))


def screen_columns(
    X: np.ndarray, model: GrowingModel, k: int, leading: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return `leading`, then the other columns that fit in memory, in random order."""
    others = rng.permutation(np.setdiff1d(np.arange(X.shape[1]), leading))
    if len(others) > (limit := max(MAX_CELL_COUNT // len(X), MIN_COLUMN_COUNT, 2 * k)):
        compressed = compress_matrix(X)
        blocks = map_column_blocks(
            lambda block, _: _estimate_block_gains(block, model).max(axis=0),
            X if compressed is None else compressed,
            "Screening",
        )
        gains = np.concatenate(list(blocks))[others]
        others = others[np.sort(np.argsort(-gains, kind="stable")[:limit])]
    return np.concatenate([leading, others])


def _estimate_block_gains(block: ColumnBlock, model: GrowingModel) -> np.ndarray:
    """Return `estimate_shape_gains`. In a compressed block, NaN takes the mean of each shape."""
    if not isinstance(block, CompressedBlock):
        return estimate_shape_gains(evaluate_shapes(block.values), model)
    scores = block.compute_normal_scores(block.compute_ranks()[0])
    shapes = [block.standardize(apply_shape(name, block.values, scores)) for name in SHAPE_NAMES]
    gradients = block.multiply(np.array(shapes, np.float32), model.residuals.astype(np.float32))
    return _subtract_shape_costs(model.estimate_gains(gradients))


def find_partners(scores: np.ndarray, anchors: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the pairs (anchor, partner) whose product best matches `residuals`, best first.

    `scores` has shape (column_count, n). Several outputs are reduced to their principal component.
    """
    direction = residuals @ np.linalg.eigh(residuals.T @ residuals).eigenvectors[:, -1]
    products = (scores[anchors] * direction) @ scores.T
    np.abs(products, out=products)
    products[np.arange(len(anchors)), anchors] = 0
    partners = products.argmax(axis=1)
    order = np.argsort(-products[np.arange(len(anchors)), partners], kind="stable")
    return np.column_stack([anchors, partners])[order]
