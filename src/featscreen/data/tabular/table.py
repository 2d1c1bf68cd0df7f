"""The parsed table of one file, with samples in rows, before columns are assigned roles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featscreen.data.tabular import numbers
from featscreen.data.tabular.request import InputError, format_count, format_names

# The name given to an unnamed first column, such as R's row names or a pandas index.
ROW_NAMES = "(row names)"
# The name given to sample ids that a format stores separately from its columns.
SAMPLE_ID = "sample id"

_SYMBOL_NAME = re.compile(
    r"(?i)((gene|hugo|hgnc|mgi)[ _.]?)?symbols?|((external_)?gene[ _.]?|feature_)names?"
)


@dataclass(frozen=True)
class Table:
    """X has shape (n, p), with NaN for every non-numeric cell.

    `is_text` marks the cells that are neither numeric nor missing. It is None for a purely numeric
    matrix, whose columns are all features and whose per-sample metadata are in `annotations`.
    Such a matrix may be a LazyMatrix.
    """

    file_name: str
    names: pd.Index
    X: np.ndarray
    is_text: np.ndarray | None = None
    read_text: Callable[[int], np.ndarray] | None = None
    # Formats the position in the file of a (row, column), if it differs from the row index.
    format_position: Callable[[int, int], str] | None = None
    annotations: Table | None = None
    # Indexed by column index. See PreparedData.feature_annotations for its columns.
    feature_annotations: pd.DataFrame | None = None
    # Builds the table for the case that the file has features in rows.
    transpose: Callable[[], Table] | None = None
    is_transposed: bool = False
    # Whether the table has PLINK's id columns and phenotype coding.
    is_plink: bool = False
    # The transformation code of each column, for FRED-MD and FRED-QD files.
    transform_codes: np.ndarray | None = None
    # The columns that the file declares as categorical.
    categorical_columns: frozenset[int] = frozenset()
    messages: list[str] = field(default_factory=list)

    @classmethod
    def from_frame(cls, file_name: str, frame: pd.DataFrame) -> Self:
        messages: list[str] = []
        X, is_text = np.empty(frame.shape), np.zeros(frame.shape, bool)
        is_numeric = np.array(
            [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes], bool
        )
        X[:, is_numeric] = frame.iloc[:, is_numeric].to_numpy(np.float64, na_value=np.nan)
        is_text[np.isinf(X) & is_numeric] = True

        def read_text(column: int) -> np.ndarray:
            return frame.iloc[:, column].astype(str).fillna("").str.strip().to_numpy(object)

        for column in np.flatnonzero(~is_numeric).tolist():
            text = pa.array(read_text(column), pa.string())
            X[:, column], kinds = numbers.parse_cells(text, ".", np.zeros(len(text), bool))
            is_text[:, column] = kinds == numbers.TEXT
        # R's NA is a signaling NaN, for which NumPy's arithmetic issues warnings.
        X[is_text | np.isnan(X)] = np.nan
        categorical_columns = frozenset(np.flatnonzero(frame.dtypes == "category").tolist())
        names = deduplicate_names(map(str, frame.columns), messages)
        return cls(
            file_name,
            names,
            X,
            is_text,
            read_text,
            categorical_columns=categorical_columns,
            messages=messages,
        )

    def get_text(self, column: int) -> np.ndarray:
        """Return `column` as the strings in the file, with "" for a blank cell."""
        if self.read_text:
            return self.read_text(column)
        return pd.Series(self.X[:, column]).astype(str).fillna("").to_numpy(object)

    def mask_missing_codes(self, *codes: float) -> Self:
        """Return the table with the numbers `codes` as missing values, and report their count."""
        is_missing = np.isin(self.X, codes)
        if not is_missing.any():
            return self
        listing = " or ".join(f"{code:g}" for code in codes)
        count = format_count(int(is_missing.sum()), "cell")
        return replace(
            self,
            X=np.where(is_missing, np.nan, self.X),
            read_text=lambda column: np.where(is_missing[:, column], "", self.get_text(column)),
            messages=[*self.messages, f"Read {listing} as missing in {count} of {self.file_name}."],
        )

    def format_location(self, row: int, column: int) -> str:
        if self.format_position:
            return f"{self.format_position(row, column)} of {self.file_name}"
        return f"sample {row + 1}, column {self.names[column]!r} of {self.file_name}"

    def find_column(self, name: str) -> int | None:
        """Return the index of the only column `name`, or None.

        If there is no exact match, case, whitespace, underscores and a leading # are ignored.
        """
        name = unicodedata.normalize("NFC", name.strip())
        matches = np.flatnonzero(self.names == name)
        if not len(matches):
            matches = np.flatnonzero(
                self._normalized_names == _normalize_names(pd.Index([name]))[0]
            )
        return int(matches[0]) if len(matches) == 1 else None

    def has_duplicate_name(self, column: int) -> bool:
        """Return whether a later column of the file has the same name as `column`."""
        return bool((self.names == _format_duplicate_name(self.names[column], 2)).any())

    @cached_property
    def _normalized_names(self) -> pd.Index:
        return _normalize_names(self.names)


def make_default_names(column_count: int) -> pd.Index:
    """Return x0, x1, ... (scikit-learn's default names) without creating Python strings."""
    digits = pc.cast(pa.array(np.arange(column_count)), pa.string())
    return pd.Index(pc.binary_join_element_wise("x", digits, "").to_pandas())


def deduplicate_names(names: Iterable[str], messages: list[str]) -> pd.Index:
    """Normalize names to one line and number duplicates: a second TP53 becomes "TP53 (2)"."""
    normalized = [
        unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", name.strip())) for name in names
    ]
    if len(used_names := set(normalized)) == len(normalized):
        return pd.Index(normalized, str)
    occurrences: Counter[str] = Counter()
    renamed = []
    for index, name in enumerate(normalized):
        occurrences[name] += 1
        if occurrences[name] > 1:
            while _format_duplicate_name(name, occurrences[name]) in used_names:
                occurrences[name] += 1
            normalized[index] = _format_duplicate_name(name, occurrences[name])
            renamed.append(normalized[index])
    messages.append(
        f"Numbered {format_count(len(renamed), 'duplicate name')}: {format_names(renamed)}."
    )
    return pd.Index(normalized, str)


def find_symbol_column(names: Iterable[object]) -> int | None:
    """Return the index of the first of `names` that denotes gene symbols, or None."""
    return next(
        (index for index, name in enumerate(names) if _SYMBOL_NAME.fullmatch(str(name))), None
    )


def require_rows(file_name: str, row_count: int) -> None:
    if not row_count:
        raise InputError(f"{file_name} has a header but no rows of data.")


def _format_duplicate_name(name: str, number: int) -> str:
    return f"{name} ({number})"


def _normalize_names(names: pd.Index) -> pd.Index:
    return names.str.lower().str.replace(r"^#|[\s_]+", "", regex=True)
