"""Validation of YAML and JSON input, with a one-line message for the first error."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from featscreen._utils.suggestions import format_suggestion


class StudyError(Exception):
    """An invalid configuration, study file or stored file. The message is shown to the user."""


def make_damaged_file_error(path: Path) -> StudyError:
    return StudyError(f"{path} is damaged. Delete it, and the next run will rebuild it.")


class StrictModel(BaseModel):
    """An immutable model that rejects unknown keys and suggests the closest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"unknown key {key!r}. {format_suggestion(str(key), cls.model_fields)}"
                )
        return data

    @classmethod
    def validate_input(cls, data: Any, origin: str) -> Self:
        """Validate `data`, or raise a StudyError that names `origin` and the first invalid key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first_error = error.errors()[0]
            message = first_error["msg"].removeprefix("Value error, ")
            raise StudyError(": ".join(map(str, [origin, *first_error["loc"], message]))) from None
