"""`python summary.py OUTPUT_DIRECTORY THROUGHPUT_JSON CASE_JSON...` writes the tables and plot."""

import json
import sys
from pathlib import Path

import pandas as pd

from featscreen.reporting.figures.style import create_panels, use_journal_style

JOIN_KEYS = ["comparison", "dataset"]


def format_seconds(value):
    return f"{value:.2g}" if value < 10 else f"{value:.0f}"


def format_ratio(ratio):
    return f"{ratio:.1f}x" if ratio < 10 else f"{ratio:,.0f}x"


def format_speedup(ratio, target):
    """Format `ratio`, in bold if it misses `target`."""
    return format_ratio(ratio) if ratio >= target else f"**{format_ratio(ratio)}**"


def format_shape(dataset):
    return " x ".join(f"{int(size):,}" for size in dataset.split("-")[1].split("x"))


def format_markdown_table(title, rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join([f"## {title}", "", *("| " + " | ".join(line) + " |" for line in lines), ""])


def format_pair(value, baseline_value, format_value):
    return " / ".join(format_value(item) for item in (value, baseline_value) if pd.notna(item))


def join_baselines(runs):
    """Iterate over the library runs, joined with the matching command and baseline runs."""
    joined = runs[runs.interface == "library"]
    for interface in ("command", "baseline"):
        others = runs[runs.interface == interface]
        joined = joined.merge(others, "left", JOIN_KEYS, suffixes=("", f"_{interface}"))
    return joined.assign(ratio=joined.cpu_seconds_baseline / joined.cpu_seconds).itertuples()


def build_target_rows(runs):
    return [
        {
            "Method": f"{row.comparison}, "
            f"{format_shape(row.dataset) if '-' in row.dataset else row.dataset}",
            "Baseline": row.method_baseline,
            "Seconds": format_pair(row.cpu_seconds, row.cpu_seconds_baseline, format_seconds),
            "Recall": format_pair(row.recall, row.recall_baseline, "{:.1f}".format),
            "Ratio": format_speedup(row.ratio, row.target_speedup_baseline),
            "Target": f"{row.target_speedup_baseline:.0f}x",
            "First call": format_seconds(row.first_call_seconds),
        }
        for row in join_baselines(runs)
    ]


def build_workload_rows(runs):
    is_baseline = runs.interface == "baseline"
    joined = runs[~is_baseline].merge(
        runs[is_baseline], "left", JOIN_KEYS, suffixes=("", "_baseline")
    )
    return [
        {
            "Method": f"{row.comparison}, {row.interface}",
            "Data": row.dataset,
            "Baseline": "" if pd.isna(row.method_baseline) else row.method_baseline,
            "Seconds": format_pair(row.cpu_seconds, row.cpu_seconds_baseline, format_seconds),
            "Recall": format_pair(row.recall, row.recall_baseline, "{:.2f}".format),
            "Ratio": ""
            if pd.isna(row.method_baseline)
            else format_speedup(
                row.cpu_seconds_baseline / row.cpu_seconds, row.target_speedup_baseline
            ),
            "Peak MB": f"{row.peak_mb:.0f}",
        }
        for row in joined.itertuples()
    ]


def build_selector_rows(runs):
    return [
        {
            "Selector": row.comparison,
            "Data": format_shape(row.dataset),
            "Library / command": format_pair(
                row.cpu_seconds, row.cpu_seconds_command, format_seconds
            ),
            "Baseline": row.method_baseline if pd.notna(row.ratio) else "",
            "Ratio": format_ratio(row.ratio) if pd.notna(row.ratio) else "",
            "Recall": format_pair(row.recall, row.recall_baseline, "{:.1f}".format),
            "Peak MB": format_pair(row.peak_mb, row.peak_mb_baseline, "{:.0f}".format),
        }
        for row in join_baselines(runs)
    ]


def group_scaling_runs(runs):
    """Group the two-thread library runs by selector, with the column count as `width`."""
    featscreen_runs = runs[(runs.interface == "library") & (runs.thread_count == 2)]
    return featscreen_runs.assign(
        width=featscreen_runs.dataset.str.split("x").str[-1].astype(int)
    ).groupby("comparison", sort=False)


def build_wide_rows(runs):
    rows = []
    for name, featscreen_runs in group_scaling_runs(runs):
        *_, middle, widest = featscreen_runs.itertuples()
        others = runs[(runs.comparison == name) & (runs.dataset == middle.dataset)]
        wall_seconds = others.set_index(["interface", "thread_count"]).wall_seconds
        rows.append(
            {
                "Selector": name,
                f"Seconds at {widest.width:,}": format_seconds(widest.wall_seconds),
                "GB beyond the file": f"{widest.peak_mb / 1024:.1f}",
                "Recall": f"{widest.recall:.1f}",
                "Ratio to 100,000 columns": format_ratio(widest.wall_seconds / middle.wall_seconds),
                f"At {middle.width:,}: library / command": format_pair(
                    middle.wall_seconds, wall_seconds["command", 2], format_seconds
                ),
                "Two-core speedup": f"{wall_seconds['library', 1] / middle.wall_seconds:.2f}x",
            }
        )
    return rows


def build_long_rows(runs):
    return [
        {
            "Selector": row.comparison,
            "Seconds": format_seconds(row.cpu_seconds),
            "Peak GB": f"{row.peak_mb / 1024:.1f}",
            "Recall": f"{row.recall:.1f}",
        }
        for row in runs.itertuples()
    ]


def build_throughput_rows(rates):
    peak_rate = next(iter(rates.values()))[0]
    return [
        {
            "Workload": name,
            "GFLOP/s on one core": f"{one_core / 1e9:.0f}",
            "Fraction of peak": f"{one_core / peak_rate:.0%}",
            "Two-core speedup": f"{two_cores[0] / one_core:.2f}x" if two_cores else "",
        }
        for name, (one_core, *two_cores) in rates.items()
    ]


def plot_scaling(runs, path):
    with use_journal_style():
        figure, (axes,) = create_panels(1, 1, height=2.8, width=5)
        for name, featscreen_runs in group_scaling_runs(runs):
            (line,) = axes.loglog(featscreen_runs.width, featscreen_runs.wall_seconds, marker="o")
            end = featscreen_runs.width.iloc[-1], featscreen_runs.wall_seconds.iloc[-1]
            axes.annotate(name, end, (7, -3), textcoords="offset points", color=line.get_color())
        axes.set(xlabel="Columns, of 1,000 rows each", ylabel="Seconds on two cores")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid()
        figure.savefig(path)


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    throughput, *records = (json.loads(Path(path).read_bytes()) for path in sys.argv[2:])
    output_directory.mkdir(exist_ok=True)
    runs = pd.DataFrame(records)
    runs.to_csv(output_directory / "runs.csv", index=False)
    sections = dict(iter(runs.groupby("section")))
    tables = [
        f"# Speed on {throughput['processor']}\n",
        format_markdown_table("Speedup over baselines", build_target_rows(sections["targets"])),
        format_markdown_table("Workloads", build_workload_rows(sections["workloads"])),
        format_markdown_table("Every selector", build_selector_rows(sections["selectors"])),
        format_markdown_table("Models", build_selector_rows(sections["models"])),
        format_markdown_table("Wide data", build_wide_rows(sections["wide"])),
        format_markdown_table("Long data", build_long_rows(sections["long"])),
        format_markdown_table("Arithmetic throughput", build_throughput_rows(throughput["rates"])),
    ]
    (output_directory / "tables.md").write_text("\n".join(tables), "utf-8")
    plot_scaling(sections["wide"], output_directory / "time-against-columns.png")
