"""Date parsing, with inference of the day/month order."""

import warnings

import numpy as np
import pandas as pd

from featscreen.data.tabular.request import InputError
from featscreen.data.tabular.table import Table

_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](\d\d|\d{4})(?:[ T](\d.*))?$"
_SPREADSHEET_EPOCH = "1899-12-30"
_SERIAL_DATE_RANGE = (3000, 100_000)
_COMPACT_YEAR_RANGE = (1800, 2200)


def read_dates(table: Table, column: int) -> pd.DatetimeIndex:
    """Parse `column` as dates. Raise InputError for an invalid or ambiguous date."""
    text = pd.Series(table.get_text(column), dtype=str)
    parts = text.str.extract(_DAY_AND_MONTH)
    # A number such as 19901 is also a valid serial date, so only the name identifies quarters.
    if table.names[column].lower() == "yyyyq":
        candidates = [_parse_text_dates(text.str.replace(r"^(\d{4})(\d)$", r"\1Q\2", regex=True))]
    elif not np.isnan(table.X[:, column]).any():
        candidates = [_parse_numeric_dates(pd.Series(table.X[:, column]))]
    elif parts[0].notna().mean() > 0.5:
        candidates = [
            _parse_date_parts(parts, month_group, day_group)
            for month_group, day_group in ((0, 1), (1, 0))
        ]
    else:
        candidates = [_parse_text_dates(text)]
    best = min(candidates, key=lambda dates: dates.isna().sum())
    if best.isna().any():
        row = int(np.argmax(best.isna()))
        raise InputError(f"{text[row]!r} in {table.format_location(row, column)} is not a date.")
    valid = [dates for dates in candidates if dates.notna().all()]
    # Monthly and quarterly data use day 1, which resolves the day/month order.
    valid = [dates for dates in valid if (dates.day == 1).all()] or valid
    if len(valid) > 1 and len(ambiguous_rows := np.flatnonzero(valid[0] != valid[1])):
        row = ambiguous_rows[0]
        raise InputError(
            f"{text[row]!r} in {table.format_location(row, column)} could have the day or "
            "the month first; write the dates as 2024-01-31."
        )
    return valid[0]


def is_compact_date_column(values: np.ndarray) -> bool:
    """Return whether `values` are all YYYYMM or all YYYYMMDD dates.

    They must span a change of year or month, respectively, which consecutive ids cannot do.
    """
    years = values // (100 if values[0] < 10**6 else 10**4)
    return bool(
        pd.Series(years).between(*_COMPACT_YEAR_RANGE).all()
        and np.ptp(values // 100)
        and _parse_numeric_dates(pd.Series(values)).notna().all()
    )


def _parse_numeric_dates(values: pd.Series) -> pd.DatetimeIndex:
    """Parse spreadsheet serial dates, YYYY, YYYYMM or YYYYMMDD. Invalid values become NaT."""
    if values.between(*_SERIAL_DATE_RANGE).all():
        return pd.DatetimeIndex(pd.to_datetime(values, unit="D", origin=_SPREADSHEET_EPOCH))
    digits = values.astype(str).str.removesuffix(".0")
    digit_count = digits.str.len().mode()[0]
    date_format = {4: "%Y", 6: "%Y%m"}.get(digit_count, "%Y%m%d")
    # strptime accepts a month or day of one digit, so it would read 199011 as 1 January.
    digits = digits.where(values.ge(1000) & (digits.str.len() == digit_count))
    return pd.DatetimeIndex(pd.to_datetime(digits, format=date_format, errors="coerce"))


def _parse_date_parts(parts: pd.DataFrame, month_group: int, day_group: int) -> pd.DatetimeIndex:
    """Parse the groups of _DAY_AND_MONTH, given the indices of the month and day groups."""
    year, current_year = parts[2].astype(float), pd.Timestamp.now().year
    # Excel writes 1959 as 59. Use the latest century that is not in the future.
    year = year.where(year > 99, current_year - (current_year - year) % 100)
    text = year.astype("Int64").astype(str) + "-" + parts[month_group] + "-" + parts[day_group]
    days = pd.to_datetime(text, format="%Y-%m-%d", errors="coerce")
    time_of_day = pd.to_datetime(parts[3].fillna("00:00"), format="mixed", errors="coerce")
    return pd.DatetimeIndex(days + (time_of_day - time_of_day.dt.normalize()))


def _parse_text_dates(text: pd.Series) -> pd.DatetimeIndex:
    """Parse ISO dates, month names, and periods such as 1990M04 or 1990Q2."""
    text = text.str.replace(r"(?i)^(\d{4})[ :-]?M(\d+)$", r"\1-\2", regex=True)
    text = text.str.replace(r"(?i)^(\d{4})[ :-]?Q(\d)$", r"\1Q\2", regex=True)
    # pandas parses quarters, but warns that they are periods and not dates.
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    # pandas assigns year 1 to a date without a four-digit year, such as "Jan-59".
    return pd.DatetimeIndex(dates.where(text.str.contains(r"\d{4}"))).tz_localize(None)
