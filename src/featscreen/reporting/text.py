"""HTML, LaTeX and CSV output, with user-supplied strings escaped."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from featscreen._utils.files import write_atomically

if TYPE_CHECKING:
    from jinja2 import Environment

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break command, LaTeX would parse a bracket or star as its option.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "²": "$^2$",
        "✓": r"$\surd$",
        "↑": r"$\uparrow$",
        "✗": r"$\times$",
        "◇": r"$\diamond$",
        "▲": r"$\triangle$",
    }
)
# Spreadsheets evaluate a cell with one of these prefixes as a formula, unless it is a number or
# a lone "-", such as the allele of a deletion.
_FORMULA_PREFIX = re.compile(r"(?![-+]?[\d.]+%?$|-$)[-+=@\t\r]")


def render_html(template_name: str, **context: Any) -> str:
    """Render a template with `context`, escaping HTML in the values."""
    return _get_html_environment().get_template(template_name).render(context)


def render_latex(template_name: str, **context: Any) -> str:
    """Render a template with `context`, escaping LaTeX in the values."""
    return _get_latex_environment().get_template(template_name).render(context)


def format_csv(
    header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ","
) -> str:
    """Return CSV text with floats at 6 significant digits, NaN empty and formulas escaped."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_format_csv_field(value) for value in row] for row in rows)
    return buffer.getvalue()


def format_frame_csv(frame: pd.DataFrame, delimiter: str = ",") -> str:
    """Return `frame` as CSV text, without its index."""
    return format_csv(list(frame.columns), frame.itertuples(index=False), delimiter)


def write_text_file(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8 with LF line endings."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def _format_csv_field(value: object) -> object:
    if value is pd.NA:
        return ""
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:z.6g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA_PREFIX.match(value) else value


@cache
def _get_html_environment() -> Environment:
    return _create_environment(autoescape=True)


@cache
def _get_latex_environment() -> Environment:
    return _create_environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=lambda value: str(value).translate(_LATEX_ESCAPES),
    )


def _create_environment(**options: Any) -> Environment:
    # Imported here because CSV output does not need it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("featscreen.reporting"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
