"""The processor description that a job records."""

import os
import subprocess
import sys

import numpy as np
import pytest

from featscreen.study.running.provenance import describe_process

SCRIPT = "from featscreen.study.running.provenance import *; print(describe_process()['processor'])"


def test_the_processor_is_named_with_the_vector_instructions_in_use():
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    if not extensions.get("found"):
        pytest.skip("NumPy uses no optional instructions on this processor.")
    baseline_environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(extensions["found"])}
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], env=baseline_environment, text=True
    )
    assert output.strip().endswith(f"({extensions['baseline'][-1]})")
    assert describe_process()["processor"].endswith(f"({extensions['found'][-1]})")
