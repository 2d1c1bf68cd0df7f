"""Manhattan and QQ plots of marginal p-values, with the credible sets marked.

Both take rows of the table of `featscreen select --all` that have a `marginal_p_value`.
"""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy import stats

from featscreen.reporting.figures.style import MUTED_COLOUR, add_legend, create_panels
from featscreen.reporting.palette import NAMED_STYLES

GENOME_WIDE_SIGNIFICANCE = 5e-8
CHROMOSOME_COLOURS = ("#8b96a3", "#c3cad2")
HIGHLIGHT_COLOUR = NAMED_STYLES["vermilion"].colour
MAX_NUMBERED_SETS = 30
# The gap between chromosomes, and the least distance between their labels, as fractions of the
# total length.
CHROMOSOME_GAP, MIN_TICK_DISTANCE = 0.005, 0.03
_LOG_P_LABEL = "\N{MINUS SIGN}log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO} p"


def plot_manhattan(variants: pd.DataFrame) -> Figure:
    """Plot -log10 p along the genome and, for Sieve, the inclusion probabilities below it."""
    coordinates, centres = _compute_coordinates(variants)
    log_p = _compute_neg_log_p_values(variants)
    measures = {f"Marginal {_LOG_P_LABEL}": log_p}
    if "inclusion_probability" in variants:
        measures["Inclusion probability"] = variants["inclusion_probability"]
    figure, grid = create_panels(len(measures), 1, 2.0)
    is_odd = variants["chromosome"].isin(centres.index[1::2])
    is_labelled = _select_ticks(centres, MIN_TICK_DISTANCE * coordinates.max())
    for axes, (label, values) in zip(grid, measures.items(), strict=True):
        for mask, colour in zip((~is_odd, is_odd), CHROMOSOME_COLOURS, strict=True):
            _plot_points(axes, coordinates[mask], values[mask], colour)
        handles = _plot_reported(axes, variants, coordinates, values)
        axes.set_xticks(centres[is_labelled], centres.index[is_labelled])
        axes.set_ylabel(label)
        axes.margins(x=0.015, y=0.1)
        axes.set_ylim(bottom=0)
    for axes in grid[1:]:
        axes.set_ylim(0, 1.05)
    grid[-1].set_xlabel("Chromosome")
    handles["p = 5e-8"] = grid[0].axhline(
        -np.log10(GENOME_WIDE_SIGNIFICANCE), color=MUTED_COLOUR, linestyle="--", lw=0.8
    )
    if "set" in variants:
        for number, peak in log_p.groupby(variants["set"]).idxmax().head(MAX_NUMBERED_SETS).items():
            grid[0].annotate(
                str(number),
                (coordinates[peak], log_p[peak]),
                (0, 4),
                textcoords="offset points",
                ha="center",
                path_effects=[withStroke(linewidth=2, foreground="white")],
            )
    add_legend(figure, handles)
    return figure


def plot_qq(variants: pd.DataFrame) -> Figure:
    """Plot observed against expected -log10 p, with a pointwise 95% band for independent tests."""
    observed = _compute_neg_log_p_values(variants).sort_values(ascending=False)
    count = len(observed)
    expected = pd.Series(-np.log10(np.arange(1, count + 1) / (count + 1)), observed.index)
    figure, (axes,) = create_panels(1, 1, 3.0, width=3.8)
    # The i-th smallest of n uniform p-values has the distribution Beta(i, n + 1 - i).
    ranks = np.unique(np.geomspace(1, count, 200).round())
    diagonal = -np.log10(ranks / (count + 1))
    band = -np.log10(stats.beta.interval(0.95, ranks, count + 1 - ranks))
    axes.fill_between(diagonal, *band, color="#e6e6e6", lw=0)
    axes.plot(diagonal, diagonal, color=MUTED_COLOUR, lw=0.8)
    _plot_points(axes, expected, observed, CHROMOSOME_COLOURS[0])
    add_legend(figure, _plot_reported(axes, variants, expected, observed))
    inflation = stats.chi2.isf(variants["marginal_p_value"].median(), 1) / stats.chi2.median(1)
    axes.set(
        xlabel=f"Expected {_LOG_P_LABEL}",
        ylabel=f"Observed {_LOG_P_LABEL}",
        title=f"Genomic inflation factor \N{GREEK SMALL LETTER LAMDA} = {inflation:.2f}",
    )
    return figure


def _compute_neg_log_p_values(variants: pd.DataFrame) -> pd.Series:
    """Return -log10 p. A p-value that underflowed to 0 is drawn at the smallest normal float."""
    return -np.log10(variants["marginal_p_value"].clip(lower=np.finfo(float).tiny))


def _compute_coordinates(variants: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return each variant's position on the concatenated chromosomes, and each one's centre.

    Numbered chromosomes come first, in numeric order.
    """
    positions, chromosomes = variants["position"].astype(float), variants["chromosome"]
    extents = positions.groupby(chromosomes).agg(["min", "max"])
    extents = extents.sort_index(
        key=lambda names: pd.to_numeric(names.str.removeprefix("chr"), errors="coerce"),
        kind="stable",
    )
    lengths = extents["max"] - extents["min"]
    strides = lengths + max(CHROMOSOME_GAP * lengths.sum(), 1)
    starts = strides.cumsum() - strides
    return positions + chromosomes.map(starts - extents["min"]), starts + lengths / 2


def _select_ticks(ticks: pd.Series, min_distance: float) -> list[bool]:
    """Return a mask of the ascending `ticks` that keeps them at least `min_distance` apart."""
    mask, previous = [], -np.inf
    for tick in ticks:
        mask.append(tick - previous >= min_distance)
        previous = tick if mask[-1] else previous
    return mask


def _plot_reported(
    axes: Axes, variants: pd.DataFrame, x: pd.Series, y: pd.Series
) -> dict[str, Artist]:
    """Mark the members of credible sets and the other selected variants. Return legend handles."""
    is_member = variants["set"].notna() if "set" in variants else pd.Series(False, variants.index)
    groups = {
        "Member of a credible set": (is_member, HIGHLIGHT_COLOUR),
        "Selected": (variants["selected"].eq("yes") & ~is_member, NAMED_STYLES["blue"].colour),
    }
    return {
        label: axes.plot(x[mask], y[mask], "o", color=colour, ms=4, mec="white", mew=0.4)[0]
        for label, (mask, colour) in groups.items()
        if mask.any()
    }


def _plot_points(axes: Axes, x: pd.Series, y: pd.Series, colour: str) -> None:
    """Plot small markers as a raster, which keeps a vector file of a million variants small."""
    axes.plot(x, y, "o", color=colour, ms=2.5, mew=0, rasterized=True)
