import numpy as np
import pytest
from scipy import stats

from featscreen.evaluation.forecast_errors import compute_mae, compute_rmse
from featscreen.reporting.inference.intervals import (
    bootstrap_forecast_error,
    estimate_consistency_difference,
    estimate_mean,
    estimate_ranking_consistency,
)
from featscreen.reporting.inference.signed_ranks import compute_signed_rank_p_values


def compute_coverage(estimates, truth):
    low, high = np.transpose([estimate.compute_interval() for estimate in estimates])
    return np.mean((low <= truth) & (truth <= high))


def test_mean_matches_student_t_interval_and_test():
    values = np.random.default_rng(0).normal(0.3, 1, 12)
    assert estimate_mean(values).compute_interval() == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    expected = [
        stats.ttest_1samp(values, 0, alternative=side).pvalue for side in ("greater", "less")
    ]
    assert estimate_mean(values).compute_p_values() == pytest.approx(expected)


def test_identical_replicates_get_exact_binomial_interval():
    exact = stats.binomtest(20, 20).proportion_ci()
    assert estimate_mean(np.ones(20), step=1, bounds=(0, 1)).compute_interval() == pytest.approx(
        exact
    )


@pytest.mark.parametrize("rate", [0.02, 0.5, 0.9, 0.99])
@pytest.mark.parametrize(("replicates", "features"), [(10, 10), (20, 2), (100, 5)])
def test_rate_intervals_cover_true_value_and_exclude_distant_one(rate, replicates, features):
    runs = np.random.default_rng(0).binomial(features, rate, (500, replicates)) / features
    estimates = [estimate_mean(run, 1 / features, (0, 1)) for run in runs]
    assert compute_coverage(estimates, rate) > 0.93
    assert compute_coverage(estimates, abs(rate - 0.3)) < 0.3


def test_intervals_cover_when_two_replicates_are_equal():
    runs = np.random.default_rng(0).binomial(10, 0.5, (2000, 2)) / 10
    assert (
        compute_coverage([estimate_mean(run, 0.1, (0, 1)) for run in runs if run[0] == run[1]], 0.5)
        > 0.95
    )


def test_overlap_correction_restores_coverage_for_splits():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(300, 100))
    scores = [
        rng.permuted(np.tile(table, (20, 1)), axis=1)[:, :20].mean(axis=1) for table in tables
    ]
    assert compute_coverage([estimate_mean(score) for score in scores], 0) < 0.75
    assert (
        0.92
        < compute_coverage([estimate_mean(score, test_fraction=0.2) for score in scores], 0)
        < 0.99
    )


def test_ranking_consistency_matches_formula_and_explicit_jackknife():
    first, second = np.random.default_rng(0).uniform(size=(2, 12, 3)) ** 2

    def compute_consistency(relative_ranks):
        return np.mean([1 - np.std(column, ddof=1) for column in relative_ranks.T])

    def compute_jackknife_error(statistic):
        return np.sqrt(11) * np.std([statistic(np.arange(12) != row) for row in range(12)])

    consistency, difference = (
        estimate_ranking_consistency(first),
        estimate_consistency_difference([first], [second]),
    )
    assert consistency.value == pytest.approx(compute_consistency(first))
    assert consistency.standard_error == pytest.approx(
        compute_jackknife_error(lambda rows: compute_consistency(first[rows]))
    )
    assert difference.value == pytest.approx(
        compute_consistency(first) - compute_consistency(second)
    )
    assert difference.standard_error == pytest.approx(
        compute_jackknife_error(
            lambda rows: compute_consistency(first[rows]) - compute_consistency(second[rows])
        )
    )


def test_block_bootstrap_covers_and_widens_for_clustered_errors():
    errors = np.random.default_rng(0).normal(size=(150, 1, 40))
    estimates = [
        bootstrap_forecast_error(compute_mae, np.zeros(40), forecasts) for forecasts in errors
    ]
    assert 0.85 < compute_coverage(estimates, np.sqrt(2 / np.pi)) < 0.99

    consecutive, scattered = np.arange(40) < 10, np.arange(40) % 4 == 0
    widths = [
        np.ptp(
            bootstrap_forecast_error(
                compute_rmse, np.zeros(40), 1.0 * error_mask[None]
            ).compute_interval()
        )
        for error_mask in (consecutive, scattered)
    ]
    assert widths[0] > 0.4 > 0.01 > widths[1]


def test_block_bootstrap_includes_variance_between_replicates():
    estimate = bootstrap_forecast_error(
        compute_mae, np.zeros(40), np.repeat([[1.0], [3.0]], 40, axis=1)
    )
    assert (estimate.value, *estimate.compute_interval()) == (2, 1, 3)


@pytest.mark.parametrize(("pairs", "method"), [(10, "auto"), (200, "asymptotic")])
def test_signed_ranks_match_scipy_with_ties_and_zeros(pairs, method):
    first, second = np.random.default_rng(1).integers(0, 6, (2, pairs))
    expected = [
        stats.wilcoxon(first - second, alternative=side, method=method).pvalue
        for side in ("greater", "less")
    ]
    assert compute_signed_rank_p_values(first / 10 - second / 10) == pytest.approx(expected)


def test_zero_differences_give_p_values_of_one():
    assert compute_signed_rank_p_values(np.zeros(20)) == (1, 1)
