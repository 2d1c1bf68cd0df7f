"""The covariance of the noise between rows, fitted to residuals, as a map that whitens them.

Every array has the rows on its last axis.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import minimize_scalar

from featscreen.stats.autoregression import compute_innovations, fit_autoregression
from featscreen.stats.grouping import Grouping
from featscreen.stats.linalg import compute_orthonormal_basis, project_out
from featscreen.stats.row_structure import RowStructure

LOG_RATIO_BOUNDS = (-9.0, 9.0)
# The likelihood-ratio statistic from which a dependence is modelled. It is low because ignoring a
# weak one inflates the error rate, while modelling an absent one costs little power.
MIN_LIKELIHOOD_RATIO, MIN_APPROXIMATE_LIKELIHOOD_RATIO = 1.0, 4.0


class _LinearMap(Protocol):
    def apply(self, values: np.ndarray) -> np.ndarray: ...

    def apply_transpose(self, values: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class RowCovariance:
    """A linear map of the rows under which the noise is uncorrelated. The default is the identity.

    The map keeps float32, costs O(n) per vector, and may return fewer rows than it takes.
    """

    maps: tuple[_LinearMap, ...] = ()

    @property
    def is_identity(self) -> bool:
        return not self.maps

    def whiten(self, values: np.ndarray) -> np.ndarray:
        for linear_map in self.maps:
            values = linear_map.apply(values)
        return np.ascontiguousarray(values)

    def apply_transpose(self, values: np.ndarray) -> np.ndarray:
        """Return the rows v for which `x @ v.T == whiten(x) @ values.T` for every x."""
        for linear_map in reversed(self.maps):
            values = linear_map.apply_transpose(values)
        return np.ascontiguousarray(values)

    def count_correlated_groups(self) -> float:
        """Return the number of groups of two or more correlated rows; infinity for a series."""
        match self.maps:
            case ():
                return 0
            case (_RandomIntercept(grouping),):
                return int(np.count_nonzero(grouping.sizes > 1))
        return np.inf

    def factor_norm(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (d, A, B) for which `whiten(x)**2 @ weights == x**2 @ d - (x @ A) @ (x @ B)`.

        A and B have `count_correlated_groups()` columns, which must be finite.
        """
        if self.is_identity:
            return weights, np.empty((len(weights), 0)), np.empty((len(weights), 0))
        (intercept,) = self.maps
        assert isinstance(intercept, _RandomIntercept)
        codes, sizes = intercept.grouping.codes, intercept.grouping.sizes
        shrinkages, is_member = (
            intercept.shrinkages[codes],
            codes[:, None] == np.flatnonzero(sizes > 1),
        )
        left = is_member * (shrinkages / sizes[codes])[:, None]
        right = is_member * 2 * weights[:, None] - left * (weights @ is_member)
        return np.where(sizes[codes] > 1, 1, 1 - shrinkages) ** 2 * weights, left, right


def fit_row_covariance(
    structure: RowStructure, residuals: np.ndarray, design: np.ndarray | None = None
) -> RowCovariance:
    """Fit the noise covariance to the (n,) or (d, n) `residuals` of a model on the (q, n) `design`.

    Groups get a random intercept, by REML, and a series gets an autoregression. If the target is
    constant within groups, the map returns one mean per group. An intercept is always assumed.
    """
    maps: list[_LinearMap] = []
    residuals = np.atleast_2d(residuals).astype(np.float64)
    if structure.groups is not None:
        grouping = Grouping(structure.groups)
        if structure.is_target_constant:
            return RowCovariance((_GroupMeans(grouping),))
        ratio, statistic = fit_variance_ratio(grouping, residuals, design)
        if statistic >= (
            MIN_APPROXIMATE_LIKELIHOOD_RATIO if structure.is_approximate else MIN_LIKELIHOOD_RATIO
        ):
            maps.append(_RandomIntercept(grouping, 1 - 1 / np.sqrt(1 + ratio * grouping.sizes)))
        if structure.is_serial:
            maps.append(_Permutation(np.argsort(structure.groups, kind="stable")))
    if structure.is_serial:
        series = project_out(residuals.T, _compute_design_basis(design, residuals.shape[1])).T
        series = RowCovariance(tuple(maps)).whiten(series)
        lags = fit_autoregression(series, first_lag_penalty=MIN_LIKELIHOOD_RATIO)
        maps += build_serial_covariance(lags, structure.step_variances).maps
    return RowCovariance(tuple(maps))


