"""Digest the source code that a job imports, by static analysis: planning must not import torch.

Snakemake does not detect edits to imported modules, so this digest is part of each job's file name.

The import graph is not built with grimp, because each module must be parsed here anyway, to digest
it without its docstrings and to check that it defines a name. grimp would replace only the two
import cases of `_parse_module`, and needs every top-level package of a user's code listed first.
"""

import ast
import json
import sys
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from featscreen.study.schema import StudyError

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class CodeSummary:
    """The digest of a module and its transitive imports, and the third-party libraries imported."""

    digest: str
    libraries: frozenset[str]


@dataclass(frozen=True)
class _ParsedModule:
    digest: str
    imports: list[str]
    names: set[str]


def compute_digest(*parts: object) -> str:
    """Return 12 hex digits of the SHA-256 of `parts` as JSON.

    The header of a stored comparison's study file holds such a digest, so the format is fixed.
    """
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def summarize_code(import_path: str) -> CodeSummary:
    """Summarize the code of a module, or of the module that defines `module.name`.

    An installed library is represented by its version. Raises StudyError if the path is not found.
    """
    import_path = import_path.replace(":", ".")
    top_level = import_path.partition(".")[0]
    if _is_library(top_level):
        versions = list(map(metadata.version, metadata.packages_distributions().get(top_level, [])))
        return CodeSummary(compute_digest(versions), frozenset({top_level}))

    module_digests: dict[str, str] = {}
    libraries: set[str] = set()
    pending = [_find_defining_module(import_path)]
    while pending:
        name = pending.pop()
        if _is_library(top_level := name.partition(".")[0]) or not _find_spec(top_level):
            libraries.add(top_level)
        elif name not in module_digests and (module := _parse_module(name)):
            module_digests[name] = module.digest
            pending += module.imports
    return CodeSummary(
        compute_digest(module_digests), frozenset(libraries - sys.stdlib_module_names)
    )


def _find_defining_module(import_path: str) -> str:
    if _parse_module(import_path):
        return import_path
    parent, _, name = import_path.rpartition(".")
    if not (parent and (module := _parse_module(parent))):
        raise StudyError(f"Cannot find {import_path!r}: there is no module {parent or name!r}.")
    if name not in module.names:
        raise StudyError(f"Cannot find {import_path!r}: {parent!r} does not define {name!r}.")
    return parent


@cache
def _find_spec(name: str) -> ModuleSpec | None:
    """Locate a module without importing its parents, which `importlib.util.find_spec` imports."""
    parent, _, child = name.rpartition(".")
    if parent:
        package = _find_spec(parent)
        search_path = list(package.submodule_search_locations or ()) if package else []
    elif name == PACKAGE_DIRECTORY.name:
        search_path = [str(PACKAGE_DIRECTORY.parent)]
    else:
        # Jobs run as `python -m`, which searches the working directory first.
        search_path = [str(Path.cwd()), *sys.path]
    return PathFinder.find_spec(child, search_path)


@cache
def _is_library(top_level: str) -> bool:
    """Return whether a package is in the standard library, or installed and not featscreen."""
    spec = _find_spec(top_level)
    is_installed = spec and {"site-packages", "dist-packages"} & set(Path(spec.origin or "").parts)
    return top_level in sys.stdlib_module_names or (
        bool(is_installed) and top_level != PACKAGE_DIRECTORY.name
    )


@cache
def _parse_module(name: str) -> _ParsedModule | None:
    """Parse a module's source file; return None if `name` has none."""
    spec = _find_spec(name)
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return None
    tree = ast.parse(Path(spec.origin).read_bytes(), spec.origin)
    package = name.split(".") if spec.submodule_search_locations else name.split(".")[:-1]
    imports: list[str] = []
    names: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                imports += [alias.name for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases, level=level):
                anchor = package[: len(package) - level + 1] if level else []
                source = ".".join([*anchor, module] if module else anchor)
                imports += [source, *(f"{source}.{alias.name}" for alias in aliases)]
                names |= {alias.asname or alias.name for alias in aliases}
            case ast.ClassDef(name=defined) | ast.FunctionDef(name=defined) | ast.Name(id=defined):
                names.add(defined)
        # Docstrings and comments do not affect results, so they are excluded from the digest.
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return _ParsedModule(compute_digest(ast.unparse(tree)), imports, names)
