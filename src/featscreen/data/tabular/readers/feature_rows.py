"""Column roles in a table with features in rows: feature names, annotations and samples."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.tabular.columns import is_consecutive, is_id_name
from featscreen.data.tabular.request import InputError, format_count, format_names
from featscreen.data.tabular.table import find_symbol_column

_COORDINATE_NAME = re.compile(
    r"(?i)#?(chr|chrom|chromosome|seqnames?|strand|(gene|transcript|effective|row)?[ _.]?"
    r"(start|end|stop|length|width|pos|position|gc|m/?z|rt|retention[ _.]time))"
)
_GENE_ID_NAME = re.compile(r"(?i)gene_?id|entrez.*")
_MISSING_NAMES = ("", "NA", "na", "N/A", "-", "---")


@dataclass(frozen=True)
class FeatureRows:
    """`names` belong to the row indices `rows`.

    `annotations` is indexed by column of the transposed table, where column 0 is the sample id.
    """

    names: np.ndarray
    rows: np.ndarray
    sample_columns: np.ndarray
    annotations: pd.DataFrame | None


def find_feature_rows(
    file_name: str,
    header: np.ndarray,
    is_text: np.ndarray,
    get_column: Callable[[int], np.ndarray],
    feature_id: str | None,
    messages: list[str],
    annotation_count: int = 0,
) -> FeatureRows:
    """Find the features and samples of a table whose text columns are marked by `is_text`.

    The column `feature_id` names the features, by default the first text column of identifiers. A
    row with no name there is named by another identifier. `annotation_count` is the number of
    leading annotation columns if the format specifies it; the first of them is then the default.
    """
    is_annotation = (
        np.arange(len(header)) < annotation_count
        if annotation_count
        else _mask_annotations(header, is_text, get_column(0))
    )
    columns = {
        index: pd.Series(get_column(index), dtype=str).replace(_MISSING_NAMES, np.nan)
        for index in np.flatnonzero(is_annotation).tolist()
    }
    id_columns = [
        index
        for index, values in columns.items()
        if 2 * values.nunique() > values.count() and not _COORDINATE_NAME.fullmatch(header[index])
    ]
    if feature_id is None:
        text_id_columns = [index for index in id_columns if is_text[index]]
        name_column = 0 if annotation_count else [*text_id_columns, *id_columns, *columns][0]
    elif feature_id in header:
        name_column = list(header).index(feature_id)
        is_annotation[name_column] = True
    else:
        hint = format_suggestion(feature_id, header)
        raise InputError(f"There is no column {feature_id!r} in {file_name}. {hint}")
    other_id_columns = [index for index in id_columns if index != name_column and header[index]]
    names = pd.Series(get_column(name_column), dtype=str)
    for index in other_id_columns:
        is_replaced = names.isin(_MISSING_NAMES) & columns[index].notna()
        names = names.mask(is_replaced, columns[index])
        if is_replaced.any():
            features = format_count(is_replaced.sum(), "feature")
            messages.append(
                f"Named {features} with no {header[name_column]!r} by {header[index]!r}."
            )
    rows = np.flatnonzero(names != "")

    messages.append(f"Read each row of {file_name} as a feature.")
    if excluded := [header[index] for index in columns if index != name_column and header[index]]:
        messages.append(
            f"Excluded {format_names(excluded)}, which describe the features. "
            f"Column {name_column + 1} names them (see --feature-id)."
        )
    if unnamed_count := len(names) - len(rows):
        messages.append(f"Excluded {format_count(unnamed_count, 'row')} with no feature name.")

    annotations = {}
    # GTEx and GenePattern put the symbols in the Description column of a GCT file.
    is_gct_description = annotation_count == 2 and header[1].lower() == "description"
    symbol_column = 1 if is_gct_description else find_symbol_column(header)
    if symbol_column != name_column and symbol_column in columns:
        annotations["symbol"] = columns[symbol_column]
    for index in other_id_columns[:1]:
        if index != symbol_column and (symbol_column == name_column or index < name_column):
            annotations["feature_id"] = columns[index]
    return FeatureRows(
        names.to_numpy(object)[rows],
        rows,
        np.flatnonzero(~is_annotation),
        pd.DataFrame(annotations).iloc[rows].set_axis(range(1, len(rows) + 1))
        if annotations
        else None,
    )


def _mask_annotations(
    header: np.ndarray, is_text: np.ndarray, first_column: np.ndarray
) -> np.ndarray:
    """Return a mask of the columns that describe the features, and so are not samples."""
    is_id = np.array([bool(is_id_name(name) or _GENE_ID_NAME.fullmatch(name)) for name in header])
    is_annotation = is_text | [
        bool(not name or _COORDINATE_NAME.fullmatch(name)) for name in header
    ]
    # If most names look like ids, as ID_01 does, they are sample ids.
    if 2 * is_id.sum() <= len(header):
        is_annotation |= is_id
    if 2 * (first_text_column := np.argmax(is_text)) < len(header):
        is_annotation[: first_text_column + 1] = True
    is_annotation[0] |= is_consecutive(pd.to_numeric(first_column, errors="coerce"))
    return is_annotation
