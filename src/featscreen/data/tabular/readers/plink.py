"""PLINK's files: .bed genotypes, and the conventions of phenotype and covariate files."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from featscreen.data.tabular import limits
from featscreen.data.tabular.matrices import expand_matrix
from featscreen.data.tabular.numbers import BLANK, NUMBER
from featscreen.data.tabular.readers.arrays import build_matrix_table
from featscreen.data.tabular.readers.cells import CellGrid
from featscreen.data.tabular.readers.delimited import PLINK_HEADER, open_text
from featscreen.data.tabular.request import InputError, ReadOptions, format_count, format_names
from featscreen.data.tabular.table import Table
from featscreen.stats.lazy_matrix import LazyMatrix
from featscreen.stats.packed_genotypes import PackedGenotypes

MISSING_PHENOTYPE = -9
# A .bed file starts with these bytes, and then with 1 if each variant's genotypes are consecutive.
_BED_SIGNATURE = b"\x6c\x1b"
_FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX")


def read_bed(path: Path, read_options: ReadOptions) -> Table:
    """Read the count of each variant's first allele, with sex and phenotype from the .fam file."""
    bim, fam = (_read_index_file(path, suffix, read_options) for suffix in (".bim", ".fam"))
    limits.check_dimensions(path.name, len(fam), len(bim))
    X = _map_genotypes(path, len(fam), len(bim))
    names = bim[1].where(bim[1] != ".", bim[0] + ":" + bim[3]).tolist()
    phenotype = pd.to_numeric(fam[5], errors="coerce").replace(MISSING_PHENOTYPE, np.nan)
    if phenotype.dropna().isin([0, 1, 2]).all():
        case_code = 2 if (phenotype == 2).any() else 1
        phenotype = phenotype.map({case_code - 1: "control", case_code: "case"})
    sex = fam[4].map({"1": "male", "2": "female"})
    samples = pd.DataFrame({"FID": fam[0], "IID": fam[1], "sex": sex, "phenotype": phenotype})
    variants = pd.DataFrame(
        {
            "chromosome": bim[0],
            "position": pd.to_numeric(bim[3]).astype("Int64"),
            "effect_allele": bim[4],
            "other_allele": bim[5],
        }
    )
    return replace(
        build_matrix_table(path.name, X, names, None),
        annotations=replace(Table.from_frame(path.name, samples), is_plink=True),
        feature_annotations=variants,
    )


def make_column_names(
    file_name: str, cells: CellGrid, read_options: ReadOptions, messages: list[str]
) -> list[str] | None:
    """Return the column names of a PLINK file with no header, or None for any other file.

    The values are numbered as PLINK 2 does: PC1 in an .eigenvec file, COVAR1 if `file_name`
    contains "cov", and otherwise PHENO1.
    """
    first_row = cells.get_row(0)
    column_count = 1 + np.flatnonzero((cells.kinds != BLANK).any(axis=0))[-1]
    if PLINK_HEADER.match(" ".join(first_row[:2]) + " ") or column_count < 2:
        return None
    id_names = list(_FAM_COLUMNS[:2] if column_count > 2 else ["IID"])
    ids = cells.get_column(len(id_names) - 1)
    # The first sample may be absent from the .fam file. Its values then show that it is data.
    has_values = (cells.kinds[0, len(id_names) : column_count] != BLANK).all() and (
        cells.kinds[0] == NUMBER
    ).any()
    is_data = ids[0] in read_options.plink_ids or has_values
    if file_name.lower().endswith(".fam"):
        id_names = list(_FAM_COLUMNS)
    elif not is_data or read_options.plink_ids.isdisjoint(ids) or first_row[0].startswith("#"):
        return None
    prefix = "COVAR" if re.search("(?i)cov", file_name) else "PHENO"
    prefix = "PC" if ".eigenvec" in file_name.lower() else prefix
    names = [f"{prefix}{index + 1}" for index in range(column_count - len(id_names))]
    messages.append(
        f"{file_name} has no header, so its columns after the ids are {format_names(names)}."
    )
    return id_names + names


def apply_conventions(table: Table, read_options: ReadOptions) -> Table:
    """Return `table` with -9 as a missing value, if it has PLINK's id columns."""
    if table.is_text is None:
        return table
    upper_names = table.names.str.upper()
    names = table.names.where(
        ~upper_names.isin(["FID", "IID", "#FID", "#IID"]), upper_names.str.removeprefix("#")
    )
    if "IID" in names and ("FID" in names or "#IID" in upper_names or read_options.plink_ids):
        return replace(table, names=names, is_plink=True).mask_missing_codes(MISSING_PHENOTYPE)
    if read_options.plink_ids and (table.X == MISSING_PHENOTYPE).any():
        table.messages.append(
            f"{table.file_name} has no column IID, so -9 is a number; if it is PLINK's code for a "
            "missing value, name the column of ids IID."
        )
    return table


def mask_missing_status(y: np.ndarray, name: str, messages: list[str]) -> np.ndarray:
    """Return the phenotype `y` with 0 as NaN, if it is coded 0 (missing), 1 (control), 2 (case)."""
    if set(y[~np.isnan(y)]) != {0, 1, 2}:
        return y
    messages.append(
        f"Read 0 as missing in {format_count(np.sum(y == 0), 'row')} of {name!r}, as PLINK does "
        "for a case/control status (pass it to --categorical if 0 is a class)."
    )
    return np.where(y == 0, np.nan, y)


def _map_genotypes(path: Path, sample_count: int, variant_count: int) -> LazyMatrix:
    """Return the genotypes of a memory-mapped .bed file, which stay packed."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    header, data = bytes(data[:3]), data[3:]
    if header not in (_BED_SIGNATURE + b"\0", _BED_SIGNATURE + b"\1"):
        raise InputError(f"{path.name} is not a PLINK 1 genotype file: its first bytes are wrong.")
    is_variant_major = header[2]
    row_count, column_count = (sample_count, variant_count)[:: 1 if is_variant_major else -1]
    if len(data) != (expected_size := column_count * -(-row_count // 4)):
        raise InputError(
            f"{path.name} has {len(data):,} bytes of genotypes, but {sample_count:,} samples and "
            f"{variant_count:,} variants take {expected_size:,}. Is it complete, and are the .fam "
            "and .bim files its own?"
        )
    X = LazyMatrix(PackedGenotypes(data.reshape(column_count, -1), np.arange(row_count)))
    return X if is_variant_major else LazyMatrix(expand_matrix(X).T)


def _read_index_file(bed_path: Path, suffix: str, read_options: ReadOptions) -> pd.DataFrame:
    """Read the .bim or .fam file as text. Any whitespace separates its fields."""
    if not (path := bed_path.with_suffix(suffix)).is_file():
        raise InputError(f"{bed_path.name} needs {path.name} beside it.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    with open_text(path, read_options, []) as text:
        frame = pd.read_csv(
            text, sep=r"\s+", header=None, dtype=str, na_filter=False, quoting=csv.QUOTE_NONE
        )
    if frame.shape[1] < 6 or (frame[5] == "").any():
        raise InputError(f"Each row of {path.name} must have six fields.")
    return frame
