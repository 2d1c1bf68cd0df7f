import numpy as np
import pytest

from featscreen import DeepVIB
from featscreen.data.simulations.deepvib import example_4
from featscreen.selectors import deepvib


def simulate_interaction(n=150, p=7):
    """Return X and y. Columns 0 and 1 have a pure interaction, and column 2 a main effect."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + 0.1 * rng.normal(size=n)


@pytest.mark.parametrize("prior", ["gaussian", "exponential"])
@pytest.mark.parametrize(
    "edges", [None, [0], [-0.7, 0.7]], ids=["continuous", "binary", "multiclass"]
)
def test_recovers_an_interaction(prior, edges):
    X, y = simulate_interaction()
    selector = DeepVIB(prior=prior).fit(X, y if edges is None else np.digitize(y, edges))
    assert selector.scores_[:3].min() > 2 * selector.scores_[3:].max()


def test_duplicated_column_has_a_low_score():
    X, y = simulate_interaction()
    scores = DeepVIB().fit(np.column_stack([X, X[:, 2]]), y).scores_
    assert scores[[2, -1]].max() < scores[:2].min() / 4


def test_scores_are_invariant_to_the_scale_of_y():
    X, y = simulate_interaction()
    small, large = (DeepVIB(epochs=50).fit(X, scale * (y + 9)).scores_ for scale in (1e-7, 1e7))
    np.testing.assert_allclose(small, large, atol=1e-4)


@pytest.mark.parametrize("prior", ["gaussian", "exponential"])
def test_scores_do_not_depend_on_block_size(prior):
    X, y = simulate_interaction(p=4)
    selector = DeepVIB(prior=prior, epochs=10, batch_size=64, n_estimators=2)
    stacked = selector.fit(X, y > 0).scores_
    for block_cells in (1, 8000):
        blocked = selector.set_params(block_cells=block_cells).fit(X, y > 0).scores_
        np.testing.assert_allclose(blocked, stacked, atol=1e-5)


def test_large_beta_gives_scores_near_zero():
    X, y = simulate_interaction()
    assert np.abs(DeepVIB(beta=10).fit(X, y).scores_).max() < 0.02


def test_max_steps_limits_minibatch_training():
    X, y = simulate_interaction(n=3000)
    selector = DeepVIB(k=3, batch_size=100, max_steps=300)
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]
    capped_scores = selector.scores_
    np.testing.assert_array_equal(selector.set_params(epochs=10).fit(X, y).scores_, capped_scores)


def test_too_many_columns_raise():
    with pytest.raises(ValueError, match="one network per column"):
        DeepVIB().fit(*simulate_interaction(n=10, p=deepvib.MAX_COLUMNS + 1))


@pytest.mark.parametrize("setting", [{"prior": "normal"}, {"beta": 0}, {"hidden_sizes": ()}])
def test_invalid_parameter_is_named_in_the_error(setting):
    with pytest.raises(ValueError, match=f"cannot use {next(iter(setting))}="):
        DeepVIB(**setting).fit(*simulate_interaction())


def test_exponential_prior_converges_with_fifty_columns():
    samples = [example_4(np.random.default_rng(seed), 200, 50, 0) for seed in range(3)]
    recovered = [
        DeepVIB(k=2, prior="exponential").fit(sample.X, sample.y).support_[sample.truth]
        for sample in samples
    ]
    assert np.all(recovered)
