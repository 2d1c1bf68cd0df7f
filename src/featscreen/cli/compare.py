"""`featscreen compare`: write a study file for the user's data, run it, and write the report."""

import sys
from argparse import Namespace
from collections import defaultdict, deque
from contextlib import chdir
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

from snakemake.cli import get_argument_parser

from featscreen._utils.interrupts import defer_interrupts
from featscreen._utils.suggestions import format_suggestion
from featscreen.analysis.row_dependence import infer_split_groups
from featscreen.analysis.target import describe_data, encode_target
from featscreen.cli import catalog
from featscreen.cli.console import build_load_request, print_messages, write_output
from featscreen.cli.options import DEFAULT_METHODS, build_parser
from featscreen.data.tabular.prepare import prepare_data
from featscreen.data.tabular.prepared import PreparedData
from featscreen.data.tabular.readers.formats import is_parquet_directory
from featscreen.data.tabular.request import InputError
from featscreen.data.tabular.splits import SplitScheme
from featscreen.evaluation.downstream import CLASSIFIERS
from featscreen.evaluation.regressors import REGRESSORS
from featscreen.evaluation.survival import SURVIVAL_MODELS
from featscreen.reporting.user_reports.comparison import REPORT_FILE, write_comparison_report
from featscreen.selectors.base import Selector
from featscreen.selectors.response import Response, ResponseKind
from featscreen.study.comparison import (
    RESULTS_PATH,
    SCALE,
    STUDY_NAME,
    ComparisonSpec,
    check_output_directory,
)
from featscreen.study.launch import build_snakemake_command, describe_plan
from featscreen.study.schema import StudyError
from featscreen.study.spec import STUDY_FILE

DEFAULT_K_VALUES = (1, 2, 5, 10, 20, 50)
OUTPUT_TAIL_LINES = 40
_EXECUTION_OPTIONS = {"command", "file", "plan", "profile", "snakemake_arguments"}


def run_command(options: Namespace) -> None:
    snakemake_options, unknown = get_argument_parser().parse_known_args(options.snakemake_arguments)
    if invalid_arguments := [*unknown, *snakemake_options.targets]:
        raise InputError(
            f"{invalid_arguments[0]!r} is an option of neither featscreen nor Snakemake."
        )
    command = _build_snakemake_arguments(options)
    directory = (
        _check_existing_comparison(options)
        if options.file.is_dir() and not is_parquet_directory(options.file)
        else _create_comparison(options)
    )
    try:
        if options.plan:
            with chdir(directory):
                print(describe_plan(command))
            return
        runs_jobs = not (snakemake_options.dryrun or snakemake_options.unlock)
        verbose = snakemake_options.verbose or snakemake_options.profile or options.profile
        print_messages("Running the workflow.")
        run_workflow(command, directory, verbose=bool(verbose or not runs_jobs))
        if runs_jobs:
            summary, sentences = write_comparison_report(directory)
            print_messages(*sentences, f"Wrote {directory / REPORT_FILE}.")
            write_output(summary)
    except StudyError as error:
        raise InputError(str(error)) from None


def run_workflow(command: list[str], directory: Path, *, verbose: bool) -> None:
    """Run Snakemake with the arguments `command` in `directory`. Raise InputError if it fails.

    Unless `verbose`, only progress lines are printed, plus the last lines of output on failure.
    """
    output_tail: deque[str] = deque(maxlen=OUTPUT_TAIL_LINES)
    # Snakemake receives SIGINT too. Wait for it to stop its jobs and unlock the directory.
    with (
        defer_interrupts(),
        Popen(
            [sys.executable, "-m", "snakemake", *command],
            cwd=directory,
            stdout=PIPE,
            stderr=STDOUT,
            errors="replace",
        ) as snakemake,
    ):
        for line in snakemake.stdout or ():
            is_shown = verbose or line.startswith("Progress:")
            (print_messages if is_shown else output_tail.append)(line.rstrip())
    if snakemake.returncode:
        print_messages(*output_tail)
        raise InputError(
            "The workflow did not finish; its logs are in "
            f"{directory / RESULTS_PATH.parent / 'logs'}, and the same command resumes it."
        )


def _build_snakemake_arguments(options: Namespace) -> list[str]:
    profile = options.profile
    # Snakemake runs in the output directory, so a relative path must be resolved first.
    if profile and Path(profile).is_dir():
        profile = str(Path(profile).resolve())
    settings = [f"scale={SCALE}", f"studies={STUDY_NAME}"]
    return build_snakemake_command(
        [str(RESULTS_PATH), *options.snakemake_arguments], settings, profile=profile
    )


