"""The `featscreen` command. A subcommand's module is imported only after argument parsing."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from featscreen._utils.imports import defer_package_init, suspend_garbage_collection
from featscreen.cli.options import SNAKEMAKE_COMMANDS, build_parser
from featscreen.data.tabular.request import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the subcommand in `arguments` (default: sys.argv).

    User errors exit with a one-line message.
    """
    options, unknown_arguments = build_parser().parse_known_args(arguments)
    if unknown_arguments and options.command not in SNAKEMAKE_COMMANDS:
        build_parser().parse_args(arguments)
    options.snakemake_arguments = unknown_arguments
    try:
        with suspend_garbage_collection():
            if options.command == "select":
                # SciPy imports all of NumPy's subpackages, and does not use these.
                defer_package_init("numpy.f2py")
                defer_package_init("numpy.testing")
                # The rest of this package imports scipy.stats and much of scikit-learn: 0.6 s.
                defer_package_init("sklearn.feature_selection", SelectorMixin="_base")
            command = import_module(f"{__name__}.{options.command}")
        command.run_command(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Redirect stdout so that the flush at exit
        # succeeds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (InputError, OSError) as error:
        sys.exit(f"featscreen: {error}")
    except MemoryError:
        sys.exit("featscreen: There is not enough memory for these data.")
    except KeyboardInterrupt:
        print("featscreen: Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
