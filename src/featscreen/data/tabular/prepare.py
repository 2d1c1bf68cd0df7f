"""Build PreparedData from a LoadRequest: read and join the files, then choose rows and features."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa

from featscreen.data.tabular import time_series
from featscreen.data.tabular.columns import ColumnType
from featscreen.data.tabular.count_detection import find_count_columns
from featscreen.data.tabular.counts import NormalizedCounts, RawCounts
from featscreen.data.tabular.events import find_event_column, read_survival_target
from featscreen.data.tabular.features import FeatureMatrix, build_features
from featscreen.data.tabular.groups import infer_groups, read_groups
from featscreen.data.tabular.joined_inputs import JoinedInputs
from featscreen.data.tabular.joining import UNMATCHED
from featscreen.data.tabular.matrices import count_missing, expand_matrix
from featscreen.data.tabular.prepared import PreparedData
from featscreen.data.tabular.readers.plink import mask_missing_status
from featscreen.data.tabular.readers.signatures import mask_read_counters
from featscreen.data.tabular.request import (
    InputError,
    LoadRequest,
    format_count,
    format_names,
)
from featscreen.data.tabular.sources import (
    Column,
    find_columns,
    require_column,
)
from featscreen.data.tabular.table import SAMPLE_ID

_EXCLUDED_TYPE_LABELS = {
    ColumnType.ID: "ids",
    ColumnType.ROW_NUMBER: "row numbers",
    ColumnType.DATE: "dates",
}


def prepare_data(request: LoadRequest) -> PreparedData:
    """Load the files of `request`. Raise InputError for an invalid file or option."""
    data = _Preparation(request).run()
    # Arrow's pool retains the memory of the parsed text, which the fit needs.
    pa.default_memory_pool().release_unused()
    return data


class _Preparation(JoinedInputs):
    """The tables of a request and the role of each named column. `run` builds the result."""

    def __init__(self, request: LoadRequest) -> None:
        super().__init__(request)
        # A target outside the data table takes precedence. A copy in the data table is excluded.
        target_sources = [*self.sources[1:], self.data]
        self.target = require_column(target_sources, request.target) if request.target else None
        self.covariates = self._find_columns(request.given)
        self.categorical = self._find_columns(request.categorical)
        self.kept = self._find_columns(request.keep)
        if self.target and self.target.source is not self.data:
            for copy in find_columns([self.data], self.target.name):
                self.messages.append(
                    f"Excluded {copy.name!r} of {self.data.table.file_name}: it duplicates the "
                    "target."
                )
        if self.target in self.covariates and not self.lags[0]:
            raise InputError(f"{request.target!r} cannot be both the target and given.")
        self.event_column: Column | None
        self.event_column, self.event_statuses = (
            find_event_column(target_sources, request.event) if request.event else (None, [])
        )
        if request.event and (not request.target or self.lags != range(1)):
            raise InputError("--event needs the follow-up time as --target, and takes no lags.")
        if self.event_column in (*self.covariates, *self.kept):
            raise InputError(f"The --event {request.event!r} cannot be given or a feature.")

    def run(self) -> PreparedData:
        y, times = self._read_target(), self.read_times()
        if times is None:
            times = self._detect_times(y)
        order = self.all_samples if times is None else times.argsort(kind="stable")
        horizon, (y, span) = self.lags[0], self._apply_horizon(y, order)
        used_rows = self._select_rows(
            order,
            None if y is None else y[order],
            None if times is None else times[order],
        )
        if span > 1 and not self.request.allows_overlap:
            used_rows, horizon = used_rows[::-span][::-1], 1
            self.messages.append(
                f"Kept one row in {span}, so that the targets do not overlap (--k uses all rows)."
            )
        samples = order[used_rows]
        if self.lags == range(1):
            feature_matrix = self._build_features(samples)
        else:
            feature_matrix = self._build_features(order).apply_lags(
                self.data.table.file_name, used_rows, self.lags
            )
        if not self.request.allows_lazy_matrix:
            feature_matrix = replace(feature_matrix, X=expand_matrix(feature_matrix.X))
        if y is not None:
            y = y[samples]
            self._require_two_values(y)
        raw_counts = self._find_raw_counts(feature_matrix)
        normalized = raw_counts.normalize(np.arange(len(samples)), y) if raw_counts else None
        if normalized:
            self._report_normalization(normalized)
        X = normalized.X if normalized else feature_matrix.X
        missing_counts = count_missing(X)
        self._report_missing_values(feature_matrix, missing_counts)
        if (annotations := self.data.table.feature_annotations) is not None:
            annotations = annotations.reindex(feature_matrix.table_columns).reset_index(drop=True)
        return PreparedData(
            file_name=self.data.table.file_name,
            X=cast(np.ndarray, X),
            has_missing_values=bool(missing_counts.any()),
            names=feature_matrix.names,
            covariate_indices=np.flatnonzero(feature_matrix.is_covariate),
            target=self.target.name if self.target else None,
            y=y,
            groups=self._read_groups(samples, y),
            times=None if times is None else pd.factorize(times[samples])[0],
            horizon=horizon,
            messages=list(dict.fromkeys(self.messages)),
            feature_sources=feature_matrix.sources,
            category_levels=feature_matrix.category_levels,
            feature_annotations=annotations,
            event=self.event_column.name if self.event_column else None,
            raw_counts=raw_counts,
            count_reference=normalized.reference if normalized else None,
            target_text=self.target.read_text(samples) if self.target else None,
        )

    def _is_categorical(self, column: Column) -> bool:
        return column in self.categorical or not column.is_numeric

    def _read_target(self) -> np.ndarray | None:
        if self.target is None:
            return None
        if self.event_column:
            return read_survival_target(
                self.target, self.event_column, self.event_statuses, self.all_samples, self.messages
            )
        if self._is_categorical(self.target):
            return self.target.read_labels(self.all_samples, self.messages)
        y = self.target.read_numbers(self.all_samples)
        if self.target.source.table.is_plink:
            return mask_missing_status(y, self.target.name, self.messages)
        return y

    def _apply_horizon(
        self, y: np.ndarray | None, order: np.ndarray
    ) -> tuple[np.ndarray | None, int]:
        """Return a FRED series' target over --horizon and its span, or else y and 1.

        The former also updates `self.lags`.
        """
        column, horizon = self.target, self.request.horizon
        if not (column and horizon) or column.source.table.transform_codes is None:
            return y, 1
        if y is None or y.dtype != float or np.isnan(y).all():
            return y, 1
        y, target = time_series.read_horizon_target(column, horizon)
        self.lags = time_series.shift_lags_to_origin(
            self.lags, column.source.rows[order] != UNMATCHED
        )
        self.messages.append(f"The target is {target.describe()}.")
        return y, target.span

    def _detect_times(self, y: np.ndarray | None) -> pd.Index | None:
        """Return the times of a series that the request does not declare, or None."""
        # A survival target is a structured array, and its `time` is a follow-up time.
        if y is not None and y.dtype.names:
            return None
        candidates = [
            column
            for column in time_series.list_time_columns(self.data)
            if column != self.target and column not in self.ignored
        ]
        column = self.time_column = time_series.detect_time_column(
            candidates, y, self.messages, has_groups=bool(self.request.group)
        )
        return time_series.read_times(self.data.table, column.index) if column else None

    def _select_rows(
        self, order: np.ndarray, y: np.ndarray | None, times: pd.Index | None
    ) -> np.ndarray:
        """Return the indices into `order` of the rows to use. y and `times` are in that order."""
        row_mask, is_included = np.ones(len(order), bool), self.is_included[order]
        if times is not None:
            row_mask = time_series.mask_time_range(times, self.request.start, self.request.end)
            if self.lags != range(1):
                time_series.require_even_spacing(self.data.table.file_name, times)
                if early_count := row_mask[: self.lags[-1]].sum():
                    self.messages.append(
                        f"Dropped {format_count(early_count, 'row')} with no lagged values."
                    )
                row_mask[: self.lags[-1]] = False
            if not row_mask.any():
                raise InputError("No row is left between --start and --end, or after the lags.")
        if self.target and y is not None:
            is_missing = pd.isna(y["time"] if self.event_column else y)
            if missing_count := np.sum(row_mask & is_missing):
                subject = "follow-up time or event status" if self.event_column else "target"
                self.messages.append(
                    f"Dropped {format_count(missing_count, 'row')} with no {subject}."
                )
            row_mask &= ~is_missing
            if not row_mask.any():
                raise InputError(f"The target {self.target.name!r} has no values.")
        if excluded_count := np.sum(row_mask & ~is_included):
            rows = format_count(excluded_count, "row")
            self.messages.append(f"Dropped {rows} that --ignore names or a labels file lacks.")
        row_mask &= is_included
        if not row_mask.any():
            raise InputError("No sample has a target and a row in every labels file.")
        row_mask = self._drop_incomplete_rows(order, row_mask)
        if times is not None:
            first, last = time_series.format_times(times[row_mask])[[0, -1]]
            self.messages.append(f"The rows are in time order, from {first} to {last}.")
        return np.flatnonzero(row_mask)

    def _drop_incomplete_rows(self, order: np.ndarray, row_mask: np.ndarray) -> np.ndarray:
        """Return `row_mask` without the rows in which a covariate or one of its lags is missing.

        An imputed covariate would leave part of its confounding unadjusted.
        """
        rows, incomplete_names = np.flatnonzero(row_mask), []
        is_complete = np.ones(len(rows), bool)
        for column in self.covariates:
            samples = order[np.subtract.outer(rows, self.lags)].ravel()
            if self._is_encoded(column):
                values = column.read_labels(samples, [])
            else:
                values = column.read_numbers(samples)
            is_missing = pd.isna(values).reshape(len(rows), -1).any(axis=1)
            if is_missing.all():
                raise InputError(
                    f"The given column {column.name!r} has no values in the rows that are used."
                )
            incomplete_names += [column.name] * bool(is_missing.any())
            is_complete &= ~is_missing
        if incomplete_names:
            names = format_names(incomplete_names)
            if not is_complete.any():
                raise InputError(f"No row has a value in all of the given columns {names}.")
            count = format_count(np.sum(~is_complete), "row")
            self.messages.append(f"Dropped {count} with a missing covariate, in {names}.")
        return np.isin(np.arange(len(order)), rows[is_complete])

    def _is_encoded(self, column: Column) -> bool:
        """Return whether `column` becomes indicators if it is a feature or a covariate."""
        is_id = column.type is ColumnType.ID and column not in self.kept
        return is_id or self._is_categorical(column)

    def _find_raw_counts(self, features: FeatureMatrix) -> RawCounts | None:
        """Return the features as RawCounts if they are to be normalized."""
        if self.request.counts == "yes" and self.lags != range(1):
            raise InputError("--counts yes cannot be combined with lags.")
        if self.request.counts == "no" or self.lags != range(1):
            return None
        kept_indices = [column.index for column in self.kept if column.source is self.data]
        is_candidate = ~np.isin(features.table_columns, [-1, *kept_indices])
        columns = find_count_columns(
            self.data.table,
            features,
            np.flatnonzero(is_candidate),
            self.messages,
            is_declared=self.request.counts == "yes",
        )
        return RawCounts(features.X, features.names, columns) if len(columns) else None

    def _report_normalization(self, normalized: NormalizedCounts) -> None:
        size_factors = normalized.size_factors
        self.messages.append(
            f"Normalized each count to log2(1 + count / size factor). The size factors range from "
            f"{np.nanmin(size_factors):.2g} to {np.nanmax(size_factors):.2g}."
        )
        if normalized.retained_fraction < 1:
            self.messages.append(
                "Sequencing depth is associated with the target, so the counts were first thinned "
                f"at random to a common depth, which keeps {normalized.retained_fraction:.0%} of "
                "the reads."
            )
        if empty_count := np.isnan(size_factors).sum():
            self.messages.append(
                f"The counts of {format_count(empty_count, 'row')} with no reads are missing."
            )

    @cached_property
    def _reserved_columns(self) -> list[Column]:
        """The data columns with another role: id, group, time, target or ignored."""
        request = self.request
        names = [
            *self.join_columns,
            request.id,
            request.group,
            self.time_column.name if self.time_column else request.time,
            self.event_column.name if self.event_column else None,
            *(ignored.name for ignored in self.ignored),
        ]
        # Lags of the target are features, unless the target comes from the labels file, whose dates
        # may be aligned differently.
        if not (self.lags[-1] and self.target and self.target.source is self.data):
            names.append(request.target)
        return [column for name in names if name for column in find_columns([self.data], name)]

    def _build_features(self, samples: np.ndarray) -> FeatureMatrix:
        data, keep = self.data, self.kept
        is_numeric = ~mask_read_counters(data.table.names)
        requested_names = [column.name for column in (*self.covariates, *keep)]
        if len(counters := data.table.names[~is_numeric].difference(requested_names, sort=False)):
            self.messages.append(
                f"Excluded as counts of unassigned reads: {format_names(counters)}."
            )
        extra_columns: dict[Column, bool] = {}
        excluded_names: dict[ColumnType, list[str]] = {
            column_type: [] for column_type in _EXCLUDED_TYPE_LABELS
        }
        special_columns = [*(Column(data, index) for index in data.column_types), *self.categorical]
        for column in dict.fromkeys(
            [*special_columns, *self._reserved_columns, *self.covariates, *keep]
        ):
            is_in_data, is_requested = (
                column.source is data,
                column in self.covariates or column in keep,
            )
            if is_in_data:
                is_numeric[column.index] = False
            if not is_requested and (column in self._reserved_columns or not is_in_data):
                continue
            if (
                not is_requested
                and column.type in excluded_names
                and column not in self.categorical
            ):
                excluded_names[column.type] += [column.name] * (column.name != SAMPLE_ID)
            elif self._is_encoded(column):
                extra_columns[column] = True
            elif is_in_data:
                is_numeric[column.index] = True
            else:
                extra_columns[column] = False
        if self.target in keep:
            raise InputError(f"{self.request.target!r} cannot be both the target and a feature.")
        for column_type, names in excluded_names.items():
            if names:
                self.messages.append(
                    f"Excluded as {_EXCLUDED_TYPE_LABELS[column_type]}: {format_names(names)}."
                )
        numeric_columns = np.flatnonzero(is_numeric)
        return build_features(
            data,
            samples,
            numeric_columns,
            extra_columns,
            self.covariates,
            self.target,
            self.messages,
        )

    def _require_two_values(self, y: np.ndarray) -> None:
        if self.event_column:
            if not y["event"].any():
                raise InputError(f"Every row is censored: {self.event_column.name!r} has no event.")
        elif self.target and len(values := pd.unique(y)) < 2:
            value = repr(values[0]) if y.dtype == object else f"{values[0]:g}"
            raise InputError(
                f"The target {self.target.name!r} has only one class or value, {value}, "
                "so no feature can explain it."
            )

    def _report_missing_values(
        self, feature_matrix: FeatureMatrix, missing_counts: np.ndarray
    ) -> None:
        is_empty = missing_counts == len(feature_matrix.X)
        if is_empty.any():
            names = format_names(feature_matrix.names[is_empty])
            self.messages.append(f"These features have no values and rank last: {names}.")
        if count := missing_counts[~is_empty].sum():
            columns = format_count(np.sum(missing_counts[~is_empty] > 0), "feature")
            self.messages.append(f"Found {format_count(count, 'missing value')} in {columns}.")

    def _read_groups(self, samples: np.ndarray, y: np.ndarray | None) -> np.ndarray | None:
        """Return the group code of each of `samples`, from --group or repeated ids, or None."""
        if self.request.group:
            return read_groups(require_column(self.sources, self.request.group), samples)
        roles = (self.target, self.event_column, self.time_column)
        excluded = [*self.ignored, *self.kept, *filter(None, roles)]
        # An id that is given still groups the rows, but any other covariate is no subject id.
        excluded += [column for column in self.covariates if column.type is not ColumnType.ID]
        return infer_groups(self.sources, samples, y, excluded, self.messages)
