import os
import subprocess
import sys

import pytest

MODULE = """
from featscreen._utils.kernels import compile_kernel

@compile_kernel(fastmath=False)
def multiply(x):
    return 2 * x
"""
PROGRAM = "from example import multiply as f; print(f({}), len(f.stats.cache_hits))"

# Delays each index write until every process has read the index, unless a lock keeps them out.
DELAY_INDEX_WRITE = """
import os, pathlib, sys, time

def wait_for_other_writer(event, arguments):
    if event == "os.rename" and arguments[1].endswith(".nbi"):
        pathlib.Path(f"{os.getpid()}.writing").touch()
        deadline = time.monotonic() + 3
        while len(list(pathlib.Path().glob("*.writing"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)

sys.addaudithook(wait_for_other_writer)
"""
EXIT_BEFORE_DATA_WRITE = """
import os, sys
sys.addaudithook(lambda event, paths: event == "os.rename" and ".nbc" in paths[1] and os._exit(1))
"""
# Sends SIGINT from within the callback through which LLVM hands over a kernel's object code.
INTERRUPT_IN_CALLBACK = """
import gc, signal
from numba.core.codegen import JITCodeLibrary

store_object = JITCodeLibrary._object_compiled_hook
pending = [signal.SIGINT]

def interrupt(module, buffer):
    if "multiply" in module.name and pending:
        signal.raise_signal(pending.pop())
    store_object(module, buffer)

JITCodeLibrary._object_compiled_hook = interrupt
signal.signal(signal.SIGINT, signal.default_int_handler)
from example import multiply
try:
    multiply(1)
except KeyboardInterrupt:
    print("interrupted", gc.isenabled(), end=" ")
"""


@pytest.fixture
def run_concurrently(tmp_path):
    """Call the kernel in one process per argument; return each "<result> <cache hit count>"."""
    (tmp_path / "example.py").write_text(MODULE)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}

    def run_processes(*arguments, setup=""):
        processes = [
            subprocess.Popen(
                [sys.executable, "-c", setup + PROGRAM.format(argument)],
                cwd=tmp_path,
                env=environment,
                stdout=subprocess.PIPE,
                text=True,
            )
            for argument in arguments
        ]
        return [process.communicate(timeout=120)[0].strip() for process in processes]

    return run_processes


def test_concurrent_compilations_keep_both_signatures(run_concurrently):
    assert run_concurrently(1, 1.5, setup=DELAY_INDEX_WRITE) == ["2 0", "3.0 0"]
    assert run_concurrently(1, 1.5) == ["2 1", "3.0 1"]


def test_an_interrupted_save_does_not_expose_code_from_older_source(run_concurrently, tmp_path):
    assert run_concurrently(1) == ["2 0"]
    (tmp_path / "example.py").write_text(MODULE.replace("2 * x", "30 * x"))
    assert run_concurrently(1, setup=EXIT_BEFORE_DATA_WRITE) == [""]
    assert run_concurrently(1) == ["30 0"]


def test_ctrl_c_during_compilation_is_raised_and_the_kernel_still_compiles(run_concurrently):
    assert run_concurrently(1, setup=INTERRUPT_IN_CALLBACK) == ["interrupted True 2 0"]


def test_a_read_only_package_uses_the_user_cache_or_no_cache(run_concurrently, tmp_path):
    # A regular file at the directory's path blocks writes even for root.
    for directory_name in ("__pycache__", "home"):
        (tmp_path / directory_name).touch()
    assert run_concurrently(1) == ["2 0"]
    (tmp_path / "home").unlink()
    assert run_concurrently(1) + run_concurrently(1) == ["2 0", "2 1"]


def test_a_change_to_an_imported_kernel_invalidates_its_callers(run_concurrently, tmp_path):
    for module, name, imported_module, callee in [
        ("example", "multiply", "middle", "delegate"),
        ("middle", "delegate", "inner", "scale"),
    ]:
        source = MODULE.replace("multiply", name).replace("2 * x", f"{callee}(x)")
        (tmp_path / f"{module}.py").write_text(f"from {imported_module} import {callee}{source}")
    source = MODULE.replace("multiply", "scale")
    (tmp_path / "inner.py").write_text(source)
    assert run_concurrently(1) + run_concurrently(1) == ["2 0", "2 1"]
    (tmp_path / "inner.py").write_text(source.replace("2 * x", "30 * x"))
    assert run_concurrently(1) == ["30 0"]


def test_a_kernel_may_call_another_modules_kernel_of_the_same_name(run_concurrently, tmp_path):
    (tmp_path / "inner.py").write_text(MODULE)
    source = MODULE.replace("2 * x", "3 * delegate(x)")
    (tmp_path / "example.py").write_text(f"from inner import multiply as delegate{source}")
    assert run_concurrently(1) == ["6 0"]
