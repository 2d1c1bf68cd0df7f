import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from featscreen.stats.leave_one_out import compute_error_reduction, compute_ridge_factors


def compute_error_by_refitting(model, design, targets):
    predictions = cross_val_predict(model, design.T, targets.T, cv=LeaveOneOut())
    return np.sum((targets.T - predictions) ** 2) / design.shape[1]


def test_agrees_with_refitting_without_each_row():
    rng = np.random.default_rng(0)
    designs, targets = rng.exponential(size=(3, 2, 15)), rng.normal(3, size=(2, 3, 15))
    targets[0, 1] += 2 * designs[0, 0]
    designs[1:, 1] = 7.0
    reductions = compute_error_reduction(compute_ridge_factors(designs, 2.0), targets)
    assert reductions.shape == (2, 3)
    for (i, j), reduction in np.ndenumerate(reductions):
        null_error, ridge_error = (
            compute_error_by_refitting(model, designs[:, i], targets[:, j])
            for model in (DummyRegressor(), Ridge(2.0))
        )
        assert reduction == pytest.approx(null_error - ridge_error)


def test_permuting_factors_equals_permuting_the_design():
    rng = np.random.default_rng(1)
    designs, order = rng.normal(size=(3, 2, 20)), rng.permutation(20)
    np.testing.assert_allclose(
        compute_ridge_factors(designs, 1.0)[..., order],
        compute_ridge_factors(designs[..., order], 1.0),
    )
