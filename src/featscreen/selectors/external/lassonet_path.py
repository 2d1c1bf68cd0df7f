"""The lassonet package's regression path."""

import numpy as np
from lassonet import LassoNetRegressor

from featscreen.selectors.base import Evidence
from featscreen.selectors.external.base import ExternalSelector


class LassonetPath(ExternalSelector):
    """Ranks columns by the penalty at which they leave the model.

    The penalty is multiplied by `step` along the path. Each step trains for at most `epochs`, and
    the initial fit for ten times as many, as in the package's defaults.
    """

    step: float = 1.05
    epochs: int = 100

    def _run_package(self, X: np.ndarray, y: np.ndarray, seed: int) -> Evidence:
        network = LassoNetRegressor(
            path_multiplier=self.step,
            n_iters=(10 * self.epochs, self.epochs),
            random_state=seed,
            torch_seed=seed,
            verbose=0,
        )
        network.path(X, y)
        return Evidence(network.feature_importances_.numpy().astype(float))
