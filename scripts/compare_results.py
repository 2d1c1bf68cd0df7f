"""Summarize the differences between two results tables, ignoring timings.

Usage: compare_results.py FIRST.parquet SECOND.parquet. Exits with 0 only if they are identical.
"""

import sys

import numpy as np

from featscreen.study.results import compute_differences, read_results


def compare_results(first_path: str, second_path: str) -> bool:
    """Print the differing rows' count and size by metric, and return whether there are none."""
    rows = compute_differences(read_results(first_path)[0], read_results(second_path)[0])
    unmatched_count = np.isinf(rows.difference).sum()
    differing = rows[rows.difference.between(0, np.inf, inclusive="neither")]
    print(
        f"{len(rows):,} rows: {len(differing):,} differ, {unmatched_count:,} are in one table only."
    )
    if len(differing):
        print(differing.groupby("metric").difference.agg(rows="size", largest="max"))
        print("Methods:", ", ".join(differing.method.unique()))
    return not (len(differing) or unmatched_count)


if __name__ == "__main__":
    sys.exit(0 if compare_results(*sys.argv[1:]) else 1)
