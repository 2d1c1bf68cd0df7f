import numpy as np
import pytest

from featscreen.sieve.predictive import candidates
from featscreen.sieve.predictive.model import GrowingModel
from featscreen.sieve.predictive.selection import select_predictive_features
from featscreen.sieve.predictive.terms import Term, standardize_rows
from featscreen.stats.ridge import create_loss
from featscreen.stats.row_structure import RowStructure


def draw_features(row_count=300, column_count=60):
    return np.random.default_rng(0).standard_normal((row_count, column_count))


def make_loss(signal, kind="continuous"):
    rng = np.random.default_rng(1)
    if kind == "survival":
        times = rng.exponential(np.exp(-signal)).round(1)
        return create_loss(np.column_stack([times, rng.random(len(times)) < 0.8]), 0)
    noisy = signal + 0.5 * rng.standard_normal(len(signal))
    if kind == "continuous":
        return create_loss((noisy - noisy.mean()) / noisy.std(), 0)
    class_count = {"binary": 2, "multiclass": 4}[kind]
    return create_loss(noisy.argsort().argsort() * class_count // len(noisy), class_count)


def select_features(X, loss, k, Z=None, **options):
    Z = X[:, :0] if Z is None else Z
    return select_predictive_features(X, loss, Z, k, np.random.default_rng(2), **options)


@pytest.mark.parametrize("kind", ["continuous", "binary", "multiclass", "survival"])
def test_selection_finds_linear_curved_and_interacting_features_despite_nan(kind):
    X = draw_features(500)
    loss = make_loss(X[:, 3] + 1.5 * np.abs(X[:, 7]) + X[:, 11] * X[:, 20], kind)
    X[np.random.default_rng(3).random(X.shape) < 0.03] = np.nan
    selection = select_features(X, loss, 4)
    assert sorted(selection.features) == [3, 7, 11, 20]
    assert {11, 20} in [set(term.columns) for term in selection.terms]


def test_selection_prefers_a_weak_signal_to_copies_of_a_strong_one():
    X = draw_features()
    X[:, 2:20] = X[:, :1] + 0.2 * X[:, 2:20]
    assert select_features(X, make_loss(3 * X[:, 0] + 0.5 * X[:, 1]), 2).features.tolist() == [0, 1]


def test_selection_conditions_on_covariates_and_numbers_them_after_the_candidates():
    X = draw_features()
    Z = X[:, :1] + 0.3 * X[:, 59:]
    selection = select_features(X[:, :50], make_loss(3 * Z[:, 0] + 0.5 * X[:, 1]), 1, Z)
    assert selection.features.tolist() == [1]
    assert selection.terms[0] == Term((50,), "linear")


def test_leading_features_come_first_and_survive_screening(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_CELL_COUNT", 1)
    X = draw_features(100, 400)
    loss = make_loss(X[:, 399] + X[:, 5])
    assert select_features(X, loss, 4, leading=[9, 5, 2]).features.tolist() == [9, 5, 2, 399]
    assert select_features(X, loss, 2, leading=[9, 5, 2]).features.tolist() == [9, 5]


def test_with_few_rows_the_rank_prior_selects_markers_instead_of_noise(monkeypatch):
    X, codes = draw_features(50, 1000), np.arange(50) % 2
    X[:, :30] += 1.5 * codes[:, None]
    codes[:4] = 1 - codes[:4]

    def count_markers():
        return np.sum(select_features(X, create_loss(codes, 2), 15).features < 30)

    marker_count = count_markers()
    monkeypatch.setattr(
        "featscreen.sieve.predictive.selection.compute_column_costs",
        lambda *_: np.zeros(1000),
    )
    assert marker_count >= count_markers() + 3


def test_with_clustered_rows_selection_follows_the_marginal_evidence_more():
    groups, rng = np.arange(200) % 25, np.random.default_rng(1)
    cause = rng.standard_normal(200)
    X = draw_features(25, 500)[groups]
    X[:, :20] = cause[:, None] + rng.standard_normal((200, 20))
    loss = make_loss(cause + 0.8 * rng.standard_normal(25)[groups])
    independent, clustered = (
        np.sum(select_features(X, loss, 10, structure=structure).features < 20)
        for structure in (RowStructure(), RowStructure(groups, correlation=1))
    )
    assert clustered >= independent + 2


def test_only_a_term_with_heavy_tails_escapes_shrinkage():
    values = standardize_rows(draw_features(300, 1).T)
    coefficients = []
    for has_heavy_tails in (False, True):
        model = GrowingModel(make_loss(5 * values[0]), values[:0])
        model.add_terms(values, has_heavy_tails=has_heavy_tails)
        coefficients.append(model.coefficients[1, 0])
    assert coefficients == pytest.approx([0.5, 1], abs=0.02)


@pytest.mark.parametrize("kind", ["continuous", "binary", "survival"])
def test_noise_gain_is_the_mean_gain_of_null_columns(kind):
    X = draw_features(200, 1000)
    model = GrowingModel(make_loss(3 * X[:, 0], kind), X.T[:1])
    expected = model.compute_gains(X.T[1:]).mean()
    assert model.estimate_noise_gain() == pytest.approx(expected, rel=0.15)


def test_selection_can_take_every_column_for_a_noiseless_response():
    X = draw_features(20, 5)
    X[:, 4] = np.nan
    assert sorted(select_features(X, create_loss(X[:, 0], 0), 5).features) == list(range(5))
