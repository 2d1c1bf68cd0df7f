"""Mutual information between discretised columns and class labels."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import entr

from featscreen.stats.columns import iter_column_blocks

Slicing = Literal["quantile", "width"]


class Information(NamedTuple):
    """Per column: mutual information with the labels, entropy, and number of non-empty slices."""

    gain: np.ndarray
    entropy: np.ndarray
    slices: np.ndarray


def compute_information(
    X: np.ndarray, labels: np.ndarray, slices: int, slicing: Slicing
) -> Information:
    """Discretise each column of X into `slices` bins and compare it with the codes `labels`.

    Information and entropy are in nats.
    """
    indicators = np.eye(labels.max() + 1)[labels]
    class_counts = indicators.sum(axis=0)
    cumulative_counts = np.empty((slices + 1, X.shape[1], len(class_counts)))
    cumulative_counts[0], cumulative_counts[-1] = 0, class_counts
    for block in iter_column_blocks(X):
        values = np.ascontiguousarray(X[:, block].T, np.float64)
        for index, cut in enumerate(_compute_cut_points(values, slices, slicing), start=1):
            cumulative_counts[index, block] = (values <= cut[:, None]) @ indicators
    joint = np.diff(cumulative_counts, axis=0) / len(X)
    marginal = joint.sum(axis=2)
    nonempty_counts = np.count_nonzero(marginal, axis=0)
    entropy = entr(marginal).sum(axis=0)
    gain = entropy + entr(class_counts / len(X)).sum() - entr(joint).sum(axis=(0, 2))
    # Rounding makes equal contingency tables tie exactly, regardless of summation order.
    return Information(gain.round(12).clip(min=0), entropy.round(12), nonempty_counts)


def assign_quantile_slices(values: np.ndarray, slices: int) -> np.ndarray:
    """Return the zero-based index of each value's quantile slice."""
    return np.searchsorted(_compute_cut_points(values[None], slices, "quantile")[:, 0], values)


def _compute_cut_points(values: np.ndarray, slices: int, slicing: Slicing) -> np.ndarray:
    """Return inclusive upper bounds, (slices - 1, features), for (features, rows) `values`.

    Equal values share a slice. A feature with at most `slices` distinct values gets one slice each.
    """
    sorted_values = np.sort(values, axis=1)
    n, cut_indices = values.shape[1], np.arange(1, slices)
    is_increase = sorted_values[:, 1:] > sorted_values[:, :-1]
    increase_counts = np.count_nonzero(is_increase, axis=1)
    if slicing == "width":
        cuts = sorted_values[:, 0] + np.outer(
            cut_indices / slices, sorted_values[:, -1] - sorted_values[:, 0]
        )
    else:
        distances = np.abs(np.arange(1, n) - n * cut_indices[:, None] / slices)
        cuts = sorted_values[:, distances.argmin(axis=1)].T.copy()
        # With ties, a cut point moves to the nearest index at which the value changes.
        tied = np.flatnonzero(increase_counts < n - 1)
        for cut, distance in zip(cuts, distances.astype(np.float32), strict=True):
            cut[tied] = sorted_values[tied, np.where(is_increase[tied], distance, n).argmin(axis=1)]
    discrete = np.flatnonzero(increase_counts < slices)
    levels = is_increase[discrete].cumsum(axis=1)
    cuts[:, discrete] = [
        sorted_values[discrete, np.count_nonzero(levels < index, axis=1)] for index in cut_indices
    ]
    return cuts
