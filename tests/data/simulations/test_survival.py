import numpy as np
import pytest

from featscreen.data.simulations.model import sum_terms
from featscreen.data.simulations.survival import draw_censored_times
from featscreen.stats.concordance import compute_concordance


@pytest.mark.parametrize("distribution", ["exponential", "lognormal"])
def test_times_are_censored_tied_and_shorter_for_larger_terms(distribution):
    sample = draw_censored_times(np.random.default_rng(0), True, distribution, 0.7, 10, p=20)
    times, events = sample.y["time"], sample.y["event"]
    assert events.mean() == pytest.approx(0.3)
    assert np.unique(times).tolist() == list(range(10))
    assert compute_concordance(times, events, sum_terms(sample.terms, sample.X)) > 0.7


def test_without_signal_only_the_covariates_have_terms():
    sample = draw_censored_times(np.random.default_rng(0), signal=False, p=20, active=3)
    assert not len(sample.truth)
    assert {term.columns[0] for term in sample.terms} == set(sample.given)
