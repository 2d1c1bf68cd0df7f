import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from featscreen.stats import logistic
from featscreen.stats.columns import standardize


@pytest.mark.parametrize("class_count", [2, 3])
def test_unpenalized_likelihood_ratios_match_statsmodels(monkeypatch, class_count):
    monkeypatch.setattr(logistic, "RIDGE_PENALTY", 0.0)
    rng = np.random.default_rng(0)
    X, Z = rng.normal(size=(150, 3)), rng.normal(size=(150, 2))
    labels = np.digitize(X[:, 0] + Z[:, 0] + rng.logistic(size=150), [0, 1][: class_count - 1])

    def fit_reference_deviance(*columns):
        return -2 * sm.MNLogit(labels, np.column_stack([np.ones(150), *columns])).fit(disp=0).llf

    expected = [fit_reference_deviance(Z) - fit_reference_deviance(Z, x) for x in X.T]
    np.testing.assert_allclose(
        logistic.compute_likelihood_ratio_statistics(X, labels, Z), expected, atol=1e-5
    )
    approximate = logistic.compute_score_statistics(X, labels, Z)
    np.testing.assert_allclose(approximate[1:], expected[1:], rtol=0.05)


def test_score_statistic_of_an_indicator_equals_pearson_chi2(monkeypatch):
    monkeypatch.setattr(logistic, "RIDGE_PENALTY", 0.0)
    table = np.array([[20, 10, 5], [8, 12, 15]])
    x, labels = np.indices(table.shape).reshape(2, -1).repeat(table.ravel(), axis=1)
    actual = logistic.compute_score_statistics(x[:, None], labels, np.empty((len(x), 0)))
    assert actual[0] == pytest.approx(chi2_contingency(table).statistic, rel=1e-3)


def test_penalized_deviance_under_separation_matches_scikit_learn():
    Z = standardize(np.random.default_rng(0).standard_cauchy((200, 4)))
    labels = (Z[:, 0] > np.quantile(Z[:, 0], 0.97)).astype(int)
    reference = LogisticRegression(C=1 / logistic.RIDGE_PENALTY, tol=1e-10).fit(Z, labels)
    expected = (
        400 * log_loss(labels, reference.predict_proba(Z))
        + logistic.RIDGE_PENALTY * (reference.coef_**2).sum()
    )
    assert logistic.compute_deviance(Z, labels) == pytest.approx(expected, abs=1e-4)