def build_serial_covariance(lags: np.ndarray, step_variances: np.ndarray | None) -> RowCovariance:
    """Return the map to the innovations of an autoregression, which drops `len(lags)` rows."""
    if not len(lags):
        return RowCovariance()
    weights = None
    if step_variances is not None and step_variances.max() > 1:
        # After an infinite gap, an AR(1) innovation has this multiple of its usual variance.
        squared_sum = min(lags.sum() ** 2, 0.999)
        limit = (1 + squared_sum) / (1 - squared_sum)
        weights = 1 / np.sqrt(step_variances[len(lags) :].clip(max=limit))
    return RowCovariance((_Autoregression(lags, weights),))


def fit_variance_ratio(
    grouping: Grouping, residuals: np.ndarray, design: np.ndarray | None = None
) -> tuple[float, float]:
    """Return the REML ratio of the variances between and within groups, and its LR statistic."""
    response_count, row_count = residuals.shape
    basis = _compute_design_basis(design, row_count)
    rank = basis.shape[1]
    columns = np.hstack([basis, project_out(residuals.T, basis)])
    if rank >= row_count or (total := np.square(columns[:, rank:]).sum()) < 1e-20:
        return 0.0, 0.0
    means, centered = grouping.compute_means(columns), grouping.subtract_means(columns)
    within = centered.T @ centered

    def compute_deviance(log_ratio: float) -> float:
        variances = 1 + np.exp(log_ratio) * grouping.sizes
        gram = within + (means.T * (grouping.sizes / variances)) @ means
        information, products = gram[:rank, :rank], gram[:rank, rank:]
        squares = gram[rank:, rank:].trace() - np.sum(
            products * np.linalg.solve(information, products)
        )
        return response_count * (
            (row_count - rank) * np.log(max(squares / total, 1e-300))
            + np.log(variances).sum()
            + np.linalg.slogdet(information)[1]
        )

    result = minimize_scalar(compute_deviance, bounds=LOG_RATIO_BOUNDS, options={"xatol": 0.01})
    return float(np.exp(result.x)), max(-float(result.fun), 0.0)


def _compute_design_basis(design: np.ndarray | None, row_count: int) -> np.ndarray:
    intercept = np.ones((1, row_count))
    columns = (intercept if design is None else np.vstack([intercept, design])).T
    return compute_orthonormal_basis(columns, 1e-6)


@dataclass(frozen=True, eq=False)
class _RandomIntercept:
    """Subtracts the fraction `shrinkages[g]` of its mean from each group g. It is symmetric."""

    grouping: Grouping
    shrinkages: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        offsets = self.grouping.compute_means(values.T).T * self.shrinkages.astype(values.dtype)
        return values - offsets.take(self.grouping.codes, axis=-1)

    apply_transpose = apply


@dataclass(frozen=True, eq=False)
class _GroupMeans:
    grouping: Grouping

    def apply(self, values: np.ndarray) -> np.ndarray:
        return self.grouping.compute_means(values.T).T

    def apply_transpose(self, values: np.ndarray) -> np.ndarray:
        scaled = values / self.grouping.sizes.astype(values.dtype)
        return scaled.take(self.grouping.codes, axis=-1)


@dataclass(frozen=True, eq=False)
class _Permutation:
    order: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return values.take(self.order, axis=-1)

    def apply_transpose(self, values: np.ndarray) -> np.ndarray:
        return values.take(np.argsort(self.order), axis=-1)


@dataclass(frozen=True, eq=False)
class _Autoregression:
    lags: np.ndarray
    weights: np.ndarray | None

    def apply(self, values: np.ndarray) -> np.ndarray:
        return self._apply_weights(self._apply_filter(values))

    def apply_transpose(self, values: np.ndarray) -> np.ndarray:
        widths = [(0, 0)] * (values.ndim - 1) + [(len(self.lags),) * 2]
        padded = np.pad(self._apply_weights(values), widths)
        return self._apply_filter(padded[..., ::-1])[..., ::-1]

    def _apply_filter(self, values: np.ndarray) -> np.ndarray:
        return compute_innovations(values, self.lags)[..., len(self.lags) :]

    def _apply_weights(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights.astype(values.dtype)
