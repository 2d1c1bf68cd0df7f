"""Combination weights and prediction intervals from earlier out-of-sample errors.

Rows are forecast origins. The error of a row becomes known `horizon` rows later, and is NaN where
there is no forecast or no target.
"""

from bisect import insort
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import softmax

LEARNING_RATE = 0.15
# The half-life, in periods, at which the weights discount past losses.
LOSS_HALF_LIFE = 120
# The half-life, in periods, of the moving averages that measure the current size of errors.
VOLATILITY_HALF_LIFE = 24
MIN_VOLATILITY_ERRORS = 4
# The step size of adaptive conformal inference at horizon 1.
LEVEL_STEP_SIZE = 0.02


def compute_weights(errors: np.ndarray, horizon: int) -> np.ndarray:
    """Return exponential weights for the candidates whose `errors` are the columns.

    Each squared error is divided by the recent mean, so that no volatile period dominates, and by
    `horizon`, because that many consecutive targets overlap.
    """
    squared = pd.DataFrame(errors**2)
    variance = squared.mean(axis=1).ewm(halflife=VOLATILITY_HALF_LIFE).mean()
    losses = squared.div(variance, axis=0).shift(horizon).fillna(0)
    totals = losses.ewm(halflife=LOSS_HALF_LIFE).sum()
    return softmax(-LEARNING_RATE * totals.to_numpy() / horizon, axis=1)


def compute_half_widths(errors: np.ndarray, horizon: int, level: float) -> np.ndarray:
    """Return the half-widths of conformal intervals with coverage `level`.

    A half-width is the recent mean absolute error, times a quantile of the earlier errors' ratios
    to their own such mean. It is NaN until enough errors are known. The quantile's level rises
    after each error outside its interval and falls after each other one, so that the long-run
    coverage approaches `level` even if the ratios are not exchangeable.
    """
    absolute = pd.Series(abs(errors))
    moving = absolute.ewm(halflife=VOLATILITY_HALF_LIFE, min_periods=MIN_VOLATILITY_ERRORS)
    scales = moving.mean().shift(horizon)
    ratios: list[float] = []
    quantiles, adapted_level = np.full(len(errors), np.nan), level
    for origin, ratio in enumerate((absolute / scales).shift(horizon).tolist()):
        if np.isfinite(ratio):
            insort(ratios, ratio)
            if np.isfinite(quantile := quantiles[origin - horizon]):
                adapted_level += LEVEL_STEP_SIZE / horizon**0.5 * (level - (ratio <= quantile))
        if (len(ratios) + 1) * level <= len(ratios):
            rank = ceil((len(ratios) + 1) * adapted_level)
            quantiles[origin] = ratios[min(max(rank, 1), len(ratios)) - 1]
    return quantiles * scales.to_numpy()
