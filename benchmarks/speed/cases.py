"""The benchmark cases. The Snakefile imports this module, so it imports none of the methods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

SELECTOR_PACKAGE, MODEL_MODULE = "featscreen.selectors.", "featscreen.models.estimators."
COLUMN_COUNTS = (10_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Method:
    """A selector class, or a function `(X, y, k) -> scores`, at the import path `path`.

    Without a `path`, it is a command. `settings` may set `k` to None, to select at the default FDR.
    `warm_up_settings` override `settings` to shorten the warm-up call.
    """

    name: str
    path: str
    settings: dict = field(default_factory=dict)
    warm_up_settings: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One method timed on one data set. Cases with the same `comparison` share a table row."""

    section: str
    comparison: str
    dataset: str
    method: Method
    # "library" or "command" for featscreen, and "baseline" for another implementation.
    interface: str
    thread_count: int = 1
    # For a baseline, the minimum expected ratio of its time to featscreen's.
    target_speedup: float | None = None

    @property
    def slug(self) -> str:
        label = (
            f"{self.section} {self.comparison} {self.dataset} {self.method.name} {self.interface}"
        )
        return re.sub(r"\W+", "-", f"{label} {self.thread_count}".lower())


def build_selector(name: str, module: str | None = None, **settings: object) -> Method:
    warm_up_settings = {"epochs": 2} if name in NEURAL_SELECTORS else {}
    return Method(
        name,
        f"{SELECTOR_PACKAGE}{module or name.lower()}.{name}",
        settings,
        warm_up_settings,
    )


def build_baseline(name: str, function: str, **settings: object) -> Method:
    return Method(name, f"baselines.{function}", settings)


def build_torch_baseline(name: str) -> Method:
    return Method(
        "a plain torch loop", f"plain_torch.score_{name.lower()}", warm_up_settings={"steps": 2}
    )


def build_lassonet_baseline(name: str, **settings: object) -> Method:
    warm_up_settings = {"n_iters": (2, 2), "lambda_start": 10, "path_multiplier": 3}
    return Method(name, "baselines.score_lassonet", settings, warm_up_settings)


NEURAL_SELECTORS = ("DeepFS", "DeepVIB", "DCFS", "CAE", "FsNet", "TSFS", "LassoNet")
TUNED_LASSONET = build_lassonet_baseline(
    "lassonet, tuned", hidden_dims=(16,), lambda_start=2, path_multiplier=1.1
)
DCOR_ROWWISE = build_baseline("dcor.rowwise", "score_dcor_rowwise")
MUTUAL_INFORMATION = build_baseline("scikit-learn's mutual_info", "score_mutual_information")
F_TEST = build_baseline("scikit-learn's f_regression", "score_f_test")
KNOCKPY, HIDIMSTAT = (
    build_baseline("knockpy", "score_knockpy"),
    build_baseline("hidimstat", "score_hidimstat"),
)
REDUCED_TREE_SETTINGS = {"max_features": 100, "min_samples_leaf": 5}
SKLEARN_LABEL = "scikit-learn, same settings"
DEFAULT_TREES = build_baseline("100 ExtraTrees", "score_trees", kind="ExtraTrees")
REDUCED_TREES = build_baseline(
    "reduced ExtraTrees", "score_trees", kind="ExtraTrees", **REDUCED_TREE_SETTINGS
)

