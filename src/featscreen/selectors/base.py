"""The selector base classes: input validation, ranking and selection by `k` or `fdr`.

A method is a subclass that declares its parameters as annotated fields and implements `_score`.
"""

import warnings
from abc import abstractmethod
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import PositiveInt
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted, validate_data

from featscreen._utils.progress import configure_progress_bars
from featscreen._utils.suggestions import format_suggestion
from featscreen.selectors.groups import encode_groups
from featscreen.selectors.response import (
    ONE_COLUMN,
    Response,
    ResponseKind,
    ResponseOption,
    read_response,
    warn_if_index_permuted,
)
from featscreen.selectors.settings import Columns, Seed, check_settings
from featscreen.stats.columns import compute_screening_size, standardize
from featscreen.stats.lazy_matrix import (
    ColumnSummary,
    LazyMatrix,
    Matrix,
    select_submatrix,
    summarize_columns,
    wrap_sparse,
)


class UnresolvedWarning(UserWarning):
    """y depends on X, but no individual feature can be selected at the requested FDR level."""


@dataclass(frozen=True)
class Problem:
    """The validated input of `Selector._score`.

    Attributes
    ----------
    X : the non-constant candidate columns, in the caller's units and dtype. They are finite, except
        for NaN if the selector `accepts_nan`. X may be the caller's array, so it must not be
        modified. It is an array, unless the selector `reads_blocks`.
    y : the encoded response.
    Z : the standardised covariates (the `given` columns), with shape (n, 0) if there are none.
    columns : each candidate's column index in the input of `fit`.
    k : the number of candidates to select; at most the column count of X.
    rng : the source of all randomness in the fit.
    groups : each row's group code 0..G-1 with G >= 2, or None.
    has_nan : whether X may hold NaN.
    """

    X: np.ndarray
    y: Response
    Z: np.ndarray
    columns: np.ndarray
    k: int
    rng: np.random.Generator
    groups: np.ndarray | None = None
    has_nan: bool = False

    def take(self, rows: np.ndarray) -> Self:
        """Return the problem restricted to `rows`, on which a column may be constant."""
        X = self.X[rows, :]
        groups = None if self.groups is None else encode_groups(self.groups[rows], len(X))
        return replace(self, X=X, y=self.y.take(rows), Z=self.Z[rows], groups=groups)

    def draw_seed(self) -> int:
        """Draw an integer seed from `rng`, for a library that accepts no NumPy generator."""
        return int(self.rng.integers(2**31))


@dataclass(frozen=True)
class Evidence:
    """The result of `Selector._score`. Each array has one entry per candidate.

    Larger `scores` are better. `tiebreaks` order equal scores, larger first. `selected` is the mask
    selected by the method's own FDR procedure; if None, Benjamini-Hochberg is applied to `pvalues`.
    """

    scores: np.ndarray
    pvalues: np.ndarray | None = None
    selected: np.ndarray | None = None
    tiebreaks: tuple[np.ndarray, ...] = ()


@dataclass_transform(eq_default=False, kw_only_default=True)
class _Configurable(BaseEstimator):
    """Generates a scikit-learn constructor from each subclass's annotated fields."""

    def __init_subclass__(cls, **options: Any) -> None:
        dataclass(cls, eq=False, repr=False, kw_only=True)
        super().__init_subclass__(**options)


