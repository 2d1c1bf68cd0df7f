"""`featscreen fit`: write a model file, and report its cross-validated performance."""

from argparse import Namespace

from featscreen.analysis.row_dependence import infer_split_groups
from featscreen.analysis.target import describe_data, encode_target
from featscreen.cli.console import (
    build_load_request,
    check_output_paths,
    print_messages,
    write_output,
)
from featscreen.data.tabular.prepare import prepare_data
from featscreen.data.tabular.request import InputError, format_count
from featscreen.models.training import Trainer
from featscreen.reporting.text import format_frame_csv, write_text_file


def run_command(options: Namespace) -> None:
    if not options.target:
        raise InputError("fit needs --target, the column to predict.")
    check_output_paths(options, options.output)
    data = prepare_data(build_load_request(options))
    response = encode_target(data, options.response or "auto")
    trainer = Trainer(data, response, options.k, options.seed)
    model = trainer.build_model_file()
    performance = None
    if not options.no_cv:
        data = infer_split_groups(data, response)
        performance = trainer.cross_validate(data.groups)
    write_text_file(options.output, model.model_dump_json(indent=1) + "\n")

    names = [feature.name for feature in model.encoding.features[len(data.covariate_indices) :]]
    print_messages(
        *data.messages,
        describe_data(data, response),
        f"Selected {format_count(len(names), 'feature')}: {', '.join(map(repr, names))}.",
        f"Wrote {options.output}.",
    )
    if performance is not None:
        baseline = "only the given columns" if len(data.covariate_indices) else "no features"
        print_messages(f"Cross-validated with selection in each fold. The baseline has {baseline}.")
        write_output(format_frame_csv(performance))
