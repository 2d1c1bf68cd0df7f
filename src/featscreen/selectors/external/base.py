"""Base class of the adapters for third-party selection packages."""

from abc import abstractmethod

import numpy as np

from featscreen.selectors.base import ConditionalSelector, Evidence, Problem
from featscreen.selectors.response import ResponseKind
from featscreen.stats.columns import standardize


class ExternalSelector(ConditionalSelector):
    """Runs a package on the standardised candidates followed by the covariates."""

    responses = frozenset({ResponseKind.CONTINUOUS})

    @abstractmethod
    def _run_package(self, X: np.ndarray, y: np.ndarray, seed: int) -> Evidence:
        """Return the package's result for every column of X, including the covariates."""

    def _score(self, problem: Problem) -> Evidence:
        X = np.hstack([standardize(problem.X), problem.Z])
        evidence, p = (
            self._run_package(X, problem.y.values, problem.draw_seed()),
            len(problem.columns),
        )
        pvalues, selected = (
            values if values is None else values[:p]
            for values in (evidence.pvalues, evidence.selected)
        )
        return Evidence(evidence.scores[:p], pvalues, selected)
