import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import ks_2samp

from featscreen.data.tabular.counts import estimate_size_factors
from featscreen.data.tabular.request import InputError
from featscreen.stats.lazy_matrix import is_sparse

DEPTHS = np.random.default_rng(1).uniform(0.5, 2, 60)
CONFOUNDED_DEPTHS = DEPTHS * np.repeat([1, 5], 30)


def test_size_factors_ignore_a_change_in_composition():
    rng = np.random.default_rng(0)
    mean_counts = rng.lognormal(4, 1, 1000)
    folds = np.where(np.arange(1000) < 300, np.c_[np.repeat([1, 6], 30)], 1)
    means = np.outer(DEPTHS, mean_counts) * folds * rng.gamma(20, 0.05, folds.shape)
    ratios = estimate_size_factors(rng.poisson(means), mean_counts) / DEPTHS
    np.testing.assert_allclose(ratios, 1, atol=0.08)


def test_size_factors_of_sparse_counts_follow_depth():
    rng = np.random.default_rng(0)
    mean_counts = rng.lognormal(-1, 1, 1000)
    counts = rng.poisson(np.outer(np.r_[0, DEPTHS], mean_counts))
    size_factors = estimate_size_factors(counts, mean_counts)
    assert np.mean(counts == 0) > 0.5
    assert np.isnan(size_factors[0])
    np.testing.assert_allclose(size_factors[1:], DEPTHS, rtol=0.25)


def test_thinning_removes_depth_from_zeros_and_means(load, simulate_counts):
    counts = simulate_counts(CONFOUNDED_DEPTHS)
    data = load(counts)
    assert any("thinned" in message for message in data.messages)

    def compute_pvalue(row_values):
        return ks_2samp(row_values[:30], row_values[30:]).pvalue

    assert compute_pvalue(np.sum(data.raw_counts.X == 0, axis=1)) < 1e-6
    assert compute_pvalue(np.sum(data.X == 0, axis=1)) > 0.01
    assert compute_pvalue(data.X.mean(axis=1)) > 0.01


def test_sparse_counts_stay_sparse_and_equal_the_dense_result(load, simulate_counts):
    anndata = pytest.importorskip("anndata")
    frame = simulate_counts(CONFOUNDED_DEPTHS).set_axis([f"s{row}" for row in range(60)])
    counts = frame.select_dtypes("number").copy()
    counts.iloc[7] = 0
    samples = frame[["status"]].assign(age=np.arange(60) / 7)
    annotated = anndata.AnnData(counts.to_numpy(), samples, pd.DataFrame(index=counts.columns))
    options = {"given": ("age",), "allows_lazy_matrix": True}
    annotated.write_h5ad("dense.h5ad")
    annotated.X = sparse.csr_matrix(annotated.X)
    annotated.write_h5ad("sparse.h5ad")
    expected, actual = (load(file=f"{name}.h5ad", **options) for name in ("dense", "sparse"))
    assert is_sparse(actual.X)
    assert actual.messages == expected.messages
    assert any("thinned" in message for message in actual.messages)
    assert np.isnan(actual.X[7, :-1]).all()
    np.testing.assert_allclose(actual.X, expected.X)


def test_fold_matrix_does_not_depend_on_test_rows(load, simulate_counts):
    counts, training_rows = simulate_counts(CONFOUNDED_DEPTHS), np.arange(5, 60)
    expected = load(counts).build_fold_matrix(training_rows)
    counts.iloc[:3, :100] *= 50
    counts.loc[:2, "status"] = "well"
    np.testing.assert_array_equal(load(counts).build_fold_matrix(training_rows)[3:], expected[3:])


def test_clinical_columns_beside_counts_stay_unchanged(load, simulate_counts):
    rng = np.random.default_rng(0)
    clinical = pd.DataFrame(
        {
            "Age": rng.integers(30, 80, 60),
            "pulse": rng.integers(50, 90, 60),
            "BMI": rng.normal(25, 3, 60).round(1),
            "HbA1c": rng.integers(30, 60, 60),
        }
    )
    data = load(clinical.join(simulate_counts(DEPTHS)))
    np.testing.assert_array_equal(data.X[:, :4], clinical)
    assert data.raw_counts.columns.tolist() == list(range(4, 304))


@pytest.mark.parametrize(
    "draw_values",
    [
        lambda rng, shape: rng.binomial(2, rng.beta(0.3, 2, shape[1]), shape),
        lambda rng, shape: rng.integers(1, 8, shape),
        lambda rng, shape: rng.normal(120, 30, shape).clip(0, 255).round(),
        lambda rng, shape: rng.lognormal(rng.normal(2, 2, shape[1]), 2, shape).clip(0, 255).round(),
        lambda rng, shape: rng.poisson(rng.lognormal(-3, 2, shape[1]), shape),
        lambda rng, shape: np.c_[rng.poisson(900, (60, 60)), rng.normal(size=(60, 240))],
    ],
    ids=["genotypes", "ratings", "faces", "digits", "words", "mixed"],
)
def test_other_integers_are_not_counts(load, draw_values):
    values = draw_values(np.random.default_rng(0), (60, 300))
    data = load(pd.DataFrame(values).add_prefix("X"), target=None)
    np.testing.assert_allclose(data.X, values)


def test_counts_option_overrides_detection(load, simulate_counts):
    counts = simulate_counts(DEPTHS)
    np.testing.assert_array_equal(load(counts, counts="no").X, counts.iloc[:, :-1])
    estimated = (counts.iloc[:, :-1] * 0.37).assign(status=counts["status"])
    assert load(estimated).raw_counts is None
    assert len(load(counts="yes").raw_counts.columns) == 300
    with pytest.raises(InputError, match="--counts yes needs counts"):
        load((-1 - counts.iloc[:, :-1]).assign(status=counts["status"]), counts="yes")


@pytest.mark.parametrize(
    ("path", "is_counts"),
    [("rnaseq/wu2020_200_v0_6.h5ad", True), ("scikit-feature/Yale.mat", False)],
)
def test_real_matrices_are_classified(load, mirror, path, is_counts):
    assert (load(file=mirror / path, target=None).raw_counts is not None) == is_counts
