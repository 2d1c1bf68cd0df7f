"""Build the Snakemake command line for any working directory, and estimate the cost of a run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from snakemake.cli import get_argument_parser, parse_config
from snakemake.common.configfile import load_configfile
from snakemake.settings.types import DeploymentMethod

from featscreen.study.config import Config
from featscreen.study.costs import estimate_cost
from featscreen.study.paths import PROJECT_ROOT
from featscreen.study.plan import Plan, StudyTask


def build_snakemake_command(
    arguments: list[str],
    settings: Sequence[str],
    *,
    defaults: Sequence[str] = (),
    profile: str | None = None,
) -> list[str]:
    """Return the user's Snakemake `arguments` plus the Snakefile, profiles, cores and config.

    `settings` and `defaults` are KEY=VALUE pairs. A `--config` in `arguments` overrides `defaults`,
    and `settings` override both. `profile` is the name of a bundled profile or a directory.
    """
    # `arguments` come first, since a target must precede any option that takes a list.
    command = [*arguments, "--snakefile", str(PROJECT_ROOT / "Snakefile")]
    parsed = get_argument_parser().parse_args(command)
    if not parsed.workflow_profile:
        # Snakemake would otherwise load anything named `default` in the working directory.
        command += ["--workflow-profile", str(PROJECT_ROOT / "profiles" / "default")]
    if profile:
        bundled_profile = PROJECT_ROOT / "profiles" / profile
        command += ["--profile", str(bundled_profile if bundled_profile.is_dir() else profile)]
    elif not (parsed.cores or parsed.jobs):
        command += ["--cores", "all"]
    # Snakemake reads only the last --config, so this one repeats the user's pairs.
    config = [*defaults, *(parsed.config or ()), *settings]
    return command + (["--config", *config] if config else [])


def uses_conda(arguments: list[str]) -> bool:
    """Return whether these Snakemake arguments enable per-rule conda environments."""
    parsed = get_argument_parser().parse_args(arguments)
    return parsed.use_conda or DeploymentMethod.CONDA in parsed.software_deployment_method


def load_config(command: list[str]) -> Config:
    """Return the validated configuration that Snakemake would read from `command`."""
    parsed = get_argument_parser().parse_args(command)
    settings: dict[str, object] = {}
    for file in (PROJECT_ROOT / "config.yaml", *(parsed.configfile or ())):
        settings |= load_configfile(Path(file))
    return Config.validate_input(settings | parse_config(parsed.config), "configuration")


def describe_plan(command: list[str]) -> str:
    """Return a table of jobs, fits, core-hours and disk space, assuming all data are available."""
    plan = Plan(load_config(command))
    tasks = plan.list_tasks(plan.sources)
    tasks_by_label = defaultdict(list)
    for task in tasks:
        tasks_by_label[task.evaluation.study].append(task)
    tasks_by_label |= {
        "total": tasks,
        "still to do": [task for task in tasks if not task.metrics.exists()],
    }
    header = (
        f"{plan.config.scale + ' scale':<14}{'jobs':>8}{'fits':>10}{'core-hours':>12}{'disk':>12}"
    )
    return "\n".join([header, *(_format_row(*row) for row in tasks_by_label.items())])


def _format_row(label: str, tasks: list[StudyTask]) -> str:
    job_count = sum(2 if task.scoring else 1 for task in tasks)
    fit_count = sum(
        len(job.replicates) * (len(fit.k) if isinstance(fit.k, list) else 1)
        for job in (task.evaluation.to_scoring_job() for task in tasks)
        for fit in job.fits
    )
    costs = [estimate_cost(task) for task in tasks]
    hours = sum(task_cost.seconds for task_cost in costs) / 3600
    megabytes = sum(task_cost.stored_bytes for task_cost in costs) / 1e6
    return f"{label:<14}{job_count:>8,}{fit_count:>10,}{hours:>12,.2f}{megabytes:>9,.0f} MB"
