"""Information-gain screening (Ni and Fang, 2016)."""

import numpy as np

from featscreen.selectors.families.sliced import SlicedSelector
from featscreen.stats.information import Information


class IGSIS(SlicedSelector):
    """Scores each column by its information gain about y, divided by the log of its slice count.

    The parameters are those of `SlicedSelector`.
    """

    def _compute_normalizers(self, statistics: Information) -> np.ndarray:
        return np.log(statistics.slices)
