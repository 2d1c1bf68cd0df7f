import sys
from importlib import import_module

import pytest

from featscreen._utils.imports import defer_package_init


@pytest.fixture(autouse=True)
def example_package(tmp_path, monkeypatch):
    directory = tmp_path / "deferred"
    directory.mkdir()
    (directory / "__init__.py").write_text("from .fast import Fast\nfrom .slow import Slow")
    (directory / "fast.py").write_text("class Fast: ...")
    (directory / "slow.py").write_text("class Slow: ...")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("deferred", "deferred.fast", "deferred.slow", "deferred.inner"):
        sys.modules.pop(name, None)


def test_only_an_unlisted_attribute_executes_the_package():
    defer_package_init("deferred", Fast="fast")
    from deferred import Fast

    assert "deferred.slow" not in sys.modules
    from deferred import Slow

    assert Slow is sys.modules["deferred.slow"].Slow
    assert Fast is import_module("deferred").Fast


def test_an_unknown_attribute_raises_attribute_error():
    defer_package_init("deferred", Fast="fast")
    with pytest.raises(AttributeError, match="Absent"):
        _ = import_module("deferred").Absent


def test_an_imported_package_is_not_replaced():
    package = import_module("deferred")
    defer_package_init("deferred", Fast="fast")
    assert import_module("deferred") is package


def test_a_deferred_subpackage_is_an_attribute_of_its_parent(tmp_path):
    (tmp_path / "deferred" / "inner").mkdir()
    (tmp_path / "deferred" / "inner" / "__init__.py").write_text("VALUE = 3")
    defer_package_init("deferred.inner")
    assert import_module("deferred").inner.VALUE == 3
