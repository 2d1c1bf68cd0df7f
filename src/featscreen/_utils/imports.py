"""Faster imports of large libraries, for processes that featscreen owns."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


@contextmanager
def suspend_garbage_collection() -> Iterator[None]:
    """Disable garbage collection in the block, then freeze all tracked objects.

    This saves a quarter of the import time. The effect of `gc.freeze` is process-wide and
    permanent.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def defer_package_init(name: str, **submodule_by_attribute: str) -> None:
    """Register the package `name` in `sys.modules` without executing its `__init__.py`.

    Each attribute in `submodule_by_attribute` is imported from its submodule alone. Access to any
    other attribute executes `__init__.py`. A package that is already imported is left unchanged.
    `importlib.util.LazyLoader` cannot do this: importing a submodule already loads the package.
    """
    if name in sys.modules:
        return
    spec: Any = find_spec(name)
    package = sys.modules[name] = module_from_spec(spec)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)

    def load_attribute(attribute: str) -> Any:
        if submodule := submodule_by_attribute.get(attribute):
            return getattr(import_module(f"{name}.{submodule}"), attribute)
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load_attribute
