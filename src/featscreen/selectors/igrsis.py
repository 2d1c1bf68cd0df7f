"""Information-gain-ratio screening (Zhu, Chen and Li, 2021)."""

import numpy as np

from featscreen.selectors.families.sliced import SlicedSelector
from featscreen.stats.information import Information


class IGRSIS(SlicedSelector):
    """Scores each column by its information gain about y, divided by the entropy of its slices.

    With slices of equal size this is `IGSIS`; the two differ only with ties or `slicing="width"`.
    The parameters are those of `SlicedSelector`.
    """

    def _compute_normalizers(self, statistics: Information) -> np.ndarray:
        return statistics.entropy
