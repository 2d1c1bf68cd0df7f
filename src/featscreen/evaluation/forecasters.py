"""Forecasters that use no feature selector.

Each is fitted once, on the development rows, and predicts every test row one step ahead, from that
row of X and from y up to the previous row. Rows must be consecutive periods.
"""

import numpy as np
from sklearn.linear_model import LassoCV
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featscreen.data.sample import Sample
from featscreen.evaluation.forecasts import MAX_LASSO_ITERATIONS, get_history_indices

MAX_LAG_COUNT = 6
MAX_FACTOR_COUNT = 8
VAR_LAG_COUNT = 4
# The largest regression loses rows to its lags, and must still have more rows than coefficients.
MIN_TRAINING_ROWS = 2 * MAX_LAG_COUNT + MAX_FACTOR_COUNT + 2


def training_mean(sample: Sample) -> np.ndarray:
    """Forecast every test row with the mean of y over the development rows."""
    return np.full(len(sample.test), sample.y[get_history_indices(sample)].mean())


def autoregression(sample: Sample) -> np.ndarray:
    """Forecast by least squares on an intercept and up to six lags of y, chosen by BIC."""
    return _forecast_with_lags(sample, np.empty((len(sample.y), 0)))


def dynamic_factors(sample: Sample) -> np.ndarray:
    """Forecast with Stock and Watson's diffusion index: `autoregression` plus the factors of X."""
    return _forecast_with_lags(sample, estimate_factors(sample))


def lasso_var(sample: Sample) -> np.ndarray:
    """Forecast with the target's equation of a Lasso-VAR: a lasso on X and four lags of y.

    The penalty minimises the one-step error of an expanding window over the second half of the
    development rows.
    """
    history_indices = _get_lagged_row_indices(sample, VAR_LAG_COUNT)
    inputs = np.hstack([sample.X, _build_lag_matrix(sample.y, VAR_LAG_COUNT)])
    splitter = TimeSeriesSplit(len(history_indices) // 2, test_size=1)
    lasso = LassoCV(alphas=10, eps=1 / 50, cv=splitter, max_iter=MAX_LASSO_ITERATIONS)
    pipeline = make_pipeline(StandardScaler(), lasso).fit(
        inputs[history_indices], sample.y[history_indices]
    )
    return pipeline.predict(inputs[sample.test])


def estimate_factors(sample: Sample) -> np.ndarray:
    """Return the principal component scores of all rows, of shape (n, factor count).

    The loadings and the factor count (Bai and Ng's IC_p2) use only the development rows.
    """
    history_indices = get_history_indices(sample)
    panel = StandardScaler().fit(sample.X[history_indices]).transform(sample.X)
    _, singular_values, components = np.linalg.svd(panel[history_indices], full_matrices=False)
    period_count, column_count = len(history_indices), panel.shape[1]
    # IC_p2 diverges to minus infinity as the factor count approaches the rank of the panel.
    factor_counts = np.arange(
        1, np.clip(min(period_count, column_count) // 2, 1, MAX_FACTOR_COUNT) + 1
    )
    rss = np.array([np.sum(singular_values[count:] ** 2) for count in factor_counts])
    factor_penalty = (
        (period_count + column_count)
        / (period_count * column_count)
        * np.log(min(period_count, column_count))
    )
    return (
        panel
        @ components[: factor_counts[_minimize_criterion(rss, factor_counts * factor_penalty)]].T
    )


def _forecast_with_lags(sample: Sample, predictors: np.ndarray) -> np.ndarray:
    """Forecast the test rows by least squares on `predictors` and lags of y, chosen by BIC."""
    y = sample.y
    inputs = np.column_stack([np.ones(len(y)), predictors, _build_lag_matrix(y, MAX_LAG_COUNT)])
    # Lag orders are compared on the same rows; the best is refitted on all usable rows.
    common_rows = _get_lagged_row_indices(sample, MAX_LAG_COUNT)
    column_counts = inputs.shape[1] - MAX_LAG_COUNT + np.arange(MAX_LAG_COUNT + 1)

    def predict_ols(rows: np.ndarray, column_count: int) -> np.ndarray:
        return inputs[:, :column_count] @ np.linalg.lstsq(inputs[rows, :column_count], y[rows])[0]

    rss = np.array(
        [
            np.sum((y - predict_ols(common_rows, column_count))[common_rows] ** 2)
            for column_count in column_counts
        ]
    )
    order = _minimize_criterion(rss, column_counts * np.log(len(common_rows)) / len(common_rows))
    return predict_ols(_get_lagged_row_indices(sample, order), column_counts[order])[sample.test]


def _minimize_criterion(rss: np.ndarray, penalty: np.ndarray) -> int:
    """Return the index that minimises log(rss) + penalty. `rss` may contain 0."""
    return int(np.argmin(rss * np.exp(penalty)))


def _get_lagged_row_indices(sample: Sample, count: int) -> np.ndarray:
    """Return the indices of the development rows that have `count` preceding rows."""
    history_indices = get_history_indices(sample)
    if len(history_indices) < MIN_TRAINING_ROWS:
        raise ValueError(
            f"This forecast needs {MIN_TRAINING_ROWS} training rows, "
            f"but got {len(history_indices)}."
        )
    return history_indices[count:]


def _build_lag_matrix(y: np.ndarray, count: int) -> np.ndarray:
    """Return lags 1 to `count` of `y` as columns, padded with NaN."""
    padded = np.concatenate([np.full(count, np.nan), y])
    return np.column_stack([padded[count - lag : -lag] for lag in range(1, count + 1)])
