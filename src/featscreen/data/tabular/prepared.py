"""The result of loading a user's data."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from featscreen.data.tabular.counts import CountReference, RawCounts
from featscreen.data.tabular.matrices import expand_matrix


@dataclass(frozen=True)
class PreparedData:
    """A feature matrix X of shape (n, p), its target, and the structure of its rows.

    Missing values in X stay NaN. Rows with a missing target or covariate have been dropped. y holds
    numbers or text labels or, if `event` names a status column, records of (event, time). Rows with
    the same code in `groups` are dependent, and must stay in the same fold. For a time series,
    `times` holds each row's period index and the target is `horizon` periods ahead. `messages`
    describe every change made to the input. `target_text` has the target's cells as in the file.

    `feature_sources` has one row for each column of X: the file's `column`, the `level` that it
    indicates (NaN for a numeric column), and its `lag`. `category_levels` lists all levels of each
    categorical column. `encoding.build_encoding` turns these into a record that can be stored.

    `feature_annotations` has one row for each column of X, or is None if the file has none. PLINK
    files give `chromosome`, `position`, `effect_allele` (the allele that X counts) and
    `other_allele`; gene tables give `symbol`. A column that the file does not annotate has NaN.

    If the file holds sequencing counts, X is `raw_counts` normalized with `count_reference`, which
    depends on all rows. Cross-validation must therefore use `build_fold_matrix`, and not X.

    If the request `allows_lazy_matrix`, X may be a LazyMatrix, to be read in blocks of columns.
    """

    file_name: str
    X: np.ndarray
    has_missing_values: bool
    names: pd.Index
    covariate_indices: np.ndarray
    target: str | None
    y: np.ndarray | None
    groups: np.ndarray | None
    times: np.ndarray | None
    horizon: int
    messages: list[str]
    feature_sources: pd.DataFrame = field(default_factory=pd.DataFrame)
    category_levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    feature_annotations: pd.DataFrame | None = None
    event: str | None = None
    raw_counts: RawCounts | None = None
    count_reference: CountReference | None = None
    target_text: np.ndarray | None = None

    def build_fold_matrix(self, training_rows: np.ndarray) -> np.ndarray:
        """Return all rows of X, prepared with parameters that depend on `training_rows` alone."""
        X = self.raw_counts.normalize(training_rows, self.y).X if self.raw_counts else self.X
        return expand_matrix(X)
