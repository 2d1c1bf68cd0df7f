import numpy as np
import pytest
from scipy import special

from featscreen.stats.tails import compute_log_beta_tail, compute_log_chi2_tail


def test_beta_tail_matches_a_closed_form_on_both_sides_of_underflow():
    x, a = np.array([0.99, 0.5, 0.3, 1e-3, 1e-20]), 500
    exact = a * np.log(x) + np.log1p(a * (1 - x))
    np.testing.assert_allclose(compute_log_beta_tail(x, a, 2), exact, rtol=1e-6)


@pytest.mark.parametrize("statistic", [0.5, 100.0, 1200.0, 1e6])
def test_chi2_tail_matches_the_normal_tail(statistic):
    exact = np.log(2) + special.log_ndtr(-np.sqrt(statistic))
    assert compute_log_chi2_tail(np.array([statistic]), 1)[0] == pytest.approx(exact, rel=1e-7)
