"""Generate a job's samples, which are identical for all methods and for scoring and evaluation."""

from collections.abc import Iterator
from functools import cache
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from zipfile import BadZipFile

import numpy as np

from featscreen.data.dataset import Dataset
from featscreen.data.sample import Sample
from featscreen.stats.columns import compute_screening_size
from featscreen.study.jobs import FitSpec, Job
from featscreen.study.schema import make_damaged_file_error


def generate_samples(job: Job, prepared_directory: Path) -> Iterator[tuple[FitSpec, int, Sample]]:
    """Yield (fit specification, replicate number, sample) for each cell and replicate of `job`."""
    for fit in job.fits:
        design = resolve_name(fit.design)
        datasets = [_load_dataset(prepared_directory / name) for name in fit.datasets]
        takes_replicate = "replicate" in signature(design).parameters
        for replicate in job.replicates:
            rng = np.random.default_rng(job.derive_seed(fit.data_key, replicate))
            extra_arguments = {"replicate": replicate} if takes_replicate else {}
            yield fit, replicate, design(rng, *datasets, **fit.design_settings, **extra_arguments)


def resolve_k_values(fit: FitSpec, sample: Sample) -> list[int]:
    """Return the sorted values of k for a cell, capped at the number of candidate features."""
    k_by_rule = {
        "screening": [compute_screening_size(len(sample.development_indices))],
        "truth": [len(sample.truth)],
    }
    requested = fit.k if isinstance(fit.k, list) else k_by_rule[fit.k]
    return sorted({min(k, sample.X.shape[1] - len(sample.given)) for k in requested})


@cache
def _load_dataset(path: Path) -> Dataset:
    try:
        return Dataset.load(path)
    except BadZipFile, EOFError, ValueError:
        raise make_damaged_file_error(path) from None
