"""Point estimates and confidence intervals for replicates, overlapping splits and time series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import hypot, inf, nan, sqrt
from statistics import fmean

import numpy as np
from scipy.special import stdtr, stdtrit

DEFAULT_CONFIDENCE = 0.95
MIN_REPLICATES = 10
BLOCK_LENGTH = 4
RESAMPLE_COUNT = 2000


@dataclass(frozen=True)
class Estimate:
    """A point estimate without an interval, such as a median time or a standard deviation."""

    value: float
    replicates: int

    @property
    def has_enough_replicates(self) -> bool:
        """Whether the replicate count is sufficient for a verdict."""
        return self.replicates >= MIN_REPLICATES

    def compute_interval(self, confidence: float = DEFAULT_CONFIDENCE) -> tuple[float, float]:
        """Return the two-sided confidence interval, or (nan, nan) if there is none."""
        return nan, nan


@dataclass(frozen=True)
class MeanEstimate(Estimate):
    """A mean over replicates, with a Student's t interval that is clipped to `bounds`.

    A discrete metric changes in multiples of `step`, such as one true feature. Even if all n
    replicates are equal, a fraction of up to 1 - tail ** (1 / n) of the population could differ by
    one `step` (the Clopper-Pearson bound). That term is added to the half-width in quadrature.
    """

    standard_error: float
    step: float = 0.0
    bounds: tuple[float, float] = (-inf, inf)

    def compute_interval(self, confidence: float = DEFAULT_CONFIDENCE) -> tuple[float, float]:
        if self.replicates < 2 or np.isnan(self.standard_error):
            return nan, nan
        tail = (1 - confidence) / 2
        n, t = self.replicates, stdtrit(self.replicates - 1, 1 - tail)
        # For small n, use at least the half-width that one replicate differing by `step` gives.
        discreteness_term = self.step * max(1 - tail ** (1 / n), t / n)
        half_width = hypot(t * self.standard_error, discreteness_term)
        return max(self.value - half_width, self.bounds[0]), min(
            self.value + half_width, self.bounds[1]
        )

    def compute_p_values(self) -> tuple[float, float]:
        """Return the one-sided t-test p-values for a mean above zero and below zero."""
        # `step` keeps the standard error positive when all replicates are equal.
        standard_error = hypot(self.standard_error, self.step / self.replicates)
        if not standard_error > 0:
            return 1.0, 1.0
        degrees_of_freedom, t = self.replicates - 1, self.value / standard_error
        return float(stdtr(degrees_of_freedom, -t)), float(stdtr(degrees_of_freedom, t))


@dataclass(frozen=True)
class BootstrapEstimate(Estimate):
    """A statistic of a time series, with a percentile interval from its bootstrap `draws`."""

    draws: np.ndarray = field(repr=False)

    @property
    def has_enough_replicates(self) -> bool:
        return True

    def compute_interval(self, confidence: float = DEFAULT_CONFIDENCE) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [(1 - confidence) / 2, (1 + confidence) / 2])
        return float(low), float(high)

    def compute_p_values(self) -> tuple[float, float]:
        """Return the one-sided bootstrap p-values for a statistic above zero and below zero."""
        total = len(self.draws) + 1
        return (1 + np.sum(self.draws <= 0)) / total, (1 + np.sum(self.draws >= 0)) / total


def estimate_mean(
    values: np.ndarray,
    step: float = 0.0,
    bounds: tuple[float, float] = (-inf, inf),
    test_fraction: float = 0.0,
) -> MeanEstimate:
    """Estimate the mean of `values`, one per replicate.

    A positive `test_fraction` marks the replicates as random splits of one data set, and applies
    the variance correction of Nadeau and Bengio (2003) for their overlap.
    """
    n = len(values)
    variance = values.var(ddof=1) if n > 1 else nan
    standard_error = sqrt(variance * (1 / n + test_fraction / (1 - test_fraction)))
    return MeanEstimate(float(values.mean()), n, standard_error, step, bounds)


def estimate_ranking_consistency(relative_ranks: np.ndarray) -> MeanEstimate:
    """Estimate 1 minus the mean standard deviation of the true features' relative ranks.

    `relative_ranks` has shape (replicates, true features). The standard error is the jackknife's.
    """
    n, feature_count = relative_ranks.shape
    standard_error = _compute_jackknife_error(_compute_leave_one_out_sd(relative_ranks))
    return MeanEstimate(
        1 - _compute_mean_sd(relative_ranks), n, standard_error, 1 / feature_count, (0.0, 1.0)
    )


def estimate_consistency_difference(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray]
) -> MeanEstimate:
    """Estimate the ranking consistency of `first` minus that of `second`, averaged over cells.

    Each holds one array of relative ranks per cell, all with the same replicates.
    """
    pairs = list(zip(first, second, strict=True))
    difference = fmean(_compute_mean_sd(other) - _compute_mean_sd(one) for one, other in pairs)
    leave_one_out = [
        _compute_leave_one_out_sd(other) - _compute_leave_one_out_sd(one) for one, other in pairs
    ]
    n, feature_count = first[0].shape
    standard_error = _compute_jackknife_error(np.mean(leave_one_out, axis=0))
    return MeanEstimate(difference, n, standard_error, 1 / feature_count / len(pairs), (-1.0, 1.0))


def _compute_mean_sd(relative_ranks: np.ndarray) -> float:
    return float(relative_ranks.std(axis=0, ddof=1).mean())


def _compute_leave_one_out_sd(relative_ranks: np.ndarray) -> np.ndarray:
    """Return the mean column standard deviation with each row left out; NaN for under 3 rows."""
    if (n := len(relative_ranks)) < 3:
        return np.full(n, nan)
    squares = (relative_ranks - relative_ranks.mean(axis=0)) ** 2
    remaining_squares = np.maximum(squares.sum(axis=0) - squares * n / (n - 1), 0)
    return np.sqrt(remaining_squares / (n - 2)).mean(axis=1)


def _compute_jackknife_error(leave_one_out: np.ndarray) -> float:
    return sqrt((len(leave_one_out) - 1) * leave_one_out.var())


def bootstrap_forecast_error(
    error_function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    actual: np.ndarray,
    forecasts: np.ndarray,
) -> BootstrapEstimate:
    """Estimate the mean forecast error by resampling replicates and blocks of periods.

    `forecasts` has shape (replicates, periods). All series of one length use the same blocks, so
    the draws of two methods are paired.
    """
    n = len(forecasts)
    period_indices = _draw_block_indices(len(actual))
    # Most methods are deterministic, so score each distinct forecast only once.
    distinct_forecasts, counts = np.unique(forecasts, axis=0, return_counts=True)
    weights = np.random.default_rng(0).multinomial(n, counts / n, RESAMPLE_COUNT).T / n
    draws = np.sum(
        weights * error_function(actual[period_indices], distinct_forecasts[:, period_indices]),
        axis=0,
    )
    return BootstrapEstimate(float(error_function(actual, forecasts).mean()), n, draws)


def estimate_bootstrap_improvement(
    first: Sequence[BootstrapEstimate], second: Sequence[BootstrapEstimate], direction: int
) -> BootstrapEstimate:
    """Return `direction * (first - second)`, averaged over cells, with paired bootstrap draws."""
    pairs = list(zip(first, second, strict=True))
    difference = fmean(one.value - other.value for one, other in pairs)
    draws = np.mean([one.draws - other.draws for one, other in pairs], axis=0)
    replicates = min(estimate.replicates for estimate in (*first, *second))
    return BootstrapEstimate(direction * difference, replicates, direction * draws)


@cache
def _draw_block_indices(length: int) -> np.ndarray:
    """Return circular block bootstrap indices of shape (RESAMPLE_COUNT, length)."""
    starts = np.random.default_rng(0).integers(
        length, size=(RESAMPLE_COUNT, length // BLOCK_LENGTH + 1)
    )
    blocks = starts[..., None] + np.arange(BLOCK_LENGTH)
    return blocks.reshape(RESAMPLE_COUNT, -1)[:, :length] % length
