"""Sparse additive models (Ravikumar, Lafferty, Liu and Wasserman, 2009)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from featscreen.selectors.families.penalized import PenalizedSelector
from featscreen.stats.regularization_paths import Penalty
from featscreen.stats.splines import build_spline_design


class SpAM(PenalizedSelector):
    """Scores each column by the root mean square of its spline in a cross-validated group lasso.

    Parameters
    ----------
    df : the degrees of freedom of each column's natural cubic spline.
    """

    df: Annotated[int, Field(ge=1, le=20)] = 3

    based_on = ("function",)

    def _build_penalty(self) -> Penalty:
        return Penalty(alpha_count=30, alpha_min_ratio=0.005)

    def _build_design(self, X: np.ndarray) -> np.ndarray:
        return build_spline_design(X, self.df)