SPEEDUP_TARGETS: list[tuple[Method, str, list[tuple[Method, float]]]] = [
    (
        build_baseline("Rank distance correlation", "score_rank_dcor"),
        "multivariate-1000x3000",
        [
            (build_baseline("a dcor loop", "score_dcor_loop"), 600),
            (build_baseline("a NumPy loop", "score_numpy_loop"), 15),
        ],
    ),
    (build_selector("DCSIS"), "continuous-1000x3000", [(DCOR_ROWWISE, 30)]),
    (
        build_selector("LassoNet"),
        "continuous-200x1000",
        [(build_lassonet_baseline("lassonet"), 30), (TUNED_LASSONET, 3)],
    ),
    (build_selector("Knockoffs"), "continuous-500x200", [(KNOCKPY, 2), (HIDIMSTAT, 2)]),
    (build_selector("IGSIS"), "classes-1000x3000", [(MUTUAL_INFORMATION, 50)]),
    (build_selector("Sieve"), "continuous-500x1000", [(DEFAULT_TREES, 2), (REDUCED_TREES, 2)]),
    *(
        (build_selector(name), "leukemia", [(build_torch_baseline(name), 5)])
        for name in ("DeepFS", "CAE", "FsNet", "TSFS")
    ),
]

SIEVE, MARGINAL_TEST = (
    build_selector("Sieve", k=None),
    build_selector("MarginalTest", "marginal_test"),
)
SCAD_BASELINE = build_baseline("skglm's SCAD", "score_scad")
CV_GLMNET = build_baseline("cv.glmnet", "score_cv_glmnet")
SUSIE = build_baseline("susieR", "score_susie")
LIBRARY, COMMAND = ("library",), ("command",)
# The method, the data set, the interfaces, and any baseline with its target speedup.
WORKLOADS: list[tuple[Method, str, tuple[str, ...], *tuple[tuple[Method, float], ...]]] = [
    (SIEVE, "classes5-1000x1000", LIBRARY, (CV_GLMNET, 2)),
    (SIEVE, "classes20-1000x1000", LIBRARY, (CV_GLMNET, 2)),
    (SIEVE, "orl", LIBRARY, (CV_GLMNET, 2)),
    (SIEVE, "effects20-2000x1000", LIBRARY),
    (SIEVE, "effects200-2000x1000", LIBRARY),
    (SIEVE, "effects10-1000x5000", LIBRARY, (SUSIE, 5)),
    (
        SIEVE,
        "continuous-600x1500",
        LIBRARY,
        (SUSIE, 5),
        (build_baseline("abess", "score_abess"), 1),
    ),
    (SIEVE, "survival-180x3800", LIBRARY + COMMAND, (CV_GLMNET, 5)),
    (SIEVE, "clusters-600x1500", LIBRARY + COMMAND),
    (SIEVE, "continuous-150x40", COMMAND),
    (SIEVE, "sparse-20000x50000", LIBRARY + COMMAND),
    (MARGINAL_TEST, "sparse-20000x50000", LIBRARY + COMMAND),
    (build_selector("Sieve", given=[0]), "genotypes-1000x1000000", LIBRARY),
    (SIEVE, "bed-10000x500000", COMMAND),
    (MARGINAL_TEST, "bed-10000x500000", COMMAND, (Method("plink2 --glm", ""), 1)),
    (MARGINAL_TEST, "continuous-600x1500", LIBRARY, (F_TEST, 1)),
    (MARGINAL_TEST, "continuous-1000x100000", LIBRARY, (F_TEST, 1)),
    (MARGINAL_TEST, "genotypes-1000x100000", LIBRARY, (F_TEST, 1)),
    (build_selector("SCAD"), "continuous-600x1500", LIBRARY, (SCAD_BASELINE, 2)),
    (Method("forecast", ""), "series-600x120", COMMAND),
]

