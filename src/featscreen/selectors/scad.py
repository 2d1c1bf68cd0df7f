"""The smoothly clipped absolute deviation penalty (Fan and Li, 2001)."""

from typing import Annotated

from pydantic import Field

from featscreen.selectors.families.penalized import PenalizedSelector
from featscreen.stats.regularization_paths import Penalty


class SCAD(PenalizedSelector):
    """Scores each column by its absolute standardised coefficient under a cross-validated SCAD.

    Parameters
    ----------
    a : coefficients larger than this multiple of the penalty strength are not shrunk.
    """

    a: Annotated[float, Field(gt=2)] = 3.7

    def _build_penalty(self) -> Penalty:
        return Penalty(a=self.a)
