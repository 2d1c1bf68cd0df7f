"""Options for loading a user's data, and the error type and formatting for messages about them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

MAX_LISTED_NAMES = 4


class InputError(ValueError):
    """An invalid file or option. The message tells the user how to correct it."""


@dataclass(frozen=True)
class ReadOptions:
    """Parser options. An option that is None is inferred from the file.

    The last three fields are derived from the LoadRequest. `column_names` are the requested
    columns, which identify the header row, sheet or R object. `plink_ids` are the IIDs of the
    PLINK data to which a labels file is joined.
    """

    encoding: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    layer: str | None = None
    sample_ids: Path | None = None
    feature_names: Path | None = None
    feature_id: str | None = None
    object_name: str | None = None
    column_names: frozenset[str] = frozenset()
    is_labels: bool = False
    plink_ids: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LoadRequest:
    """The input files and the role of each named column. See docs/reference.md for each field."""

    file: Path
    target: str | None = None
    labels: tuple[Path, ...] = ()
    read_options: ReadOptions = ReadOptions()
    features_in_rows: bool = False
    id: str | None = None
    matched_only: bool = False
    given: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    lags: int | None = None
    horizon: int | None = None
    start: str | None = None
    end: str | None = None
    transform: int | None = None
    event: str | None = None
    counts: Literal["auto", "yes", "no"] = "auto"
    # Not an option: whether consecutive targets over a horizon may share periods.
    allows_overlap: bool = True
    # Not an option: whether the prepared X may be a LazyMatrix.
    allows_lazy_matrix: bool = False


def format_names(names: Collection[object]) -> str:
    """Format the first MAX_LISTED_NAMES `names`, using repr to escape control characters."""
    quoted = [repr(str(name)) for name in islice(names, MAX_LISTED_NAMES)]
    omitted_count = len(names) - len(quoted)
    return ", ".join(quoted) + (f" and {omitted_count:,} more" if omitted_count else "")


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun` in the singular or plural, such as "1,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
