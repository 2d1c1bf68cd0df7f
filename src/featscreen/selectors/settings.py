"""Validation of a selector's parameters against their type annotations."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

Fraction = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0)] | np.random.Generator | np.random.RandomState | None
Columns = Sequence[str | int] | str | int | None


def check_settings(selector: Any) -> None:
    """Raise a ValueError that names the first parameter that violates its annotation."""
    for name, adapter in _build_type_adapters(selector.__class__).items():
        value = getattr(selector, name)
        try:
            adapter.validate_python(_convert_to_builtin(value), strict=True)
        except ValidationError as error:
            reason = (
                error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            )
            raise ValueError(
                f"{type(selector).__name__} cannot use {name}={value!r}: {reason}."
            ) from None


@cache
def _build_type_adapters(selector_class: Any) -> dict[str, TypeAdapter]:
    hints = get_type_hints(selector_class, include_extras=True)
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return {
        field.name: TypeAdapter(hints[field.name], config=config)
        for field in fields(selector_class)
    }


def _convert_to_builtin(value: object) -> object:
    """Convert NumPy and pandas values, as a grid search passes them, to built-in types."""
    if isinstance(value, list | tuple | range):
        return (list if isinstance(value, list) else tuple)(map(_convert_to_builtin, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray | pd.Index) else value
