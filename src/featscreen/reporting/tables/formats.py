"""Writing a table as HTML, LaTeX and CSV."""

from collections.abc import Iterator
from pathlib import Path

from featscreen.reporting.inference.claims import SMOKE_RUN_NOTE
from featscreen.reporting.labels import format_exhibit_title
from featscreen.reporting.study_report import StudyReport
from featscreen.reporting.tables.grid import TableBlock
from featscreen.reporting.text import format_csv, render_html, render_latex, write_text_file

CSV_COLUMNS = [
    "part",
    "row",
    "column",
    "ours",
    "low",
    "high",
    "replicates",
    "failed",
    "printed",
    "verdict",
    "above_oracle",
    "remark",
]


def write_table_files(
    directory: Path, report: StudyReport, exhibit_name: str, blocks: list[TableBlock]
) -> None:
    warning = SMOKE_RUN_NOTE if report.analysis.is_smoke else ""
    context = {
        "title": f"{report.study.title}, {format_exhibit_title(exhibit_name)}",
        "exhibit": dict(report.exhibits.iter_named())[exhibit_name],
        "blocks": blocks,
        "has_printed": bool(report.printed_values),
        "warning": warning,
    }
    stem = f"{report.name}-{exhibit_name}"
    write_text_file(directory / f"{stem}.html", render_html("table.html", **context))
    write_text_file(directory / f"{stem}.tex", render_latex("table.tex", **context))
    write_text_file(
        directory / f"{stem}.csv", format_csv(CSV_COLUMNS, _iter_csv_rows(blocks, warning))
    )


def _iter_csv_rows(blocks: list[TableBlock], warning: str) -> Iterator[list[object]]:
    """Yield one row of `CSV_COLUMNS` per table entry."""
    for block in blocks:
        for row in block.rows:
            for column, entry in zip(block.columns, row.entries, strict=True):
                claim = entry.claim
                yield [
                    block.title,
                    ", ".join(row.stubs),
                    ", ".join(filter(None, column)),
                    *(entry.ours, entry.low, entry.high, entry.replicates, entry.failed),
                    entry.printed,
                    *((claim.verdict, claim.above_oracle) if claim else ("", "")),
                    warning or ("" if entry.text else entry.missing_reason),
                ]
