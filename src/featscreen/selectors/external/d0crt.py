"""hidimstat's distilled conditional randomisation test."""

import numpy as np
from hidimstat import D0CRT
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Lasso, LassoCV

from featscreen.selectors.base import Evidence
from featscreen.selectors.external.base import ExternalSelector
from featscreen.selectors.settings import Fraction


class HidimstatD0CRT(ExternalSelector):
    """Benjamini-Hochberg on D0CRT's p-values, with every column tested.

    It assumes independent columns, which holds in the study's designs.
    """

    fdr: Fraction | None = 0.05

    def _run_package(self, X: np.ndarray, y: np.ndarray, seed: int) -> Evidence:
        # The penalty is tuned once. Tuning it again without each column takes minutes.
        lasso = Lasso(LassoCV(eps=0.02, alphas=30).fit(X, y).alpha_)
        test = D0CRT(
            lasso,
            lasso_screening=lasso,
            screening_threshold=100,
            model_distillation_x=DummyRegressor(),
            random_state=seed,
        )
        test.fit(X, y).importance(X, y)
        return Evidence(np.abs(test.importances_), test.pvalues_)
