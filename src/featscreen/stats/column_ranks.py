"""Ranks and normal scores, computed separately for each of many columns."""

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtri

from featscreen._utils.kernels import compile_kernel
from featscreen.stats.columns import standardize


def compute_mid_ranks(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (centred mid-ranks, argsort) along the last axis of `columns`, (features, rows)."""
    order = columns.argsort(axis=1)
    return _assign_mean_ranks(columns, order), order


def compute_ordinal_ranks(
    permutation: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return (ordinal ranks from 0, argsort) along the last axis of `columns`, (features, rows).

    Ties are broken in the row order `permutation`. A constant feature has all ranks 0.
    """
    order = permutation.take(columns[:, permutation].argsort(axis=1, kind="stable"))
    varies = columns.min(axis=1, keepdims=True) < columns.max(axis=1, keepdims=True)
    ranks = np.empty_like(columns)
    np.put_along_axis(ranks, order, varies * np.arange(len(permutation)), axis=1)
    return ranks, order


def compute_normal_scores(X: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Return standardised van der Waerden scores, ndtri(mid-rank / (n + 1)), of each column."""
    n = len(X)
    quantiles = ndtri(np.linspace(1, n, 2 * n - 1) / (n + 1))
    ranks, _ = compute_mid_ranks(np.array(X.T, np.float64, order="C"))
    return standardize(quantiles[(2 * ranks + n - 1).astype(int)].T, dtype)


@compile_kernel(fastmath=False)
def _assign_mean_ranks(columns: np.ndarray, order: np.ndarray) -> np.ndarray:
    feature_count, n = columns.shape
    ranks = np.empty_like(columns)
    for c in range(feature_count):
        start = 0
        for end in range(1, n + 1):
            if end == n or columns[c, order[c, end]] != columns[c, order[c, start]]:
                for index in range(start, end):
                    ranks[c, order[c, index]] = (start + end - n) / 2
                start = end
    return ranks
