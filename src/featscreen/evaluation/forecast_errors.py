"""Forecast error metrics. Quarters run along the last axis of `actual` and `forecast`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from featscreen.data.sample import Sample
from featscreen.evaluation.selection import Measurement

PANDEMIC_YEAR = "2020"


def compute_rmse(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean((actual - forecast) ** 2, axis=-1))


def compute_mae(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    return np.mean(np.abs(actual - forecast), axis=-1)


def compute_r2(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    return 1 - compute_rmse(actual, forecast) ** 2 / np.var(actual, axis=-1)


ERROR_METRICS = {"rmse": compute_rmse, "mae": compute_mae, "r2": compute_r2}


def build_window_masks(quarters: np.ndarray) -> dict[str, np.ndarray]:
    """Return boolean masks of `quarters`, with and without 2020, keyed by window name.

    Two quarters of 2020 dominate any error that includes them.
    """
    is_not_pandemic = np.array([not quarter.startswith(PANDEMIC_YEAR) for quarter in quarters])
    return {
        f"with {PANDEMIC_YEAR}": np.ones_like(is_not_pandemic),
        f"without {PANDEMIC_YEAR}": is_not_pandemic,
    }


def measure_forecast(
    sample: Sample, forecast: np.ndarray, k: int | None = None
) -> Iterator[Measurement]:
    """Yield the actual and forecast value of each test quarter, then each window's errors."""
    assert sample.dates is not None
    quarters = pd.PeriodIndex(sample.dates[sample.test], freq="Q").astype(str).to_numpy()
    actual = sample.y[sample.test]
    for quarter, actual_value, forecast_value in zip(quarters, actual, forecast, strict=True):
        yield Measurement("actual", actual_value, k, quarter)
        yield Measurement("forecast", forecast_value, k, quarter)
    for window, row_mask in build_window_masks(quarters).items():
        for metric, compute_error in ERROR_METRICS.items():
            yield Measurement(
                metric, float(compute_error(actual[row_mask], forecast[row_mask])), k, window
            )
