"""pyHSICLasso's kernel lasso."""

import numpy as np
from pyHSICLasso import HSICLasso

from featscreen.selectors.base import Evidence
from featscreen.selectors.external.base import ExternalSelector


class PyHSICLasso(ExternalSelector):
    """Ranks the first `path_length` columns to enter by their weights. `block=0` is exact HSIC."""

    path_length: int = 40
    block: int = 0

    def _run_package(self, X: np.ndarray, y: np.ndarray, seed: int) -> Evidence:
        # Blocks of rows are drawn with NumPy's global generator.
        np.random.seed(seed)  # noqa: NPY002
        lasso = HSICLasso()
        lasso.input(X, y)
        lasso.regression(min(self.path_length, X.shape[1] // 2), B=self.block, M=1, n_jobs=1)
        return Evidence(lasso.beta[:, 0])
