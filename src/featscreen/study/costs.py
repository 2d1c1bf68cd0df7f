"""Estimate the CPU time, memory and disk space of a task from the timings in workflow/costs.csv.

`python -m featscreen.study.costs RESULTS...` prints that file's content from results tables.
"""

import csv
import math
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import numpy as np

from featscreen.data.sources import SOURCES
from featscreen.study.jobs import FitSpec
from featscreen.study.paths import PROJECT_ROOT
from featscreen.study.plan import StudyTask
from featscreen.study.spec import Cell

TIMINGS_PATH = PROJECT_ROOT / "workflow" / "costs.csv"
# In the `work` column, which otherwise names a method: the evaluation of one selection.
EVALUATION_WORK = "(measures)"

# Assumed for a method that has no timing, and for a design whose shape is not stated.
DEFAULT_FIT_SECONDS = 1.0
DEFAULT_SHAPE = (500, 1000)

STARTUP_SECONDS = {"numeric": 1.7, "neural": 3.0, "evaluation": 1.0}
STARTUP_MEMORY_MB = {"numeric": 700, "neural": 1000}
MEMORY_BYTES_PER_ENTRY = 160
STORED_BYTES_PER_SCORE = 9
STORED_BYTES_PER_FILE = 6_000


@dataclass(frozen=True)
class Cost:
    """The estimated CPU time, peak memory and disk space of one task."""

    scoring_seconds: float
    evaluation_seconds: float
    memory_mb: int
    stored_bytes: int

    @property
    def seconds(self) -> float:
        return self.scoring_seconds + self.evaluation_seconds


def estimate_cost(task: StudyTask) -> Cost:
    """Estimate the cost of a task's scoring and evaluation jobs, including process startup."""
    job, kind = task.evaluation, "neural" if task.is_neural else "numeric"
    fit_seconds = measure_seconds = score_bytes = max_entry_count = 0.0
    for reference, fit in zip(task.cells, job.fits, strict=True):
        row_count, column_count = _get_shape(reference.cell, fit.design_settings)
        entry_count = row_count * column_count
        k_count = len(fit.k) if isinstance(fit.k, list) else 1
        fit_count = k_count if job.refits_per_k else 1
        fit_seconds += fit_count * _estimate_seconds(job.study, fit, job.method, entry_count)
        measure_seconds += k_count * _estimate_seconds(job.study, fit, EVALUATION_WORK, entry_count)
        score_bytes += fit_count * column_count * STORED_BYTES_PER_SCORE
        max_entry_count = max(max_entry_count, entry_count)
    replicate_count = len(job.replicates)
    if job.is_forecaster:
        # A forecaster is fitted in the evaluation job, and stores no scores.
        measure_seconds, score_bytes = fit_seconds, 0
    return Cost(
        scoring_seconds=replicate_count * fit_seconds + STARTUP_SECONDS[kind]
        if task.scoring
        else 0,
        evaluation_seconds=replicate_count * measure_seconds + STARTUP_SECONDS["evaluation"],
        memory_mb=round(STARTUP_MEMORY_MB[kind] + max_entry_count * MEMORY_BYTES_PER_ENTRY / 2**20),
        stored_bytes=round(replicate_count * score_bytes + 2 * STORED_BYTES_PER_FILE),
    )


def _get_shape(cell: Cell, settings: dict[str, int]) -> tuple[int, int]:
    """Return a cell's nominal (rows, columns), without generating its data."""
    row_count, column_count = SOURCES[cell.data[0]].shape if cell.data else DEFAULT_SHAPE
    if cell.data:
        row_count = min(settings.get("rows") or row_count, row_count)
        column_count = min(settings.get("columns") or column_count, column_count)
    return settings.get("n", row_count), settings.get("p", column_count)


def _estimate_seconds(study: str, fit: FitSpec, work: str, entry_count: int) -> float:
    """Interpolate the timings of `work` log-linearly in rows x columns; extrapolate linearly."""
    # For a design without timings, use the design on which `work` was timed at the largest size.
    timings = _load_timings().get((study, fit.design.rpartition(".")[2], work)) or max(
        (points for key, points in _load_timings().items() if key[2] == work), key=max, default=None
    )
    if not timings:
        return DEFAULT_FIT_SECONDS * max(1, entry_count / math.prod(DEFAULT_SHAPE))
    log_sizes, log_seconds = np.log(sorted(timings)).T
    log_size = np.log(entry_count)
    clipped = np.clip(log_size, log_sizes[0], log_sizes[-1])
    return float(np.exp(np.interp(clipped, log_sizes, log_seconds) + log_size - clipped))


@cache
def _load_timings() -> dict[tuple[str, str, str], list[tuple[float, float]]]:
    """Return the (entries, seconds) points of each (study, design, work)."""
    timings = defaultdict(list)
    for row in csv.DictReader(TIMINGS_PATH.read_text().splitlines()):
        key = row["study"], row["design"], row["work"]
        timings[key].append((float(row["entries"]), float(row["seconds"])))
    return timings


def _print_timings(*results_paths: str) -> None:
    # Imported here so that planning does not import pandas.
    from featscreen.study.results import read_results

    timings = defaultdict(list)
    for table, run in map(read_results, results_paths):
        cells = {(item.study, item.experiment, item.cell.name): item.cell for item in run.cells}
        for (study, experiment, name), rows in table.groupby(["study", "experiment", "cell"]):
            cell = cells[study, experiment, name]
            key = study, cell.design.rpartition(".")[2], np.prod(_get_shape(cell, cell.settings))
            fits, measures = rows[rows.metric == "fit"], rows[rows.metric != "fit"]
            for method, seconds in fits.groupby("method").seconds.mean().items():
                timings[*key, method].append(seconds)
            k_count = measures.groupby(["method", "replicate"]).k.nunique().clip(lower=1).sum()
            timings[*key, EVALUATION_WORK].append(measures.seconds.sum() / max(k_count, 1))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["study", "design", "entries", "work", "seconds"])
    writer.writerows([*key, f"{max(fmean(timings[key]), 1e-3):.3g}"] for key in sorted(timings))


if __name__ == "__main__":
    _print_timings(*sys.argv[1:])