# Each selector with the fastest equivalent Python implementation, if there is one.
SELECTOR_BASELINES: list[tuple[Method, Method | None]] = [
    (build_selector("Sieve"), REDUCED_TREES),
    *(
        (build_selector(name), build_torch_baseline(name))
        for name in ("DeepFS", "CAE", "FsNet", "TSFS")
    ),
    (build_selector("DeepVIB"), None),
    (build_selector("DCFS"), None),
    (build_selector("LassoNet"), TUNED_LASSONET),
    (build_selector("SIS"), F_TEST),
    (MARGINAL_TEST, F_TEST),
    (build_selector("CSIS"), F_TEST),
    (build_selector("DCSIS"), DCOR_ROWWISE),
    (build_selector("IGSIS"), MUTUAL_INFORMATION),
    (build_selector("IGRSIS"), MUTUAL_INFORMATION),
    (build_selector("REDS"), None),
    (
        build_selector("Lasso"),
        build_baseline("scikit-learn's LassoCV", "score_penalized", kind="LassoCV"),
    ),
    (
        build_selector("ElasticNet", "elastic_net"),
        build_baseline("ElasticNetCV", "score_penalized", kind="ElasticNetCV"),
    ),
    (build_selector("SCAD"), SCAD_BASELINE),
    (build_selector("SpAM"), None),
    (build_selector("ISIS"), None),
    (build_selector("PLasso"), None),
    (build_selector("Knockoffs"), KNOCKPY),
    (build_selector("GradientLearning", "gradient_learning"), None),
    (
        build_selector("ExtraTrees", "extra_trees"),
        build_baseline(SKLEARN_LABEL, "score_trees", kind="ExtraTrees", **REDUCED_TREE_SETTINGS),
    ),
    (
        build_selector("RandomForest", "random_forest"),
        build_baseline(SKLEARN_LABEL, "score_trees", kind="RandomForest", max_features=100),
    ),
    (build_selector("AdaBoost"), build_baseline(SKLEARN_LABEL, "score_trees", kind="AdaBoost")),
    (build_selector("Chance"), None),
]
SMALL_DATASET, LARGE_DATASET = "continuous-150x40", "continuous-600x1500"
# The time of these selectors is at least quadratic in the column count.
LARGE_DATASET_OVERRIDES = dict.fromkeys(("DeepVIB", "Knockoffs"), "continuous-600x150")


def _generate_cases() -> Iterator[Case]:
    for selector, dataset, baselines in SPEEDUP_TARGETS:
        yield Case("targets", selector.name, dataset, selector, "library")
        for method, target_speedup in baselines:
            yield Case(
                "targets", selector.name, dataset, method, "baseline", target_speedup=target_speedup
            )
    for selector, dataset, interfaces, *baselines in WORKLOADS:
        for interface in interfaces:
            yield Case("workloads", selector.name, dataset, selector, interface)
        for method, target_speedup in baselines:
            yield Case("workloads", selector.name, dataset, method, "baseline", 1, target_speedup)
    for selector, baseline in SELECTOR_BASELINES:
        for dataset in (SMALL_DATASET, LARGE_DATASET_OVERRIDES.get(selector.name, LARGE_DATASET)):
            yield from (
                Case("selectors", selector.name, dataset, selector, interface)
                for interface in ("library", "command")
            )
            if baseline:
                yield Case("selectors", selector.name, dataset, baseline, "baseline")
    for selector in map(build_selector, ("SIS", "DCSIS", "DeepFS", "Sieve")):
        for column_count in COLUMN_COUNTS:
            yield Case(
                "wide",
                selector.name,
                f"genotypes-1000x{column_count}",
                selector,
                "library",
                thread_count=2,
            )
        yield Case("wide", selector.name, f"genotypes-1000x{COLUMN_COUNTS[1]}", selector, "library")
        yield Case(
            "wide",
            selector.name,
            f"genotypes-1000x{COLUMN_COUNTS[1]}",
            selector,
            "command",
            thread_count=2,
        )
    for selector in map(build_selector, ("DCSIS", "DeepFS", "DeepVIB", "DCFS", "Sieve")):
        yield Case("long", selector.name, "continuous-100000x100", selector, "library")
    models = {
        "SieveRegressor": "continuous",
        "SieveClassifier": "classes",
        "SieveSurvival": "survival",
    }
    for name, kind in models.items():
        for shape in ("150x40", "600x1500", "500x20000"):
            yield from (
                Case(
                    "models", name, f"{kind}-{shape}", Method(name, MODEL_MODULE + name), interface
                )
                for interface in ("library", "command")
            )


CASES = {case.slug: case for case in _generate_cases()}
