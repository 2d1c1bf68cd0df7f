import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize

from featscreen.stats import association
from featscreen.stats.association import compute_associations

ESTIMATES = ["beta", "standard_error", "p_value"]


@pytest.fixture
def cohort():
    """Genotypes with missing calls, a trait that depends on column 0, and unscaled covariates."""
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.uniform(0.1, 0.9, 40), (300, 40)).astype(np.float32)
    Z = np.column_stack([rng.normal(1e6, 10, 300), rng.integers(0, 2, 300)])
    trait = X[:, 0] - X[:, 0].mean() + (Z[:, 0] - 1e6) / 10 + Z[:, 1] + rng.logistic(size=300)
    X[rng.random(X.shape) < 0.1] = np.nan
    Z[:7, 1] = np.nan
    return X, trait, Z


@pytest.mark.parametrize("covariate_count", [0, 2])
@pytest.mark.parametrize("is_binary", [False, True])
def test_estimates_match_statsmodels(cohort, is_binary, covariate_count, monkeypatch):
    monkeypatch.setattr(association, "BLOCK_CELLS", 1)
    X, trait, Z = cohort
    y, Z, columns = trait > 1 if is_binary else trait, Z[:, :covariate_count], np.arange(40)[::-1]
    actual = compute_associations(X, columns, y, Z)
    for column, row in zip(columns, actual.itertuples(), strict=True):
        design = np.column_stack([np.ones(300), Z - np.nanmean(Z, axis=0), X[:, column]])
        model = (sm.Logit if is_binary else sm.OLS)(y.astype(float), design, missing="drop")
        fit = model.fit(disp=False) if is_binary else model.fit()
        assert (row.sample_count, row.mean) == (fit.nobs, pytest.approx(model.exog[:, -1].mean()))
        expected = fit.params[-1], fit.bse[-1], fit.pvalues[-1]
        np.testing.assert_allclose([row.beta, row.standard_error, row.p_value], expected, rtol=1e-5)


@pytest.mark.parametrize("is_binary", [False, True])
def test_untestable_columns_have_no_estimates(cohort, is_binary):
    X, trait, Z = cohort
    X[:, 1], X[:, 2], X[:, 3], X[11:, 4] = 2, np.nan, Z[:, 1], np.nan
    actual = compute_associations(X, np.arange(6), trait > 1 if is_binary else trait, Z)
    assert actual[ESTIMATES].isna().sum(axis=1).tolist() == [0, 3, 3, 3, 3, 0]
    np.testing.assert_array_equal(actual["mean"][1:3], [2, np.nan])


def test_redundant_covariates_change_nothing(cohort):
    X, trait, Z = cohort
    redundant = np.column_stack([Z, 1 - Z[:, 1], np.ones(300)])
    actual, expected = (compute_associations(X, np.arange(5), trait, z) for z in (redundant, Z))
    np.testing.assert_allclose(actual[ESTIMATES], expected[ESTIMATES], rtol=1e-6)


def test_separation_gives_the_maximum_of_firths_penalised_likelihood(cohort):
    _, trait, Z = cohort
    y, x = trait > 1, np.zeros(300)
    x[np.flatnonzero(y)[:3]] = 1
    design = np.column_stack([np.ones(300), Z[:, 0] - 1e6, x])

    def compute_loss(coef):
        model = sm.Logit(y, design)
        return -model.loglike(coef) - np.linalg.slogdet(-model.hessian(coef))[1] / 2

    expected = minimize(compute_loss, np.zeros(3), jac="3-point").x[-1]
    actual = compute_associations(x[:, None], np.arange(1), y, Z[:, :1])
    assert actual["beta"].item() == pytest.approx(expected, rel=1e-4)


def test_separation_by_a_covariate_equals_omitting_its_rows(cohort):
    X, trait, _ = cohort
    is_site = np.arange(300) < 40
    y, columns = (trait > 1) | is_site, np.arange(5)
    actual = compute_associations(X, columns, y, is_site[:, None].astype(float))
    expected = compute_associations(X[40:], columns, y[40:], np.empty((260, 0)))
    np.testing.assert_allclose(actual[ESTIMATES], expected[ESTIMATES], rtol=1e-4)
