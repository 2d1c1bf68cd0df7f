"""The elastic net (Zou and Hastie, 2005)."""

from typing import Annotated

from pydantic import Field

from featscreen.selectors.families.penalized import PenalizedSelector
from featscreen.stats.regularization_paths import Penalty


class ElasticNet(PenalizedSelector):
    """Scores each column by its absolute standardised coefficient in a cross-validated elastic net.

    Parameters
    ----------
    l1_ratio : the weight of the L1 penalty; the L2 penalty has weight 1 - l1_ratio.
    """

    l1_ratio: Annotated[float, Field(gt=0, le=1)] = 0.5

    def _build_penalty(self) -> Penalty:
        return Penalty(l1_ratio=self.l1_ratio)
