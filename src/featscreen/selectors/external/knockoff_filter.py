"""knockpy's model-X knockoff filter."""

import numpy as np
from knockpy import KnockoffFilter

from featscreen.selectors.base import Evidence
from featscreen.selectors.external.base import ExternalSelector
from featscreen.selectors.settings import Fraction


class Knockpy(ExternalSelector):
    """Lasso statistics, with knockoffs that assume independent standard normal columns.

    The assumption holds in the study's designs, and gives the knockoffs their maximum power.
    """

    fdr: Fraction = 0.05

    def _run_package(self, X: np.ndarray, y: np.ndarray, seed: int) -> Evidence:
        knockoffs = np.random.default_rng(seed).standard_normal(X.shape)
        # knockpy shuffles the columns with NumPy's global generator, and accepts no other.
        np.random.seed(seed)  # noqa: NPY002
        knockoff_filter = KnockoffFilter(fstat="lasso")
        selected = knockoff_filter.forward(
            X, y, Xk=knockoffs, Sigma=np.eye(X.shape[1]), fdr=self.fdr
        )
        return Evidence(knockoff_filter.W, selected=selected > 0)
