"""Screening by distance correlation (Li, Zhong and Zhu 2012)."""

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.selectors.response import SUPERVISED
from featscreen.stats.distance_correlation import compute_distance_correlation


class DCSIS(Selector):
    """Scores each column by its distance correlation with y, which detects any dependence.

    Classes are equidistant. A multivariate response is standardised and limited to 10,000 rows; any
    other response costs O(n log n) per column.
    """

    responses = SUPERVISED

    def _score(self, problem: Problem) -> Evidence:
        return Evidence(compute_distance_correlation(problem.X, problem.y.matrix))
