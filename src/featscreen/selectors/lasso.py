"""The lasso (Tibshirani, 1996)."""

from featscreen.selectors.families.penalized import PenalizedSelector
from featscreen.stats.regularization_paths import LASSO, Penalty


class Lasso(PenalizedSelector):
    """Scores each column by its absolute standardised coefficient in the cross-validated lasso.

    The parameters are those of `PenalizedSelector`.
    """

    def _build_penalty(self) -> Penalty:
        return LASSO
