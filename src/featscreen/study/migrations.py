"""Translate the import paths in stored study files and run records to their current values.

Files are migrated in memory when they are parsed, and are never rewritten.
"""

import re
from typing import Annotated, Any

from pydantic import AfterValidator

# Old path to new path, relative to `featscreen`. To move or rename a package, module, class or
# function that a study file can name, append an entry: entries apply in order, each to the result
# of the previous ones. A design function can move but must keep its name, which seeds its data.
MOVED_PATHS = {
    "data.own": "data.tabular",
    "peers.peer": "selectors.external.base",
    "peers": "selectors.external",
    "selectors.families.one_network": "selectors.families.single_network",
    "stats.knockoff_copies": "stats.knockoffs",
    "stats.paths": "stats.regularization_paths",
    "stats.rebuilding": "evaluation.greedy_reconstruction",
    "study.running.outside": "selectors.external.adapter",
    "selectors.external.adapter.Outside": "selectors.external.adapter.ExternalSelectorAdapter",
}


def migrate_import_path(import_path: str) -> str:
    """Return the current form of a `module.name` or `module:name` path."""
    for old_path, new_path in MOVED_PATHS.items():
        pattern = rf"^featscreen\.{old_path.replace('.', '[.:]')}\b"
        import_path = re.sub(pattern, f"featscreen.{new_path}", import_path)
    return import_path


def migrate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return method settings with each nested `{selector: PATH}` or `{function: PATH}` migrated."""
    return {
        key: migrate_import_path(value)
        if key in ("selector", "function") and isinstance(value, str)
        else (migrate_settings(value) if isinstance(value, dict) else value)
        for key, value in settings.items()
    }


ImportPath = Annotated[str, AfterValidator(migrate_import_path)]
MethodSettings = Annotated[dict[str, Any], AfterValidator(migrate_settings)]
