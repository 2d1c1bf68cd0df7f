import numpy as np
import pytest
import statsmodels.api as sm

from featscreen import MarginalTest, Oracle
from featscreen.data.simulations.dcfs import scenario_2

TERMS = [((0,), np.square), ((0, 1), np.multiply), ((2,), np.positive), ((3,), np.square)]


def evaluate_terms(X):
    return np.column_stack([function(*X[:, columns].T) for columns, function in TERMS])


def test_pvalues_match_nested_fits_in_statsmodels():
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, (50, 5))
    y = 0.2 * evaluate_terms(X).sum(axis=1) + rng.normal(size=50)
    design = np.column_stack([evaluate_terms(X), X[:, 3], np.ones(50)])
    full = sm.OLS(y, design).fit()
    pvalues = Oracle(terms=TERMS, given=3).fit(X, y).pvalues_
    for column, term_indices in [(0, [0, 1]), (1, [1]), (2, [2])]:
        reduced = sm.OLS(y, np.delete(design, term_indices, axis=1)).fit()
        assert pvalues[column] == pytest.approx(full.compare_f_test(reduced)[1])
    larger = sm.OLS(y, np.column_stack([design, X[:, 4]])).fit()
    assert pvalues[4] == pytest.approx(larger.pvalues[-1])


def test_without_terms_it_is_the_marginal_test():
    X = np.random.default_rng(0).normal(size=(30, 6))
    oracle, marginal = (method().fit(X[:, 1:], X[:, 0]) for method in (Oracle, MarginalTest))
    np.testing.assert_allclose(oracle.pvalues_, marginal.pvalues_)


def test_cauchy_terms_keep_their_order_where_pvalues_underflow():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 500)) / abs(rng.normal(size=(1000, 1)))
    X[:, 4:] = rng.standard_cauchy((1000, 496))
    oracle = Oracle(terms=TERMS).fit(X, evaluate_terms(X).sum(axis=1) + rng.normal(size=1000))
    assert set(oracle.order_[:4]) == {0, 1, 2, 3}
    assert not oracle.pvalues_[:4].any()
    assert len(set(oracle.scores_[:4])) == 4
    assert np.mean(oracle.pvalues_[4:] < 0.05) == pytest.approx(0.05, abs=0.03)


def test_a_rare_separated_class_gives_power_without_false_positives():
    X = np.random.default_rng(0).normal(size=(400, 300))
    signal = X[:, 0] ** 2 + 2 * X[:, 2]
    oracle = Oracle(terms=TERMS[::2], fdr=0.05).fit(X, signal > np.quantile(signal, 0.97))
    assert oracle.get_support(indices=True).tolist() == [0, 2]


def test_controls_the_fdr_with_high_power(assert_fdr_controlled):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(200):
        sample = scenario_2(rng, 300, 200)
        terms = [tuple(term) for term in sample.terms]
        oracle = Oracle(terms=terms, given=sample.given, fdr=0.2).fit(sample.X, sample.y)
        is_true = np.isin(
            np.setdiff1d(oracle.get_support(indices=True), sample.given), sample.truth
        )
        outcomes.append([np.mean(~is_true), is_true.sum() / 3])
    proportions, powers = np.transpose(outcomes)
    assert_fdr_controlled(proportions, 0.2)
    assert proportions.mean() > 0.1
    assert powers.mean() > 0.95


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ([((9,), np.square)], "uses column index 9"),
        ([((0,), lambda x: x * np.inf)], "Term 0 is not finite"),
        ([((0,), np.square)] * 9, "at least 12 rows"),
    ],
)
def test_rejects_invalid_terms(terms, message):
    X = np.random.default_rng(0).normal(size=(10, 3))
    with pytest.raises(ValueError, match=message):
        Oracle(terms=terms).fit(X, X[:, 0])
