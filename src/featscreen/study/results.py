"""The results table and its run record, which together are the input of a report."""

from math import inf
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa

from featscreen.study.config import ScaleName
from featscreen.study.schema import StrictModel
from featscreen.study.spec import Cell, Study
from featscreen.study.store import RESULTS, read_table


class DataRecord(StrictModel):
    """A data set that the studies use. If it is unavailable, `problem` is the error message."""

    title: str
    credit: str
    checksum: str
    problem: str | None = None
    rows: int | None = None
    columns: int | None = None
    classes: int | None = None


class CellRecord(StrictModel):
    """A cell of a study, and how many of its replicates were run."""

    study: str
    experiment: str
    cell: Cell
    status: Literal["run", "left out", "no data"]
    replicates: int


class MethodRecord(StrictModel):
    """A method that ran: its techniques, and the CPU time of its jobs including startup."""

    study: str
    method: str
    based_on: list[str]
    job_seconds: float


class RunRecord(StrictModel):
    """The metadata of a results table. Field names, here and in nested models, are stored keys."""

    scale: ScaleName
    seed: int
    k_grid: list[int]
    studies: dict[str, Study]
    cells: list[CellRecord]
    methods: list[MethodRecord]
    data: dict[str, DataRecord]
    # The git commit, with "-dirty" if tracked files had changed; None outside a checkout.
    commit: str | None
    # Every version of each library, and every processor, that some job used.
    versions: dict[str, list[str]]
    processors: list[str]


def read_results(path: str | Path) -> tuple[pd.DataFrame, RunRecord]:
    """Return a results table and its run record, with import paths migrated to their current form.

    Raises StudyError if the file is damaged or has an unknown format version.
    """
    table, metadata = read_table(Path(path), RESULTS)
    return to_frame(table), RunRecord.validate_input(metadata, str(path))


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Convert a table of the RESULTS schema, keeping `k` as a nullable integer."""
    return table.to_pandas().astype({"k": "Int32"})


def compute_differences(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Outer-join two results tables, and return the absolute `difference` of each row's values.

    The difference is infinite for a row that only one table has.
    """
    keys = [name for name in RESULTS.names if name not in ("value", "seconds", "reason")]
    joined = pd.merge(first, second, how="outer", on=keys, indicator="origin")
    distances = (joined["value_x"] - joined["value_y"]).abs().fillna(0)
    return joined[keys].assign(difference=distances.where(joined["origin"] == "both", inf))
