import numpy as np

from featscreen.nn.layers import create_generator
from featscreen.nn.models.cross_fitting import fit_cross_fitted_mlp


def test_fits_an_interaction_given_enough_epochs():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 2))
    true_mean = inputs[:, :1] * inputs[:, 1:]
    targets = true_mean + 0.3 * rng.normal(size=true_mean.shape)
    undertrained_error, trained_error = (
        np.mean(
            (
                fit_cross_fitted_mlp(inputs, targets, epochs, create_generator(0)).predictions
                - true_mean
            )
            ** 2
        )
        for epochs in (2, 200)
    )
    assert trained_error < 0.1 < 0.5 < undertrained_error


def test_predictions_do_not_leak_their_own_targets():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(100, 40)), rng.normal(size=(100, 1))
    predictions = fit_cross_fitted_mlp(inputs, targets, 100, create_generator(0)).predictions
    assert np.mean((predictions - targets) ** 2) > 0.9 * np.mean(targets**2)
