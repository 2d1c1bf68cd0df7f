from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from featscreen.data.dataset import Dataset
from featscreen.data.real import split_rows
from featscreen.evaluation import downstream
from featscreen.evaluation.downstream import (
    CLASSIFIERS,
    accuracy,
    fit_classifier,
    fit_reconstructor,
    reconstruction_error,
)

INFORMATIVE, NOISE = np.arange(6), np.arange(-6, 0)


def build_split_sample(X, y, seed=0):
    dataset = Dataset(X, y, tuple(map(str, range(X.shape[1]))), "classes")
    return split_rows(np.random.default_rng(seed), dataset, validation=0.05, test=0.8)


@pytest.fixture(scope="module")
def sample():
    """80 development rows. Three classes shift all but the last six columns. Scales differ."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 3
    X = rng.standard_normal((400, 120))
    X[:, :-6] += 3 * np.tile(np.eye(3), 38)[y]
    return build_split_sample(X * rng.lognormal(0, 3, 120), y)


@pytest.fixture(scope="module")
def corrupted_sample(sample):
    X, y = sample.X.copy(), sample.y.copy()
    X[sample.test], y[sample.test] = 1e6, 7
    return replace(sample, X=X, y=y)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_classifier_learns_informative_features(model, sample):
    assert accuracy(sample, INFORMATIVE, model, seed=0) > 0.88


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_permuted_labels_give_chance_accuracy(model, sample):
    permuted = replace(sample, y=np.random.default_rng(1).permutation(sample.y))
    assert accuracy(permuted, np.arange(30), model, seed=0) == pytest.approx(1 / 3, abs=0.08)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_classifier_is_independent_of_test_rows(model, sample, corrupted_sample):
    original, corrupted = (
        fit_classifier(variant, NOISE, model, seed=2**40) for variant in (sample, corrupted_sample)
    )
    assert original[-1].get_params() == corrupted[-1].get_params()
    np.testing.assert_array_equal(
        original.predict(sample.X[:, NOISE]), corrupted.predict(sample.X[:, NOISE])
    )


def test_validation_rows_are_used_for_tuning_and_refit():
    y = np.arange(400) % 2
    # Each value occurs in three rows and adjacent values alternate classes, so 1-NN is best.
    X = (np.arange(400.0) // 6 * 2 + y)[:, None]
    dataset = Dataset(X, y, ("x",), "classes")
    sample = split_rows(np.random.default_rng(0), dataset, validation=0.2, test=0.1)
    fitted = fit_classifier(sample, [0], "neighbours", seed=0)[-1]
    assert (fitted.n_neighbors, fitted.n_samples_fit_) == (1, 360)


def test_network_learns_interaction():
    X = np.random.default_rng(0).standard_normal((400, 2))
    sample = build_split_sample(X, (X[:, 0] * X[:, 1] > 0).astype(int))
    assert accuracy(sample, [0, 1], "network", 0) > 0.85 > accuracy(sample, [0, 1], "logistic", 0)


def standardize_sample(sample):
    development = sample.X[sample.development_indices]
    return (sample.X - development.mean(axis=0)) / development.std(axis=0)


@pytest.mark.parametrize("p", [30, 120], ids=["tall", "wide"])
def test_reconstruction_is_about_as_good_as_ridge_on_every_column(p, sample):
    sample = replace(sample, X=sample.X[:, :p])
    X, development, test = standardize_sample(sample), sample.development_indices, sample.test
    ridge = Ridge(5).fit(X[development][:, INFORMATIVE], X[development])
    expected = np.mean((ridge.predict(X[test][:, INFORMATIVE]) - X[test]) ** 2)
    assert 0.85 < reconstruction_error(sample, INFORMATIVE, seed=0) / expected < 1.05


def test_basis_is_orthogonal_and_spans_development_rows(sample):
    basis = fit_reconstructor(sample, [], seed=0).basis / np.sqrt(120)
    development = standardize_sample(sample)[sample.development_indices]
    np.testing.assert_allclose(basis @ basis.T, np.eye(79), atol=1e-9)
    np.testing.assert_allclose(development @ basis.T @ basis, development, atol=1e-9)


def test_noise_columns_give_high_reconstruction_error(sample):
    assert reconstruction_error(sample, NOISE, seed=0) > 0.95


def test_the_reconstructor_has_converged(sample, monkeypatch):
    default_error = reconstruction_error(sample, np.arange(30), seed=0)
    monkeypatch.setattr(downstream, "RECONSTRUCTOR_EPOCHS", 5 * downstream.RECONSTRUCTOR_EPOCHS)
    assert reconstruction_error(sample, np.arange(30), seed=0) == pytest.approx(
        default_error, rel=0.03
    )


def test_reconstructor_is_independent_of_test_rows(sample, corrupted_sample):
    original, corrupted = (
        fit_reconstructor(variant, INFORMATIVE, seed=0) for variant in (sample, corrupted_sample)
    )
    np.testing.assert_array_equal(
        original.compute_residuals(sample.X), corrupted.compute_residuals(sample.X)
    )


def test_empty_selection_predicts_majority_class_and_mean(sample):
    majority_class = np.bincount(sample.y[sample.development_indices]).argmax()
    assert accuracy(sample, [], "svm", 0) == np.mean(sample.y[sample.test] == majority_class)
    expected_error = np.mean(standardize_sample(sample)[sample.test] ** 2)
    assert reconstruction_error(sample, [], 0) == pytest.approx(expected_error)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_constant_column_does_no_better_than_chance(model):
    sample = build_split_sample(np.ones((400, 1)), np.arange(400) % 2)
    assert accuracy(sample, [0], model, seed=0) == 0.5


@pytest.mark.parametrize(
    ("overrides", "model", "message"),
    [
        ({}, "neighbors", "Did you mean 'neighbours'"),
        ({"response": "continuous"}, "svm", "needs a response of classes"),
        ({"validation": np.empty(0, int)}, "svm", "needs validation rows"),
        ({"test": np.empty(0, int)}, "svm", "needs test rows"),
    ],
)
def test_invalid_arguments_raise_value_error(overrides, model, message, sample):
    with pytest.raises(ValueError, match=message):
        accuracy(replace(sample, **overrides), INFORMATIVE, model, seed=0)
