"""Concatenate all jobs' metrics into the results table, with a record of the run."""

import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from featscreen.data.dataset import Dataset
from featscreen.study.config import Config
from featscreen.study.downloads import read_download_record
from featscreen.study.paths import PROJECT_ROOT
from featscreen.study.plan import CellReference, Plan
from featscreen.study.results import CellRecord, DataRecord, MethodRecord, RunRecord
from featscreen.study.store import RESULTS, read_table, write_table

SORT_KEYS = [
    (column, "ascending")
    for column in (
        "study",
        "experiment",
        "cell",
        "method",
        "replicate",
        "model",
        "metric",
        "k",
        "item",
    )
]


def run_step(config_json: str, output_path: str, *metrics_paths: str) -> None:
    plan = Plan(Config.model_validate_json(config_json))
    parts = [read_table(Path(path), RESULTS) for path in metrics_paths]
    table = pa.concat_tables([rows for rows, _ in parts] or [RESULTS.empty_table()])
    record = _build_run_record(plan, [metadata for _, metadata in parts])
    write_table(Path(output_path), table.sort_by(SORT_KEYS), record.model_dump(mode="json"))


def _build_run_record(plan: Plan, job_metadata: list[dict[str, Any]]) -> RunRecord:
    data = {name: _build_data_record(plan, name) for name in sorted(plan.sources)}
    processes = [process for job in job_metadata for process in job["processes"]]
    versions = defaultdict(set)
    for process in processes:
        for library, version in process["versions"].items():
            versions[library].add(version)
    return RunRecord(
        scale=plan.config.scale,
        seed=plan.config.seed,
        k_grid=list(plan.scale.k_grid),
        studies=plan.studies,
        cells=[_build_cell_record(plan, reference, data) for reference in plan.cells],
        methods=_build_method_records(job_metadata),
        data=data,
        commit=_describe_commit(),
        versions={library: sorted(versions[library]) for library in sorted(versions)},
        processors=sorted({process["processor"] for process in processes}),
    )


def _build_data_record(plan: Plan, name: str) -> DataRecord:
    source = plan.config.get_source(name)
    record = DataRecord(title=source.title, credit=source.credit, checksum=source.checksum)
    if problem := read_download_record(plan.config, name).problem:
        return record.model_copy(update={"problem": problem})
    dataset = Dataset.load(plan.prepared[name])
    row_count, column_count = dataset.X.shape
    labels = dataset.y if dataset.response == "classes" else None
    class_count = None if labels is None else len(np.unique(labels))
    return record.model_copy(
        update={"rows": row_count, "columns": column_count, "classes": class_count}
    )


def _build_cell_record(
    plan: Plan, reference: CellReference, data: dict[str, DataRecord]
) -> CellRecord:
    replicate_count = plan.count_replicates(reference)
    is_missing_data = any(name in data and data[name].problem for name in reference.cell.data)
    return CellRecord(
        study=reference.study_name,
        experiment=reference.experiment_name,
        cell=reference.cell,
        status="no data" if is_missing_data else "run" if replicate_count else "left out",
        replicates=0 if is_missing_data else replicate_count,
    )


def _build_method_records(job_metadata: list[dict[str, Any]]) -> list[MethodRecord]:
    jobs_by_method = defaultdict(list)
    for job in job_metadata:
        jobs_by_method[job["study"], job["method"]].append(job)
    return [
        MethodRecord(
            study=study,
            method=method,
            based_on=jobs[0]["based_on"],
            job_seconds=sum(process["seconds"] for job in jobs for process in job["processes"]),
        )
        for (study, method), jobs in jobs_by_method.items()
    ]


def _describe_commit() -> str | None:
    """Return HEAD's hash, with "-dirty" if tracked files changed; None outside a git checkout."""
    if not (PROJECT_ROOT / ".git").exists():
        return None
    commit = _run_git("rev-parse", "--short=12", "HEAD")
    # The study itself rewrites the committed report, so reports/ is excluded.
    changes = _run_git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!reports")
    return commit + "-dirty" * bool(changes) if commit else None


def _run_git(*arguments: str) -> str:
    """Return git's standard output, or "" if it fails."""
    result = subprocess.run(
        ["git", "-C", str(PROJECT_ROOT), *arguments], capture_output=True, text=True
    )
    return "" if result.returncode else result.stdout.strip()
