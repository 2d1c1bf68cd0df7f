"""The `device` parameter of Sieve and of the neural selectors."""

from importlib import import_module
from typing import Annotated

from pydantic import AfterValidator


def _validate_device(device: str) -> str:
    try:
        # With an import statement, `study.code_digest` would count Sieve among the neural methods.
        import_module("torch").Generator(device)
    except RuntimeError:
        raise ValueError("this installation of torch has no such device") from None
    return device


Device = Annotated[str, AfterValidator(_validate_device)]
