import numpy as np
import pytest

from featscreen.stats.variance_function import fit_relative_scales


def test_recovers_a_log_linear_scale_among_null_covariates():
    rng = np.random.default_rng(0)
    covariates = rng.standard_normal((10, 3000))
    residuals = np.exp(0.5 * covariates[4]) * rng.standard_normal(3000)
    scales = fit_relative_scales(residuals, covariates)
    assert np.polyfit(covariates[4], np.log(scales), 1)[0] == pytest.approx(0.5, abs=0.07)


def test_a_constant_scale_is_modelled_as_varying_at_the_significance_level():
    rng = np.random.default_rng(0)
    fits = [
        fit_relative_scales(rng.standard_t(3, 100), rng.normal(size=(10, 100))) for _ in range(300)
    ]
    assert 0.01 < np.mean([np.ptp(scales) > 0 for scales in fits]) < 0.09
