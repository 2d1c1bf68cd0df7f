"""Sums, means and variance components over a partition of the rows."""

import numpy as np
from scipy import sparse


class Grouping:
    """A partition of the rows. Its methods take arrays of shape (rows,) or (rows, columns).

    Attributes
    ----------
    codes : each row's group, 0..G-1.
    sizes : the row count of each group.
    """

    def __init__(self, labels: np.ndarray) -> None:
        _, self.codes, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        row_count = len(self.codes)
        ones = np.ones(row_count, np.float32)
        self._indicators = sparse.csr_array((ones, (self.codes, np.arange(row_count))))

    @property
    def pair_count(self) -> int:
        """The number of ordered pairs of distinct rows that share a group."""
        return int(self.sizes @ (self.sizes - 1))

    def compute_sums(self, values: np.ndarray) -> np.ndarray:
        return self._indicators @ values

    def compute_means(self, values: np.ndarray) -> np.ndarray:
        sums = self.compute_sums(values)
        return (sums.T / self.sizes.astype(sums.dtype)).T

    def compute_observed_means(self, values: np.ndarray) -> np.ndarray:
        """Return the means of the values other than NaN, or NaN for a group without any."""
        counts = self.compute_sums((~np.isnan(values)).astype(values.dtype))
        return self.compute_sums(np.nan_to_num(values)) / np.where(counts, counts, np.nan)

    def subtract_means(self, values: np.ndarray) -> np.ndarray:
        return values - self.compute_means(values)[self.codes]

    def compute_mean_pair_product(self, values: np.ndarray) -> float:
        """Return the mean inner product of two distinct rows in one group, or 0 without any."""
        total = np.square(self.compute_sums(values)).sum() - np.square(values).sum()
        return float(total) / self.pair_count if self.pair_count else 0.0

    def compute_f_statistics(self, values: np.ndarray) -> np.ndarray:
        """Return each centred column's one-way ANOVA statistic, on (G - 1, n - G) df."""
        group_count = len(self.sizes)
        between = self.sizes @ np.square(self.compute_means(values)) / max(group_count - 1, 1)
        within = np.square(self.subtract_means(values)).sum(axis=0)
        return between * (len(values) - group_count) / np.maximum(within, 1e-20)
