"""Base class of the information-gain screeners, which discretise each column."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.stats.information import (
    Information,
    Slicing,
    assign_quantile_slices,
    compute_information,
)


class SlicedSelector(Selector):
    """Scores each discretised column by its normalised information gain about y.

    Parameters
    ----------
    slices : the number of bins for each column, and for a continuous y, which is cut at quantiles.
        A column with at most this many distinct values gets one bin per value.
    slicing : "quantile" for equal-frequency bins, or "width" for equal-width bins.
    """

    slices: Annotated[int, Field(ge=2, le=100)] = 4
    slicing: Slicing = "quantile"

    based_on = ("function",)
    null_rate: ClassVar[float] = 1.0

    @abstractmethod
    def _compute_normalizers(self, statistics: Information) -> np.ndarray:
        """Return the divisor of each column's information gain."""

    def _score(self, problem: Problem) -> Evidence:
        y = problem.y
        labels = y.values if y.n_classes else assign_quantile_slices(y.values, self.slices)
        statistics = compute_information(problem.X, labels, self.slices, self.slicing)
        scores = np.zeros_like(statistics.gain)
        np.divide(
            statistics.gain,
            self._compute_normalizers(statistics),
            out=scores,
            where=statistics.slices > 1,
        )
        return Evidence(scores)
