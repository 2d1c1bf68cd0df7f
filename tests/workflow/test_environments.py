"""The environment files, their pins, pyproject.toml and the code's imports agree."""

import re
import tomllib
from collections import defaultdict

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from featscreen.data.sources import SOURCES
from featscreen.study.code_digest import summarize_code
from featscreen.study.config import Config
from featscreen.study.jobs import get_measure_module, iter_import_paths
from featscreen.study.paths import PROJECT_ROOT
from featscreen.study.plan import Plan

PROJECT = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = {
    canonicalize_name(requirement.name): requirement
    for requirement in map(Requirement, PROJECT["dependencies"])
}
RULE_ENVIRONMENTS = sorted(PROJECT_ROOT.glob("envs/*.yaml"))
STUDY_ENVIRONMENTS = sorted(
    path
    for path in PROJECT_ROOT.glob("workflow/studies/*/*.yaml")
    if "dependencies" in yaml.safe_load(path.read_bytes())
)
INTERPRETER_PACKAGES = {"python", "python-abi"}
PYPI_NAMES = {"pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}
# The distribution that provides each module, where the names differ.
MODULE_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "llvmlite": "numba",
    "markupsafe": "jinja2",
    "urllib3": "requests",
}


def get_pypi_name(name):
    return PYPI_NAMES.get(name, canonicalize_name(name))


def read_specifiers(environment):
    """Map each package of a conda environment file to its version specifier."""
    specifiers = {}
    for entry in yaml.safe_load(environment.read_bytes())["dependencies"]:
        name, operator, version = re.match(r"([\w.-]+)([<>=]*)([\w.]*)", entry).groups()
        specifier = f"=={version}.*" if operator == "=" else operator + version
        specifiers[get_pypi_name(name)] = SpecifierSet(specifier)
    return specifiers


def read_pins(path, pattern):
    """Return one match of `pattern` for each line of a pin file."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    matches = [re.fullmatch(pattern, line) for line in lines]
    assert all(matches), "a pin must give an exact version, and no URL"
    return matches


@pytest.mark.parametrize(
    "environment", RULE_ENVIRONMENTS + STUDY_ENVIRONMENTS, ids=lambda path: path.stem
)
def test_conda_pins_agree_with_the_environment_and_with_pyproject(environment):
    assert yaml.safe_load(environment.read_bytes())["channels"] == ["conda-forge"]
    pins = read_pins(
        environment.with_suffix(".linux-64.pin.txt"), r"conda-forge::([\w.-]+)=([\w.!+]+)=([\w.]+)"
    )
    versions = {get_pypi_name(pin[1]): pin[2] for pin in pins}
    for name, specifier in read_specifiers(environment).items():
        assert versions[name] in specifier, name
        if environment in RULE_ENVIRONMENTS and name not in INTERPRETER_PACKAGES:
            assert name in REQUIREMENTS
    for name in versions.keys() & REQUIREMENTS.keys():
        assert versions[name] in REQUIREMENTS[name].specifier, name
    assert versions["python"] in SpecifierSet(PROJECT["requires-python"])
    # The free-threaded build has the suffix `t`.
    abi_tag = "_cp" + (PROJECT_ROOT / ".python-version").read_text().strip().replace(".", "")
    assert next(pin[3] for pin in pins if pin[1] == "python_abi").endswith(abi_tag)


@pytest.mark.parametrize("environment", STUDY_ENVIRONMENTS, ids=lambda path: path.stem)
def test_a_study_environment_includes_the_numeric_one(environment):
    assert (
        read_specifiers(environment).keys()
        >= read_specifiers(PROJECT_ROOT / "envs/numeric.yaml").keys()
    )


def test_pip_pins_agree_with_pyproject():
    pins = read_pins(PROJECT_ROOT / "envs" / "pip.pin.txt", r"([\w.-]+)==([\w.]+)( ; [^/]+)?")
    for line in PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]:
        requirement = Requirement(line)
        versions = [pin[2] for pin in pins if pin[1] == canonicalize_name(requirement.name)]
        assert versions, f"{requirement.name} has no pin: run `make pins`"
        assert all(version in requirement.specifier for version in versions), line


def test_each_environment_lists_exactly_the_libraries_that_its_rules_import(settings):
    get_step_module = "featscreen.study.steps.{}".format
    entry_points = defaultdict(set)
    entry_points["download"] = {get_step_module("download")}
    entry_points["tables"] = {
        get_step_module("preprocess"),
        get_step_module("collect"),
        *(source.reader for source in SOURCES.values()),
    }
    entry_points["report"] = {"featscreen.reporting.render"}
    plan = Plan(Config.validate_input(settings, "configuration"))
    for task in plan.list_tasks(plan.sources):
        entry_points[task.environment.stem] |= {get_step_module("score"), task.evaluation.path}
        for fit in task.evaluation.fits:
            entry_points[task.environment.stem] |= {
                fit.design,
                *iter_import_paths(fit.method_settings),
            }
            entry_points["numeric"] |= {
                get_step_module("evaluate"),
                fit.design,
                *map(get_measure_module, fit.measures),
            }
    for environment in RULE_ENVIRONMENTS:
        code = [summarize_code(path) for path in {"featscreen", *entry_points[environment.stem]}]
        imported = {
            get_pypi_name(MODULE_DISTRIBUTIONS.get(name, name))
            for module in code
            for name in module.libraries
        }
        assert imported | INTERPRETER_PACKAGES == set(read_specifiers(environment)), (
            environment.name
        )