def _check_existing_comparison(options: Namespace) -> Path:
    """Return FILE, an existing comparison directory.

    Raise InputError if an option would be ignored.
    """
    study_file = options.file / STUDY_NAME / STUDY_FILE
    if not study_file.is_file():
        raise InputError(
            f"FILE={options.file} is a directory that `featscreen compare` did not write. "
            "Pass a data file, or the output directory of an earlier comparison."
        )
    defaults = vars(build_parser().parse_args(["compare", "."]))
    if overridden := [
        name
        for name, value in vars(options).items()
        if name not in _EXECUTION_OPTIONS and value != defaults[name]
    ]:
        option = f"--{overridden[0].replace('_', '-')}"
        raise InputError(
            f"{study_file} is run unchanged, so {option} has no effect; edit that file instead."
        )
    return options.file


def _create_comparison(options: Namespace) -> Path:
    """Load the data and write the study file. Return the output directory."""
    if not options.target:
        raise InputError("`compare` measures predictive performance; pass --target.")
    directory = options.folder or Path(f"{options.file.name.lstrip('.').split('.')[0]}-comparison")
    check_output_directory(directory)
    methods = _build_method_entries(options)
    data = prepare_data(build_load_request(options))
    response = encode_target(data, options.response or "auto")
    if options.split is None:
        data = infer_split_groups(data, response)
    scheme = _choose_split_scheme(data, options.split)
    methods = _filter_methods(methods, response, is_default=options.methods == DEFAULT_METHODS)
    comparison = ComparisonSpec(
        data=data,
        response=response,
        methods=methods,
        k_values=_choose_k_values(options.k, len(data.names) - len(data.covariate_indices)),
        models=_parse_models(options.models, response),
        scheme=scheme,
        split_count=options.splits,
        seed=options.seed,
    )
    sentences = [describe_data(data, response), *data.messages]
    if scheme != (default_scheme := _choose_split_scheme(data, None)):
        sentences.append(
            f"The splits ignore the rows' {default_scheme}, which may overstate performance."
        )
    comparison.write_study(directory, sentences)
    print_messages(*sentences[1:], sentences[0], f"Wrote {directory / STUDY_NAME / STUDY_FILE}.")
    return directory


def _build_method_entries(options: Namespace) -> dict[str, dict[str, Any]]:
    """Return the study file's `methods` section for --methods and --set."""
    assignments: dict[type[Selector], list[str]] = defaultdict(list)
    for assignment in options.set:
        name, dot, _ = assignment.partition("=")[0].partition(".")
        if not dot:
            raise InputError(f"--set expects METHOD.KEY=VALUE, but got {assignment!r}.")
        assignments[catalog.load_selector_class(name)].append(assignment.removeprefix(f"{name}."))
    entries = {}
    for method in dict.fromkeys(map(catalog.load_selector_class, options.methods.split(","))):
        settings = catalog.parse_settings(method, assignments.pop(method, []))
        catalog.build_selector(method, **settings)
        entry = {
            "selector": f"{method.__module__}.{method.__name__}",
            "settings": settings,
            "refits_per_k": method.refits_per_k,
            "role": "chance" if method.__name__ == "Chance" else None,
        }
        entries[method.__name__] = {key: value for key, value in entry.items() if value}
    for method in assignments:
        raise InputError(f"--set names {method.__name__}, which is not among --methods.")
    return entries


def _filter_methods(
    entries: dict[str, dict[str, Any]], response: Response, *, is_default: bool
) -> dict[str, dict[str, Any]]:
    """Return the `entries` that accept `response`. Unless `is_default`, require that all do."""
    accepted = {
        name: entry
        for name, entry in entries.items()
        if response.kind in catalog.load_selector_class(name).responses
    }
    if not is_default and (refused := [name for name in entries if name not in accepted]):
        raise InputError(f"{refused[0]} does not accept {response.kind}; remove it from --methods.")
    return accepted


def _choose_split_scheme(data: PreparedData, requested: SplitScheme | None) -> SplitScheme:
    """Return the `requested` split scheme, by default the strictest that the data support."""
    is_supported: dict[SplitScheme, bool] = {
        "time": data.times is not None,
        "group": data.groups is not None,
        "stratified": True,
    }
    if requested and not is_supported[requested]:
        raise InputError(f"To split by {requested}, name its column with --{requested}.")
    return requested or next(scheme for scheme in is_supported if is_supported[scheme])


def _choose_k_values(requested: list[int] | None, feature_count: int) -> list[int]:
    if requested and requested[-1] > feature_count:
        raise InputError(
            f"--k {requested[-1]} is more than the {feature_count} candidate features."
        )
    return requested or sorted({min(k, feature_count) for k in DEFAULT_K_VALUES})


def _parse_models(requested: str | None, response: Response) -> list[str]:
    available = list(CLASSIFIERS if response.n_classes else REGRESSORS)
    default = "logistic" if response.n_classes else "ridge"
    if response.kind is ResponseKind.SURVIVAL:
        available, default = list(SURVIVAL_MODELS), SURVIVAL_MODELS[0]
    models = list(dict.fromkeys(name.strip().lower() for name in (requested or default).split(",")))
    for model in models:
        if model not in available:
            hint = format_suggestion(model, available)
            raise InputError(f"There is no model {model!r} for {response.kind}. {hint}")
    return models