class Selector(SelectorMixin, _Configurable):
    """Scores every column, then selects the top `k` or those significant at level `fdr`.

    Parameters
    ----------
    k : the number of columns to select. By default floor(n / log n), or all if there are fewer.
    response : the type of y: "classes", "continuous", "ordinal" or "count". "auto" infers it from
        the values.
    random_state : the seed; None uses fresh entropy. Global random state is never modified.
    verbose : whether to show progress bars for long computations. None shows them on a terminal.

    Attributes
    ----------
    scores_ : one finite score per column; larger is better.
    order_ : the indices of all columns except the `given` ones, best first.
    support_ : the mask of the columns that `transform` keeps.
    pvalues_ : one p-value per column, for methods that compute them.
    """

    k: PositiveInt | None = None
    response: ResponseOption = "auto"
    random_state: Seed = 0
    verbose: bool | None = None

    responses: ClassVar[frozenset[ResponseKind]] = ONE_COLUMN
    min_rows: ClassVar[int] = 4
    # Whether `_score` handles NaN in the candidate columns.
    accepts_nan: ClassVar[bool] = False
    # Whether `_score` reads X only in blocks of columns, so that X may be a `LazyMatrix`.
    reads_blocks: ClassVar[bool] = False
    # Whether the scores depend on k, so that each k needs a separate fit.
    refits_per_k: ClassVar[bool] = False
    # Any of "coefficient", "function", "information bottleneck" and "neural network".
    based_on: ClassVar[tuple[str, ...]] = ()
    # With metadata routing enabled, `fit` receives `groups` by default, as a group splitter does.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def _score(self, problem: Problem) -> Evidence:
        """Score the candidate columns `problem.X`."""

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Score the columns of X against y, and select the columns that `transform` keeps.

        `groups` has one label per row, shared by dependent rows such as one patient's samples.
        """
        check_settings(self)
        matrix = self._validate_features(X)
        response = self._validate_response(y, len(matrix))
        warn_if_index_permuted(X, y)
        group_codes = encode_groups(groups, len(matrix))
        covariate_indices = self._get_covariate_indices()
        summary = summarize_columns(matrix)
        self._check_finite(matrix, summary, covariate_indices)
        if len(rows := self._find_complete_rows(matrix)) < len(matrix):
            self._report_dropped_rows(len(rows), len(matrix))
            matrix = select_submatrix(matrix, rows, np.arange(matrix.shape[1]))
            summary = summarize_columns(matrix)
            # Encode again, since the remaining rows may lack a class or a group.
            if y is not None:
                response = self._validate_response(_safe_indexing(y, rows), len(rows))
            if group_codes is not None:
                group_codes = encode_groups(group_codes[rows], len(rows))
        eligible = np.delete(np.arange(matrix.shape[1]), covariate_indices)
        if self.k is not None and self.k > len(eligible):
            raise ValueError(
                f"k={self.k} is more than the {len(eligible)} feature(s) there are to choose from."
            )
        k = self.k or compute_screening_size(len(matrix))
        varies = summary.varies[eligible]
        columns = eligible[varies]
        if not len(columns):
            raise ValueError("X has no column to choose from: each is constant or given.")

        rng = self._create_generator()
        candidates = select_submatrix(matrix, np.arange(len(matrix)), columns)
        problem = Problem(
            cast(np.ndarray, candidates) if self.reads_blocks else np.asarray(candidates),
            response,
            standardize(matrix[:, covariate_indices]),
            columns,
            min(k, len(columns)),
            rng,
            group_codes,
            bool(summary.has_nan[columns].any()),
        )
        with configure_progress_bars(self.verbose):
            evidence = self._score(problem)
        self._set_ranking(evidence, problem, constant_columns=eligible[~varies])

        selected = self._select_at_fdr(evidence)
        self.support_ = np.zeros(matrix.shape[1], bool)
        self.support_[covariate_indices] = True
        self.support_[self.order_[:k] if selected is None else columns[selected]] = True
        return self

    def get_fdr_level(self) -> float | None:
        """Return the false discovery rate that the selection controls, or None if there is none."""
        return getattr(self, "fdr", None) if self.k is None else None

    def _create_generator(self) -> np.random.Generator:
        """Return a generator independent of `default_rng(random_state)`, which may have drawn X."""
        # Copy, so that a fit neither advances the caller's generator nor depends on earlier fits.
        seed_generator = np.random.default_rng(deepcopy(self.random_state))
        return np.random.default_rng(seed_generator.integers(2**63))

    def _validate_features(self, X: ArrayLike) -> Matrix:
        """Return X as a numeric array or a LazyMatrix, and record its feature count and names."""
        # A polars DataFrame or an Arrow table.
        if hasattr(X, "__arrow_c_stream__") and hasattr(X, "to_pandas"):
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame):
            for name, dtype in X.infer_objects().dtypes.items():
                if not pd.api.types.is_numeric_dtype(dtype):
                    raise ValueError(
                        f"Column {name!r} of X holds {dtype} values, not numbers. "
                        "Encode it or drop it first."
                    )
        is_lazy = isinstance(X, LazyMatrix)
        matrix = validate_data(
            self, X, skip_check_array=is_lazy, accept_sparse=True, ensure_all_finite=False
        )
        if matrix.shape[0] < self.min_rows:
            raise ValueError(
                f"{type(self).__name__} needs at least {self.min_rows} rows, "
                f"but X has {matrix.shape[0]} sample(s)."
            )
        if sparse.issparse(matrix):
            return wrap_sparse(matrix)
        return matrix.view(np.uint8) if matrix.dtype == bool else matrix

    def _validate_response(self, y: ArrayLike | None, n_rows: int) -> Response:
        name = type(self).__name__
        if y is None and ResponseKind.NONE not in self.responses:
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        response = read_response(y, n_rows, self.response)
        if response.kind not in self.responses:
            supported = " or ".join(kind for kind in ResponseKind if kind in self.responses)
            advice = " Use Sieve." if response.kind is ResponseKind.SURVIVAL else ""
            raise ValueError(f"{name} takes {supported}, not {response.kind}.{advice}")
        return response

    def _check_finite(
        self, matrix: Matrix, summary: ColumnSummary, covariate_indices: np.ndarray
    ) -> None:
        """Raise ValueError on infinity, and on NaN in a candidate unless `accepts_nan`."""
        names = getattr(self, "feature_names_in_", range(matrix.shape[1]))
        if summary.has_infinity.any():
            column = summary.has_infinity.argmax()
            raise ValueError(
                f"X contains infinity in row {np.isinf(matrix[:, column]).argmax()} of column "
                f"{names[column]!r}. Replace or drop such values first."
            )
        if self.accepts_nan:
            return
        has_nan = summary.has_nan.copy()
        has_nan[covariate_indices] = False
        if has_nan.any():
            column = has_nan.argmax()
            raise ValueError(
                f"X contains NaN in row {np.isnan(matrix[:, column]).argmax()} of column "
                f"{names[column]!r}. {type(self).__name__} needs complete data: impute or drop "
                "missing values, or use Sieve or MarginalTest, which test the observed values."
            )

    def _find_complete_rows(self, matrix: Matrix) -> np.ndarray:
        """Return the indices of the rows in which no covariate is NaN."""
        return np.flatnonzero(~np.isnan(matrix[:, self._get_covariate_indices()]).any(axis=1))

    def _report_dropped_rows(self, complete_count: int, row_count: int) -> None:
        """Warn of rows with a missing covariate, or raise ValueError if too few rows remain."""
        cause = f"{row_count - complete_count} of {row_count} rows have NaN in a given column"
        if complete_count < self.min_rows:
            raise ValueError(
                f"{cause}, but {type(self).__name__} needs at least {self.min_rows} complete rows."
            )
        warnings.warn(f"{cause}, and were dropped.", stacklevel=3)

    def _get_covariate_indices(self) -> np.ndarray:
        return np.empty(0, int)

    def _set_ranking(
        self, evidence: Evidence, problem: Problem, constant_columns: np.ndarray
    ) -> None:
        """Set `order_`, `scores_` and `pvalues_`. Remaining ties are broken at random."""
        scores, rng = evidence.scores, problem.rng
        if not np.isfinite(scores).all():
            raise FloatingPointError(f"{type(self).__name__} diverged: its scores are not finite.")
        keys = (rng.permutation(len(scores)), *reversed(evidence.tiebreaks), scores)
        ranking = problem.columns[np.lexsort(keys)[::-1]]
        self.order_ = np.concatenate([ranking, rng.permutation(constant_columns)])
        self.scores_ = np.full(self.n_features_in_, min(0.0, 2.0 * scores.min()), np.float64)
        self.scores_[problem.columns] = scores
        self.__dict__.pop("pvalues_", None)
        if evidence.pvalues is not None:
            self.pvalues_ = np.ones(self.n_features_in_)
            self.pvalues_[problem.columns] = evidence.pvalues

    def _select_at_fdr(self, evidence: Evidence) -> np.ndarray | None:
        """Return the mask of candidates selected at level `fdr`, or None to select the top k."""
        level = getattr(self, "fdr", None)
        if self.k is not None or level is None:
            return None
        if evidence.selected is not None:
            return evidence.selected
        # Imported here because scipy.stats takes half a second to load.
        from scipy.stats import false_discovery_control

        return false_discovery_control(evidence.pvalues) <= level

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.accepts_nan
        tags.target_tags.required = ResponseKind.NONE not in self.responses
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ConditionalSelector(Selector):
    """A selector that scores each column conditionally on the covariates in `given`.

    Parameters
    ----------
    given : columns of X, by name or index. They are always kept; `k` and `fdr` do not count them.
        `fit` drops the rows in which one of them is NaN.
    """

    given: Columns = None

    def _get_covariate_indices(self) -> np.ndarray:
        if self.given is None:
            return super()._get_covariate_indices()
        columns = [self.given] if isinstance(self.given, str | int | np.integer) else self.given
        return np.unique(np.array([self._resolve_column(column) for column in columns], int))

    def _resolve_column(self, column: str | int) -> int:
        feature_count = self.n_features_in_
        if not isinstance(column, str):
            if not -feature_count <= column < feature_count:
                raise ValueError(
                    f"given contains the index {column}, but X has {feature_count} feature(s)."
                )
            return column % feature_count
        if not hasattr(self, "feature_names_in_"):
            raise ValueError(
                f"given contains the name {column!r}, but X has no column names. "
                "Pass a DataFrame, or use column indices."
            )
        names = list(self.feature_names_in_)
        if column not in names:
            raise ValueError(
                f"given contains {column!r}, which is not in X. {format_suggestion(column, names)}"
            )
        return names.index(column)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # `transform` must accept the missing covariate values that `fit` accepts.
        tags.input_tags.allow_nan |= self.given is not None
        return tags
