"""`python measure.py CASE DATASET_DIRECTORY OUTPUT_PATH` times one case of cases.py."""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from cases import CASES, MODEL_MODULE, SELECTOR_PACKAGE
from scipy import sparse

# A call is repeated until either limit is reached, and its minimum CPU time is reported.
TIME_BUDGET_SECONDS, MAX_REPEATS = 2.0, 9
WARM_UP_SLICE = np.s_[:60, :20]
FEATURE_FILES = ("X.npy", "X.h5ad", "X.bed")


def measure_call(function, who=resource.RUSAGE_SELF):
    before, start = resource.getrusage(who), time.perf_counter()
    result = function()
    after, wall = resource.getrusage(who), time.perf_counter() - start
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"cpu_seconds": cpu, "wall_seconds": wall, "peak_mb": after.ru_maxrss / 2**10}, result


def build_ranker(method, **overrides):
    """Return a function of (X, y, k) that returns the selected columns, and R's time or None."""
    implementation, settings = resolve_name(method.path), method.settings | overrides

    def select_features(X, y, k):
        selector = implementation(**{"k": k} | settings).fit(X, y)
        return np.flatnonzero(selector.get_support()), None

    def rank_by_scores(X, y, k):
        result = implementation(X, y, k, **settings)
        scores, cpu_seconds = result if isinstance(result, tuple) else (result, None)
        tie_breakers = np.random.default_rng(0).random(X.shape[1])
        return np.lexsort((tie_breakers, -scores))[:k], cpu_seconds

    is_estimator = method.path.startswith((SELECTOR_PACKAGE, MODEL_MODULE))
    return select_features if is_estimator else rank_by_scores


def measure_in_process(case, X, y, k):
    rank = build_ranker(case.method)
    warm_up = build_ranker(case.method, **case.method.warm_up_settings)
    rows = np.linspace(0, len(y) - 1, WARM_UP_SLICE[0].stop).astype(int)
    features = X[rows, WARM_UP_SLICE[1]]
    features = features if sparse.issparse(X) else np.ascontiguousarray(features)
    # Two classes, because so few rows would leave each of many classes nearly empty.
    target = y[rows] % 2 if y.dtype.kind == "i" else y[rows]
    first_call, _ = measure_call(lambda: warm_up(features, target, 5))
    repeats = []
    while (
        sum(usage["wall_seconds"] for usage, _ in repeats) < TIME_BUDGET_SECONDS
        and len(repeats) < MAX_REPEATS
    ):
        usage, (columns, r_seconds) = measure_call(lambda: rank(X, y, k))
        repeats.append((usage | {"cpu_seconds": r_seconds or usage["cpu_seconds"]}, columns))
    usage, order = min(repeats, key=lambda repeat: repeat[0]["cpu_seconds"])
    return usage | {"first_call_seconds": first_call["cpu_seconds"]}, order


def measure_command(case, dataset_directory, y, k, output_directory):
    """Return the usage of a command, and the columns that it selects."""

    def run_command(*command):
        return measure_call(
            lambda: subprocess.check_output(command, cwd=dataset_directory, text=True),
            resource.RUSAGE_CHILDREN,
        )

    name, featscreen = case.method.name, Path(sys.executable).with_name("featscreen")
    if name == "forecast":
        options = "--target", "y", "--horizon", "1"
        return run_command(featscreen, "forecast", "series.csv", *options)[0], None
    if name == "plink2 --glm":
        options = "--bfile X --pheno labels.tsv --glm allow-no-covars --threads 1 --memory 4000"
        usage, _ = run_command("plink2", *options.split(), "--out", output_directory / "plink")
        table = pd.read_csv(output_directory / "plink.y.glm.linear", sep="\t")
        return usage, table["T_STAT"].abs().nlargest(k).index

    inputs = [find_features(dataset_directory).name, "--labels", "labels.tsv", "--target", "y"]
    inputs += ["--sample-ids", "ids.txt"] * (inputs[0] == "X.npy")
    inputs += ["--event", "event"] * bool(y.dtype.names)
    inputs += ["--k", str(k)] * ("k" not in case.method.settings)
    # Like plink2, it then writes every variant's statistics.
    inputs += ["--all"] * (inputs[0] == "X.bed" and name == "MarginalTest")
    if case.section == "models":
        path = output_directory / "model.json"
        usage, _ = run_command(featscreen, "fit", *inputs, "--no-cv", "--output", path)
        names = [each["name"] for each in json.loads(path.read_bytes())["encoding"]["features"]]
    else:
        usage, text = run_command(featscreen, "select", *inputs, "--method", name)
        names = [row["feature"] for row in csv.DictReader(text.split("\n"))][:k]
    return usage, [int(name.removeprefix("x")) for name in names]


def find_features(dataset_directory):
    return next(path for name in FEATURE_FILES if (path := dataset_directory / name).exists())


def measure_case(case, dataset_directory):
    with np.load(dataset_directory / "target.npz") as target:
        y, truth, k = target["y"], target["truth"], int(target["k"])
    path, is_memory_mapped = find_features(dataset_directory), case.dataset.startswith("genotypes")
    if case.interface == "command" or not case.method.path:
        with TemporaryDirectory() as directory:
            usage, columns = measure_command(case, dataset_directory, y, k, Path(directory))
    elif path.suffix == ".h5ad":
        X = resolve_name("anndata:read_h5ad")(path).X
        usage, columns = measure_in_process(case, X, y, k)
    else:
        X = np.load(path, mmap_mode="r" if is_memory_mapped else None)
        usage, columns = measure_in_process(case, X, y, k)
    # Exclude the memory-mapped file, whose pages count towards the resident set once read.
    usage["peak_mb"] -= is_memory_mapped * path.stat().st_size / 2**20
    recall = np.isin(truth, columns).mean() if len(truth) and columns is not None else None
    return vars(case) | usage | {"method": case.method.name, "k": k, "recall": recall}


if __name__ == "__main__":
    case, dataset_directory, output_path = CASES[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3])
    with TemporaryDirectory() as cache_directory:
        if case.section == "targets":
            # An empty cache makes the first call include the compilation time.
            os.environ["NUMBA_CACHE_DIR"] = cache_directory
        output_path.write_text(json.dumps(measure_case(case, dataset_directory)))
