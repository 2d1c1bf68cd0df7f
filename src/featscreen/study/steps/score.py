"""Fit one method on a block of replicates, and write its scores."""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

import pyarrow as pa

from featscreen.study.jobs import Job
from featscreen.study.running.fitting import fit_selector
from featscreen.study.running.outcomes import Row, record_outcome
from featscreen.study.running.provenance import describe_process
from featscreen.study.running.samples import generate_samples, resolve_k_values
from featscreen.study.store import SCORES, write_table


def run_step(job_json: str, prepared_directory: str, output_path: str) -> None:
    job = Job.model_validate_json(job_json)
    # Import the method first, so that an import error fails the job and no fit's time includes it.
    based_on = getattr(resolve_name(job.path), "based_on", ())
    table = pa.Table.from_pylist(list(score_job(job, Path(prepared_directory))), SCORES)
    write_table(Path(output_path), table, {"based_on": based_on, "processes": [describe_process()]})


def score_job(job: Job, prepared_directory: Path) -> Iterator[Row]:
    """Yield one row of the SCORES schema for each cell, replicate and fitted value of k."""
    for fit, replicate, sample in generate_samples(job, prepared_directory):
        seed = job.derive_seed(fit.data_key, replicate, job.method)
        for k in resolve_k_values(fit, sample):
            with record_outcome() as row:
                selector, columns = fit_selector(job, fit, sample, k, seed)
                row |= columns
                # A selector that runs in another process reports that process's CPU time.
                if hasattr(selector, "cpu_seconds_"):
                    row["seconds"] = selector.cpu_seconds_
            yield row | {
                "experiment": fit.experiment,
                "cell": fit.cell,
                "replicate": replicate,
                "k": k if job.refits_per_k else None,
            }
