"""Forecasts from the covariates plus the top k features, and plus those passing the threshold."""

from collections.abc import Iterator

import numpy as np

from featscreen.data.sample import Sample
from featscreen.evaluation.forecast_errors import measure_forecast
from featscreen.evaluation.forecasts import forecast
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    for k, columns in ((selection.k, selection.top_indices), (None, selection.passed)):
        if columns is not None:
            predictors = np.union1d(sample.given, columns)
            yield from measure_forecast(sample, forecast(sample, predictors, model), k)
            yield Measurement("n_selected", len(columns), k)
