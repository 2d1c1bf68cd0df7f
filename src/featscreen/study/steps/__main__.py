"""`python -m featscreen.study.steps STEP ARGUMENT...` runs the module STEP of this package.

The step runs in a fork server if one is enabled. The command `serve` is that server.
"""

import sys
from importlib import import_module

from featscreen._utils.imports import suspend_garbage_collection
from featscreen.study.running.fork_server import serve_jobs, should_fork, submit_job

SERVER_COMMAND = [sys.executable, "-m", "featscreen.study.steps", "serve"]


def dispatch_step(arguments: list[str]) -> None:
    """Run the step `arguments[0]` with the remaining arguments; exit on a StudyError."""
    # Imported here so that a fork server's client does not import pydantic.
    from featscreen.study.schema import StudyError

    with suspend_garbage_collection():
        step = import_module(f"featscreen.study.steps.{arguments[0]}")
    try:
        step.run_step(*arguments[1:])
    except StudyError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve_jobs(int(sys.argv[2]), sys.argv[3:], dispatch_step)
    elif should_fork(sys.argv[1]):
        sys.exit(submit_job(sys.argv[1:], SERVER_COMMAND))
    else:
        dispatch_step(sys.argv[1:])
