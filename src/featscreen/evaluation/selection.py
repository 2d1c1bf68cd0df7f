"""The input and output types of a measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The `item` of a measurement of the covariates-only model.
BASELINE = "baseline"


@dataclass(frozen=True)
class Selection:
    """A method's ranking of a sample's features, with a selection size `k`.

    `scores` has one value per column. `order` holds the candidates' column indices, best first.
    `passed` holds the indices selected by the method's own threshold, or None if it has none.
    For a method that reports credible sets, `sets` holds each set's column indices, and `passed`
    only the sets of size 1. `order`, `passed` and `sets` exclude the covariates.
    """

    scores: np.ndarray
    order: np.ndarray
    k: int
    passed: np.ndarray | None = None
    sets: Sequence[Sequence[int]] | None = None

    @property
    def reported_sets(self) -> Sequence[Sequence[int]] | None:
        """`sets` if the method reports them, or else one set for each feature in `passed`."""
        if self.sets is None and self.passed is not None:
            return self.passed[:, None].tolist()
        return self.sets

    @property
    def top_indices(self) -> np.ndarray:
        """Column indices of the top `k` features."""
        return self.order[: self.k]

    def get_ranks(self, columns: np.ndarray) -> np.ndarray:
        """Return the 1-based ranks of the candidate features at indices `columns`."""
        ranks = np.zeros(len(self.scores), int)
        ranks[self.order] = np.arange(1, len(self.order) + 1)
        return ranks[columns]


class Measurement(NamedTuple):
    """One value of a metric.

    `k` is set if the value depends on the selection size. `item` names what the value refers to,
    such as a feature or a quarter.
    """

    metric: str
    value: float
    k: int | None = None
    item: str = ""
