"""Forecast from every origin of a panel, each time with what was known at that origin."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from featscreen._utils.progress import track_progress
from featscreen.data.horizon import HorizonTarget
from featscreen.forecasting.benchmarks import forecast_autoregression, forecast_factor_model
from featscreen.forecasting.candidates import CANDIDATE_COUNT, CandidateFit, fit_candidates
from featscreen.forecasting.combination import compute_half_widths, compute_weights
from featscreen.forecasting.window import Window, build_window

BENCHMARKS = {"autoregression": forecast_autoregression, "factor_model": forecast_factor_model}
DEFAULT_LAG_COUNT = 3
DEFAULT_LEVEL = 0.9
MIN_TRAINING_ROWS = 20
# The periods between refits, within bounds that are fractions of the number of training rows.
REFIT_INTERVAL, REFIT_FRACTION_BOUNDS = 12, (1 / 30, 1 / 6)


@dataclass(frozen=True)
class RollingForecast:
    """The forecasts from all origins, and the series behind the last one.

    `table` has one row for each origin, with the columns `forecast`, `low`, `high`, `actual` and
    those of BENCHMARKS. Unavailable values are NaN. `contributions` is indexed by the selected
    series, most important first. Its column `latest` is what each adds to the autoregression in
    the last forecast, and `typical` the root mean square of that amount over all origins.
    """

    table: pd.DataFrame
    contributions: pd.DataFrame


def run_rolling_forecast(
    series: pd.DataFrame,
    target: HorizonTarget,
    *,
    is_stationary: bool = True,
    lag_count: int = DEFAULT_LAG_COUNT,
    level: float = DEFAULT_LEVEL,
) -> RollingForecast:
    """Forecast `target` from each row of `series`, whose rows are consecutive periods.

    `series` is already transformed by its codes, if any, and may hold NaN. Raise ValueError if it
    has too few rows for one fit.
    """
    actual = pd.Series(target.compute_values(series[target.name].to_numpy()))
    actual = actual.shift(-target.horizon).to_numpy()
    table = pd.DataFrame(np.nan, series.index, ["forecast", "low", "high", "actual", *BENCHMARKS])
    benchmarks = np.full((len(series), len(BENCHMARKS)), np.nan)
    candidates = np.full((len(series), CANDIDATE_COUNT), np.nan)
    for origins, window in iter_windows(series, target, actual, is_stationary=is_stationary):
        fit = fit_candidates(window, lag_count)
        candidates[origins] = fit.predict()[origins]
        for index, forecast_benchmark in enumerate(BENCHMARKS.values()):
            benchmarks[origins, index] = forecast_benchmark(window)[origins]
    weights = compute_weights(actual[:, None] - candidates, target.horizon)
    forecast = np.sum(weights * candidates, axis=1)
    half_widths = compute_half_widths(actual - forecast, target.horizon, level)
    table[:] = np.column_stack(
        [forecast, forecast - half_widths, forecast + half_widths, actual, benchmarks]
    )
    return RollingForecast(table, _tabulate_contributions(fit, weights[-1], series.columns))


def iter_windows(
    series: pd.DataFrame, target: HorizonTarget, actual: np.ndarray, *, is_stationary: bool
) -> Iterator[tuple[slice, Window]]:
    """Yield the origins that each refit serves, and its inputs. `actual` is indexed by origin.

    The schedule counts from the first row, so that appending rows moves no refit.
    """
    values, column = series.to_numpy(np.float64), series.columns.get_loc(target.name)
    target_counts = np.isfinite(actual).cumsum()
    refit_origins, row_count = [], MIN_TRAINING_ROWS
    if target_counts[-1] < row_count:
        raise ValueError(
            f"A forecast needs {row_count} known targets, but with horizon={target.horizon} there "
            f"are {target_counts[-1]}."
        )
    while row_count <= target_counts[-1]:
        refit_origins.append(int(target_counts.searchsorted(row_count)) + target.horizon)
        row_count += int(np.clip(REFIT_INTERVAL, *np.multiply(REFIT_FRACTION_BOUNDS, row_count)))
    spans = list(pairwise([*refit_origins, len(series)]))
    for start, stop in track_progress(spans, "Forecasting", "refits"):
        known_targets = actual[: start - target.horizon + 1]
        yield (
            slice(start, stop),
            build_window(
                values[:stop], column, known_targets, start + 1, is_stationary=is_stationary
            ),
        )


def _tabulate_contributions(
    fit: CandidateFit, weights: np.ndarray, names: pd.Index
) -> pd.DataFrame:
    terms = pd.DataFrame((fit.features * (fit.coefficients @ weights)).T, names[fit.series_indices])
    by_series = terms.groupby(level=0).sum()
    table = pd.DataFrame(
        {"latest": by_series.iloc[:, -1], "typical": np.sqrt((by_series**2).mean(axis=1))}
    )
    return table.sort_values("typical", ascending=False)
