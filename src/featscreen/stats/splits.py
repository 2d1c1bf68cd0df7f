"""Stratified random partitions of rows.

`strata` has one non-negative integer label per row: the class codes, or zeros for no
stratification. Splits that keep groups together use scikit-learn's splitters instead.
"""

import numpy as np


def assign_folds(strata: np.ndarray, fold_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return each row's fold index. Fold sizes differ by at most 1, overall and in each stratum."""
    return _rank_by_stratum(strata, rng.permutation(len(strata))) % fold_count


def split_holdout(
    strata: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return (training, held-out) row indices in random order.

    `fraction` of each stratum is held out: at least one row, but never the whole stratum.
    """
    permutation, sizes = rng.permutation(len(strata)), np.bincount(strata)
    holdout_ends = sizes.cumsum() - sizes + np.round(fraction * sizes).clip(1, sizes - 1)
    is_held_out = (_rank_by_stratum(strata, permutation) < holdout_ends[strata])[permutation]
    return permutation[~is_held_out], permutation[is_held_out]


def draw_stratified_order(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a random row order in which every contiguous slice has the strata in proportion.

    This is systematic sampling: each stratum is evenly spaced on [0, 1) from a random offset.
    Use it for subsets of an exact total size. The labels may have any sortable dtype.
    """
    positions = np.empty(len(strata))
    for stratum, size in zip(*np.unique(strata, return_counts=True), strict=True):
        positions[strata == stratum] = (rng.permutation(size) + rng.random()) / size
    return positions.argsort()


def _rank_by_stratum(strata: np.ndarray, permutation: np.ndarray) -> np.ndarray:
    """Return each row's rank when sorted by stratum, with ties in the order of `permutation`."""
    return permutation[strata[permutation].argsort(kind="stable")].argsort()
