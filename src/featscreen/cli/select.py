"""`featscreen select`: run one selector on a file and write the selected features as a table."""

from argparse import Namespace

from featscreen._utils.progress import create_progress_bar
from featscreen.analysis.selection import SelectionResult, run_selection
from featscreen.analysis.selection_summary import list_sets, summarize_selection
from featscreen.cli import catalog
from featscreen.cli.console import (
    build_load_request,
    check_output_paths,
    print_messages,
    write_output,
)
from featscreen.data.tabular.request import InputError
from featscreen.reporting.table_files import check_table_path, write_table
from featscreen.reporting.text import format_frame_csv, write_text_file
from featscreen.selectors.base import Selector
from featscreen.selectors.response import ResponseKind


def run_command(options: Namespace) -> None:
    selector = _configure_selector(options)
    check_output_paths(options, options.output, options.report)
    if options.output:
        check_table_path(options.output)
    result = run_selection(build_load_request(options), selector)
    print_messages(*result.data.messages, *summarize_selection(result), *list_sets(result))

    table = result.full_table if options.all else result.tabulate(result.selected)
    if options.report or options.figures:
        _write_report_and_figures(result, options)
    if options.output:
        write_table(options.output, table)
        print_messages(f"Wrote {options.output}.")
    else:
        write_output(format_frame_csv(table))


def _configure_selector(options: Namespace) -> Selector:
    selector_class = catalog.load_selector_class(options.method)
    name, defaults = selector_class.__name__, catalog.get_defaults(selector_class)
    hint = "`featscreen methods` lists those that do"
    if options.fdr is not None and options.k:
        raise InputError("Pass either --k or --fdr, not both.")
    if options.fdr is not None and "fdr" not in defaults:
        raise InputError(f"{name} does not control the FDR, so use --k and not --fdr; {hint}.")
    if options.given and "given" not in defaults:
        raise InputError(f"{name} does not take --given; {hint}.")
    if options.max_set_size and "max_set_size" not in defaults:
        raise InputError(f"{name} reports no credible sets, so it does not take --max-set-size.")
    if not options.target and ResponseKind.NONE not in selector_class.responses:
        raise InputError(f"{name} does not work without --target; {hint}.")
    if options.event and ResponseKind.SURVIVAL not in selector_class.responses:
        raise InputError(f"{name} cannot handle censoring, so it does not take --event; {hint}.")
    option_values = {key: getattr(options, key) for key in ("k", "fdr", "response", "max_set_size")}
    values = catalog.parse_settings(selector_class, options.set)
    values |= {key: value for key, value in option_values.items() if value is not None}
    return catalog.build_selector(selector_class, random_state=options.seed, **values)


def _write_report_and_figures(result: SelectionResult, options: Namespace) -> None:
    # Imported here because Matplotlib and scikit-learn's splitters take over a second to load.
    from featscreen.analysis.stability import Stability, refit_on_subsamples
    from featscreen.reporting.user_reports.selection import render_selection_page
    from featscreen.reporting.user_reports.selection_figures import plot_selection, save_figures

    refits = refit_on_subsamples(result, options.resamples, options.seed)
    stability = Stability(
        create_progress_bar("Resampling", options.resamples, "fits", iterable=refits)
    )
    figures = plot_selection(result, stability)
    if options.report:
        write_text_file(options.report, render_selection_page(result, stability, figures))
        print_messages(f"Wrote {options.report}.")
    if options.figures:
        print_messages(f"Wrote {', '.join(map(str, save_figures(figures, options.figures)))}.")
