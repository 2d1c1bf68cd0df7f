import os
import sys
import threading

from snakemake.settings.types import DeploymentMethod

from featscreen.study import paths
from featscreen.study.code_digest import PACKAGE_DIRECTORY, summarize_code
from featscreen.study.downloads import serialize_download_config
from featscreen.study.progress import ProgressReporter
from featscreen.study.rules import RuleContext, compute_runtime_minutes
from featscreen.study.schema import StudyError

USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Conda rejects a pin file if no channel is configured, although each pin names its channel.
os.environ.setdefault("CONDA_CHANNELS", "conda-forge")
try:
    STUDY = RuleContext(config, uses_conda=USES_CONDA)
except StudyError as error:
    sys.exit(f"featscreen: {error}")

CONFIG = STUDY.config
RESULTS = CONFIG.results_dir
LOGS = RESULTS / "logs"
REPORT = CONFIG.reports_dir / CONFIG.scale

shell.prefix(STUDY.build_shell_prefix())


wildcard_constraints:
    source=r"\w+",
    version="[0-9a-f]+",


onstart:
    # Progress is relative to the whole study, so a run for individual files reports none.
    if any(job.rule.name == "collect" for job in workflow.dag.jobs):
        reporter = ProgressReporter(STUDY.estimate_seconds_by_output)
        threading.Thread(target=reporter.log_forever, args=[logger.info], daemon=True).start()
    if not workflow.non_local_exec:
        STUDY.configure_fork_server()


onsuccess:
    cancel_timers()


onerror:
    cancel_timers()


def cancel_timers():
    """Python waits at exit for the timers of max-jobs-per-timespan, which last up to 30 seconds."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def get_scoring_task(wildcards):
    return STUDY.get_task("scores", wildcards.task)


def get_evaluation_task(wildcards):
    return STUDY.get_task("metrics", wildcards.task)


def make_memory_resource(get_task):
    return lambda wildcards, attempt: attempt * STUDY.get_cost(get_task(wildcards)).memory_mb


def estimate_scoring_minutes(wildcards, attempt):
    cost = STUDY.get_cost(get_scoring_task(wildcards))
    return compute_runtime_minutes(cost.scoring_seconds, attempt)


def estimate_evaluation_minutes(wildcards, attempt):
    cost = STUDY.get_cost(get_evaluation_task(wildcards))
    return compute_runtime_minutes(cost.evaluation_seconds, attempt)


def wait_for_downloads(list_files):
    """Return an input function that calls `list_files` once every download checkpoint has run."""

    def list_inputs(wildcards):
        for source in STUDY.download_records:
            checkpoints.download.get(source=source)
        return list_files()

    return list_inputs


def list_download_independent_metrics(wildcards):
    """Empty on a cluster: Snakemake loses jobs if a checkpoint changes the DAG while groups run."""
    return [] if workflow.non_local_exec else STUDY.list_download_independent_metrics()
