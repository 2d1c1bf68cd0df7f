"""Right-censored survival times, with ties, times of 0 and covariates."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from featscreen.data.sample import Sample
from featscreen.data.simulations.calibration import stressed
from featscreen.data.simulations.model import sum_terms


def draw_censored_times(
    rng: np.random.Generator,
    signal: bool = True,
    distribution: Literal["exponential", "lognormal"] = "exponential",
    censored_fraction: float = 0.4,
    time_count: int | None = None,
    **settings: Any,
) -> Sample:
    """Simulate survival times from the features, covariates and terms of `stressed(**settings)`.

    The terms sum to minus the location of log time. The censoring times depend on a null feature.

    Parameters
    ----------
    distribution : "exponential" has proportional hazards, and "lognormal" does not.
    time_count : if given, times are rounded down to this many equally frequent values, from 0.
    """
    if not signal:
        settings["active"] = 0
    sample = stressed(rng, **settings)
    row_count, column_count = sample.X.shape
    times = getattr(rng, distribution)(size=row_count) * np.exp(-sum_terms(sample.terms, sample.X))
    null_column = np.setdiff1d(np.arange(column_count), np.r_[sample.truth, sample.given])[0]
    limits = rng.exponential(np.exp(sample.X[:, null_column]))
    limits *= np.quantile(times / limits, 1 - censored_fraction)
    observed = np.minimum(times, limits)
    if time_count:
        observed = np.floor(observed.argsort().argsort() * time_count / row_count)
    y = np.rec.fromarrays([times <= limits, observed], names=["event", "time"])
    return replace(sample, y=y, response="survival")
